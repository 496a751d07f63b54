"""Each fast path beside a plain one; long input; and models that must be refused."""

import json
import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest

from repass.data.nbest import NBest
from repass.errors import RepassError
from repass.metrics.base import Metric
from repass.metrics.resolve import make_metric
from repass.plugins.spec import resolve_spec
from tests.serving import assert_serves

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

LISTS = [["The cat sat.", "A cat.", "The cat sat.", ""], ["On it!"], ["A cat.", "Two cats sat."]]
NBEST = replace(NBest.from_lists(LISTS), source=["Die Katze.", "Los!", "Zwei Katzen."])
USES = [
    ("comet", "da", ""),
    ("comet", "qe", ""),
    ("comet", "unite", ""),
    ("comet", "xcomet", ""),
    ("metricx", "mt5", ",version=24"),
    ("pair", "bert", ""),
    ("embedding", "labse", ""),
    ("embedding", "labse", ",reference=false"),
]


def score(spec, *rows):
    return make_metric(spec).scorer_model.score(rows)


def feature(spec):
    return resolve_spec("feature", spec).make()


@pytest.mark.parametrize(("kind", "name", "options"), [USES[1], *USES[4:7]])
def test_threads_and_batches_change_no_score(tiny, kind, name, options):
    assert_serves(lambda: feature(f"{kind}:{tiny(name)}{options}"), NBEST, 1e-3)


@pytest.mark.parametrize(("kind", "name", "options"), USES)
def test_mbr_is_the_expected_score_of_each_pair_alone(tiny, kind, name, options):
    posterior = np.array([0.1, 0.2, 0.3, 0.4, 1, 0.75, 0.25])
    alone = make_metric(f"{kind}:{tiny(name)},batch_tokens=1{options}")
    expected = Metric.expected_score(alone, NBEST, posterior)
    found = make_metric(f"{kind}:{tiny(name)}{options}").expected_score(NBEST, posterior)
    assert found == pytest.approx(expected, abs=1e-3)
    assert found[0] == found[2] != found[1]


def test_each_text_is_encoded_once_for_all_uses(tiny):
    metric, rows = make_metric(f"comet:{tiny('softmax')}"), []
    network = metric.scorer_model.model.network
    with network.register_forward_hook(lambda _, __, out: rows.append(len(out[0]))):
        feature(f"consensus:comet:{tiny('softmax')}").score(NBEST)
        metric.counts(NBEST, [["A cat."], ["On it!"], ["New."]])
    assert sum(rows) == len({*NBEST.texts, *NBEST.source, "New."})


def test_several_references_are_averaged(tiny):
    metric = make_metric(f"comet:{tiny('da')}")
    one, other = ["A cat.", "On.", "Two."], ["The cat.", "On.", "Cats."]
    each = [metric.counts(NBEST, [[text] for text in own]) for own in (one, other)]
    both = metric.counts(NBEST, [["A cat.", "The cat."], ["On."], ["Two.", "Cats."]])
    assert both == pytest.approx(np.mean(each, axis=0), abs=1e-3)


def test_errors_are_negated_in_a_feature(tiny):
    spec = f"metricx:{tiny('mt5')},version=24"
    metric = make_metric(f"{spec},reference=false")
    errors = metric.counts(NBEST, [["unread"]] * 3)[:, 0]
    assert not metric.higher_is_better and errors.min() > 0
    assert feature(spec).score(NBEST)["metricx"] == pytest.approx(-errors)


def test_a_metric_goes_to_a_worker_without_its_network(tiny):
    metric = make_metric(f"embedding:{tiny('labse')}")
    counts, sent = metric.counts(NBEST, [["A cat."]] * 3), pickle.dumps(metric)
    assert len(sent) < 1000
    assert pickle.loads(sent).counts(NBEST, [["A cat."]] * 3) == pytest.approx(counts)


@pytest.mark.parametrize("name", ["bert", "nli"])
def test_a_pair_is_scored_as_by_the_library(tiny, name):
    network = transformers.AutoModelForSequenceClassification.from_pretrained(tiny(name))
    inputs = transformers.AutoTokenizer.from_pretrained(tiny(name))("a dog ran", "the cat")
    logits = network(**{key: torch.tensor([own]) for key, own in inputs.items()}).logits[0]
    expected = logits[0] if name == "bert" else 100 * logits.softmax(0)[1]
    found = score(f"pair:{tiny(name)}", (None, "the cat", "a dog ran"), (None, "long" * 9, "a"))
    assert found[0] == pytest.approx(expected.item(), abs=1e-3)


