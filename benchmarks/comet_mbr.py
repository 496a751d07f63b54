"""Minimum Bayes risk with COMET over 64 distinct candidates, beside mbrs.

Give `--peers` the bin folder of an environment that has mbrs. The checkpoint has the layers of
wmt22-comet-da with random weights, and a token for each word. Both sides compute in float32 on one
thread of the CPU, and loading is not timed.
"""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import transformers

from benchmarks.harness import Peers, Row, Run, Target, agreed, compare, data, run, timed
from repass.data.files import read_lines
from repass.data.nbest import NBest
from repass.data.reading import read_listing
from repass.learned.metrics import Comet, as_written

SEGMENTS, DEPTH = 6, 64  # an even sample of the lists that are deep enough
WIDTH, LAYERS, HIDDEN = 1024, 24, [3072, 1024]

_MBRS = """
import json, sys, time
import mbrs.metrics.comet
from mbrs.metrics import MetricCOMET
mbrs.metrics.comet.download_model = str  # it takes only names on the hub
metric = MetricCOMET(MetricCOMET.Config(model=sys.argv[1]))
segments = json.load(open(sys.argv[2]))
cpu, wall = time.process_time(), time.perf_counter()
scores = [(100 * metric.expected_scores(own, own, source)).tolist() for source, own in segments]
print(json.dumps([scores, time.process_time() - cpu, time.perf_counter() - wall]))
"""


def save_checkpoint(folder: Path, texts: list[str]) -> None:
    words = sorted({f"▁{word}" for text in texts for word in text.split()})
    pieces = [(piece, -1.0) for piece in ["<s>", "<pad>", "</s>", "<unk>", *words, "<mask>"]]
    transformers.XLMRobertaTokenizer(vocab=pieces).save_pretrained(folder)
    sizes = {"hidden_size": WIDTH, "num_hidden_layers": LAYERS, "intermediate_size": 4 * WIDTH}
    config = transformers.XLMRobertaConfig(
        vocab_size=len(pieces), num_attention_heads=16, max_position_embeddings=514, **sizes
    )
    config.save_pretrained(folder)
    torch.manual_seed(1)
    encoder = transformers.XLMRobertaModel(config, add_pooling_layer=False)
    state = encoder.state_dict(prefix="encoder.model.")
    for key in ["gamma", *(f"scalar_parameters.{at}" for at in range(LAYERS + 1))]:
        state[f"layerwise_attention.{key}"] = torch.ones(1)
    for at, shape in enumerate(zip([6 * WIDTH, *HIDDEN], [*HIDDEN, 1], strict=True)):
        state |= torch.nn.Linear(*shape).state_dict(prefix=f"estimator.ff.{3 * at}.")
    settings = {"encoder_model": "XLM-RoBERTa", "pretrained_model": str(folder), "pool": "avg"}
    settings |= {"layer": "mix", "layer_norm": False, "hidden_sizes": HIDDEN}
    content = {"state_dict": state, "hyper_parameters": settings}
    (folder / "checkpoints").mkdir()
    torch.save(content | {"pytorch-lightning_version": "2.1.0"}, folder / "checkpoints/model.ckpt")
    (folder / "hparams.yaml").write_text("class_identifier: regression_metric")


def same_choices(ours: Run, theirs: Run) -> str:
    same = (ours.out.argmax(1) == theirs.out.argmax(1)).all()
    close = abs(ours.out - theirs.out).max() < 1e-3
    return agreed(same and close, "the same choices; every expected score within 0.001 of 100")


def rows(peers: Peers) -> Iterator[Row]:
    whole = read_listing(data("zhen-smt/tune/tune.pb.nbest.xz")).nbest
    sources = read_lines(data("zhen-smt/tune/tune.zh.gz"))
    deep = np.flatnonzero(whole.sizes >= DEPTH)
    sample = deep[np.arange(SEGMENTS) * len(deep) // SEGMENTS]
    lists = [whole.texts[whole.offsets[at] :][:DEPTH] for at in sample]
    nbest = replace(NBest.from_lists(lists), source=[sources[at] for at in sample])
    texts, sources = as_written(nbest)
    segments = [(own, texts[DEPTH * at :][:DEPTH]) for at, own in enumerate(sources)]
    mbrs = peers.program("mbrs-decode")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_checkpoint(folder, [*texts, *sources])
        (folder / "segments").write_text(json.dumps(segments))

        def ours() -> Run:
            metric = Comet(name)
            metric.scorer_model.score([("", "", "")])  # loads the model
            posterior = np.full(len(texts), 1 / DEPTH)
            return timed(lambda: metric.expected_score(nbest, posterior).reshape(-1, DEPTH))

        def theirs() -> Run:
            files = folder / "checkpoints/model.ckpt", folder / "segments"
            done = run(mbrs.with_name("python"), "-I", "-c", _MBRS, *files)
            scores, cpu, wall = json.loads(done.out.splitlines()[-1])
            return Run(np.array(scores), cpu, wall)

        words = np.mean([len(text.split()) for text in texts])
        yield compare(
            f"MBR with COMET's layers, {SEGMENTS} lists of {DEPTH} candidates, scoring alone",
            ours,
            "mbrs",
            mbrs and theirs,
            agree=same_choices,
            target=Target(faster=2),
            repeats=1,
            warm=False,
            note=f"random weights; {words:.0f} tokens a candidate",
        )