def test_embeddings_go_through_the_models_own_modules(tiny, tmp_path):
    from safetensors.torch import load_file

    folder, texts = shutil.copytree(tiny("labse"), tmp_path / "model"), ["a dog ran", "the cat"]
    network = transformers.AutoModel.from_pretrained(folder).requires_grad_(False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    states = [network(**tokenizer(text, return_tensors="pt"))[0][0] for text in texts]
    dense = load_file(folder / "2_Dense/model.safetensors")
    labse = [(dense["linear.weight"] @ own[0] + dense["linear.bias"]).tanh() for own in states]
    for vectors in (labse, [own.mean(0) for own in states]):
        expected = 100 * torch.cosine_similarity(*vectors, dim=0).item()
        assert score(f"embedding:{folder}", (None, *texts)) == pytest.approx([expected], abs=1e-3)
        (folder / "modules.json").unlink(missing_ok=True)


@pytest.mark.parametrize(("kind", "name", "options"), USES[:-1])
def test_the_end_of_a_long_text_counts(tiny, caplog, kind, name, options):
    texts = ["the cat sat on a " * 60 + end for end in ("cat", "dog ran far")]
    spec = f"{kind}:{tiny(name)}{options}" + ",window=200" * (kind == "metricx")
    nbest = replace(NBest.from_lists([texts]), source=["die Katze " * 80])
    one, other = make_metric(spec).counts(nbest, [["a cat " * 90]])[:, 0]
    assert abs(one - other) > 1e-3
    assert caplog.text.count("scored in parts") == 1


def test_joint_windows_pair_like_parts(tiny):
    spec = f"comet:{tiny('kiwi')},window=10"
    halves = [("die die die", "a cat sat", None), ("Katze die Katze", "on the cat", None)]
    whole = ("die die die Katze die Katze", "a cat sat on the cat", None)
    assert score(spec, whole) == pytest.approx([score(spec, *halves).mean()], abs=1e-3)


def test_a_checkpoint_runs_no_code(tiny, tmp_path):
    class Copy:
        def __reduce__(self):
            return shutil.copyfile, (__file__, str(tmp_path / "copied"))

    folder, row = shutil.copytree(tiny("qe"), tmp_path / "model"), ("die Katze", "a cat", None)
    file = folder / "checkpoints/model.ckpt"
    torch.save(torch.load(file) | {"callbacks": Copy()}, file)
    assert score(f"comet:{folder}", row) == pytest.approx(score(f"comet:{tiny('qe')}", row))
    assert not (tmp_path / "copied").exists()


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        ("comet", "da", "needs a reference"),
        ("comet", "bert", "is no COMET model"),
        ("metricx", "mt5", "Set version"),
        ("metricx,version=24", "bert", "is not MetricX"),
        ("pair", "labse", "not a text classifier"),
        ("pair,label=good", "nli", "has the labels contradiction"),
        ("embedding", "da", "config.json"),
    ],
)
def test_a_model_of_another_kind_is_refused(tiny, kind, name, message):
    with pytest.raises(RepassError, match=message):
        feature(f"{kind},model={tiny(name)}").score(NBEST)


@pytest.mark.parametrize(
    ("name", "file", "content", "message"),
    [
        ("qe", "checkpoints/model.ckpt", "version https://git-lfs", "model.ckpt cannot be read"),
        ("qe", "hparams.yaml", {"class_identifier": "ranking_metric"}, "COMET's ranking_metric"),
        ("qe", "hparams.yaml", "- [", "hparams.yaml cannot be used"),
        ("labse", "modules.json", [{"type": "own.Router", "path": ""}], "the module Router"),
        ("labse", "modules.json", [{"path": ""}], "modules cannot be used"),
        ("labse", "1_Pooling/config.json", {"pooling_mode": "weightedmean"}, "pools by"),
    ],
)
def test_a_damaged_or_unknown_part_is_named(tiny, tmp_path, name, file, content, message):
    folder = shutil.copytree(tiny(name), tmp_path / "model")
    (folder / file).write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(RepassError, match=message):
        feature(f"{'comet' if name == 'qe' else 'embedding'}:{folder}").score(NBEST)


@pytest.mark.download
def test_a_hubs_embeddings_know_a_paraphrase():
    rows = [(None, text, "The film was great.") for text in ("I loved the movie.", "The tax was.")]
    paraphrase, other = score("embedding:sentence-transformers/all-MiniLM-L6-v2", *rows)
    assert paraphrase > 60 and other < 40
