"""Whole runs: their figures in results.json, and their pages in a browser."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.report.pages import HOSTILE, SETS, TUNED, WEIGHED, ids, lists, segment, whole_text
from tests.systems import garbled, sentences


@pytest.fixture
def known(write, run):
    """Of 40 words, 7 are wrong in the first pass, 5 in the end, and 3 in the oracle."""
    segments = [segment(f"same{n}", "a b c d", *["a b c d"] * 2, room="quiet") for n in range(5)]
    segments += [
        segment("little", "we went to town", "we want to town", "we went to town", room="loud"),
        segment("loss", "it is a cat", "it is a cat", "it is the cap", room="loud"),
        segment("much", "one two six ten", "won too sex ten", "one two six ten", room="loud"),
        segment("level", "x y z w", "x y z 我喜欢猫", "x y z 我爱猫", room="loud"),
        segment("wrong", "p q r s", "p q", "p q", room="loud"),
    ]
    lists(write, "test", [own | {"source": "源文" * (own["id"] == "level")} for own in segments])
    return run('metric = "wer"\n[sets]\ntest = { nbest = "test.jsonl" }\n' + WEIGHED)


def test_the_figures_of_a_known_run(known):
    test = known["analysis"]["sets"]["test"]
    assert [test[key] for key in ("changed", "better", "worse", "listed")] == [4, 2, 1, 10]
    assert [stage["score"] for stage in test["stages"]] == [17.5, 12.5]
    paired = test["stages"][1]["over_first"]
    assert paired == {key: known["sets"]["test"][key] for key in paired}
    assert test["oracle_by_depth"] == {"1": 17.5, "2": 7.5}
    gains = {part["value"]: part["gain"] for part in test["breakdowns"]["room"]}
    assert gains == {"loud": 10, "quiet": 0}
    effects = {change["id"]: change["effect"] for change in test["changes"]}
    assert effects == {"little": 2.5, "loss": -5, "much": 7.5, "level": 0}
    (step,) = test["changes"][0]["steps"]
    assert (step["rank"], step["contributions"]) == (2, {"lm": 6, "score": -1})


def test_search_sort_and_open_a_segment(known, visit):
    page = visit()
    assert page.inner_text("h1") == "WER 17.50 → 12.50"
    assert "within noise" in page.inner_text(".answers")
    assert ids(page) == ["much", "little", "level", "loss"]
    page.get_by_label("Order").select_option("loss")
    assert ids(page) == ["loss", "level", "little", "much"]
    for query, found in {"WE WANT to": ["little"], "p q": ["wrong"], "源文": ["level"]}.items():
        page.get_by_role("searchbox").fill(query)
        assert ids(page) == found
    assert page.locator(".segment del, .segment ins").all_inner_texts() == ["喜欢", "爱"]
    page.get_by_role("link", name="quiet").click()
    assert ids(page) == [f"same{n}" for n in range(5)]
    page.get_by_role("link", name="See the largest losses").click()
    assert ids(page) == ["loss"]

    page.locator(".segment summary").press("Enter")
    page.wait_for_selector(".detail")
    assert page.locator(".detail dd").all_inner_texts()[:3] == [
        *["it is a cat"] * 2,
        "it is the cap",
    ]
    votes = page.locator(".step tbody tr").all_inner_texts()
    assert [vote.split() for vote in votes] == [["lm", "+6.00"], ["score", "−1.00"]]


def test_light_dark_and_narrow(known, visit):
    page = visit()

    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.findall(r"\d+", colour)[0])

    assert brightness() > 200
    page.emulate_media(color_scheme="dark")
    assert brightness() < 50
    page.get_by_label("Light or dark").click()
    assert brightness() > 200
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_a_tuned_run_says_which_feature_earned_it(toy, run, visit):
    results = run('metric = "wer"\n' + SETS + TUNED)
    (weighed,) = results["analysis"]["passes"][0]
    lm, length = weighed["ablation"]["features"].values()
    assert lm["added"]["gain"] == pytest.approx(results["sets"]["dev"]["first_pass"])
    assert length["added"]["gain"] == length["left_out"]["gain"] == 0
    page = visit()
    assert page.locator(".reply").all_inner_texts() == ["✓ Yes, 14.00 WER better", "lm", "Nowhere"]
    assert page.locator(".warnings li").all_text_contents() == results["warnings"] != []
    assert page.locator("#weights polyline").count() == 1
    assert len(ids(page)) == 20
    page.get_by_role("button", name="Show more").click()
    assert len(ids(page)) == results["sets"]["test"]["changed"]
    page.get_by_role("button", name="dev tuned on").click()
    assert page.locator(".reply").first.inner_text() == "This set cannot tell"


def test_the_features_gains_never_see_the_test_set(toy, run, write):
    before = run('metric = "wer"\n' + SETS + TUNED)["analysis"]
    lists(write, "test", [{"id": "1", "ref": "uh", "hyps": [{"text": "um", "score": 0}]}])
    after = run('metric = "wer"\nseed = 1\n' + SETS + TUNED)["analysis"]
    assert after["passes"] == before["passes"] and after["sets"]["test"]["segments"] == 1
    (off,) = run('metric = "wer"\nablation = false\n' + SETS + TUNED)["analysis"]["passes"][0]
    assert off["ablation"] is None and off["weights"] == before["passes"][0][0]["weights"]


def test_a_cached_run_gives_the_same_without_heavy_imports(toy, run):
    first = run('metric = "wer"\n' + SETS + TUNED)["analysis"]
    script = "import sys; from repass.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "run", "p.toml", "--work", "work"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "repass.report.page" in loaded and not {"numba", "torch", "scipy.optimize"} & {*loaded}
    assert json.loads(Path("work/results.json").read_text())["analysis"] == first


def test_training_curves(toy, run, visit):
    features = '["lstm=rnnlm,train=text.txt,epochs=2,hidden=8"]'
    results = run(SETS + f'[[passes]]\nuse = "rescore"\nfeatures = {features}\nweights.lstm = 1')
    curve = results["passes"][0]["features"]["lstm"]["training"]["curve"]
    assert [point["epoch"] for point in curve] == [0, 1, 2]
    assert curve[2]["held_out"] < curve[0]["held_out"]
    assert visit().locator("#training polyline").count() == 2


def test_markup_shows_as_text(run, write, visit):
    def hyp(text, system, value):
        return {"text": text, "system": system, "score": 0, f"{HOSTILE}feature": value, HOSTILE: 1}

    hyps = [hyp(f"a {HOSTILE}old", f"{HOSTILE}system", 0), hyp(f"a {HOSTILE}new", "__proto__", 1)]
    about = {"ref": f"a {HOSTILE}new", "source": f"{HOSTILE}source", "hyps": hyps}
    context = [{f"{HOSTILE}key": f"{HOSTILE}value{n % 2}"} for n in range(20)]
    dev = [{"id": f"{HOSTILE}id{n}", **about, **context[n]} for n in range(20)]
    for own in dev[:3]:  # or the feature would be taken for a leak of the references
        own["ref"] = f"a {HOSTILE}old"
    lists(write, "dev", dev)
    passes = '[[passes]]\nuse = "rescore"\ntune = {}\n'
    passes += '[[passes]]\nuse = "combine"\nmethods = ["select"]\ntune = {}\n'
    run(f'metric = "wer"\n[sets]\ndev.nbest = "dev.jsonl"\n{passes}')
    page = visit()
    text = whole_text(page)
    for place in ("old", "new", "id7", "source", "key", "value1", "system", "feature"):
        assert HOSTILE + place in text
    assert "__proto__" in text
    assert HOSTILE in page.inner_text(".warnings")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_a_combination_shows_which_systems_gave_each_word(repass, write, visit):
    for name, text in {"a": "we saw the cap", "b": "we sow the cat", "c": "he saw cat"}.items():
        write(f"{name}.txt", f"{text}\nsame\n")
    write("ref", "we saw the cat\nsame\n")
    systems = ["a.txt", "b.txt", "c.txt"]
    repass("combine", "--test", *systems, "--ref", "ref", "--metric", "wer", "--work", "work")
    page = visit()
    page.locator(".segment summary").click()
    page.wait_for_selector(".aligned")
    assert [line.split() for line in page.locator(".aligned tr").all_inner_texts()] == [
        ["we", "saw", "the", "cat"],
        ["a", "✓", "✓", "✓", "cap"],
        ["b", "✓", "sow", "✓", "✓"],
        ["c", "he", "✓", "–", "✓"],
    ]
    assert page.locator(".alone tbody b").all_inner_texts() == ["20.00", "20.00", "40.00"]


def test_a_combination_is_not_credited_with_a_later_restyling(run, write):
    for name, text in {"a": "no , they saw it .", "b": "no , we saw it .", "c": "we saw"}.items():
        write(f"{name}.txt", f"{text}\n")
    write("ref", "no, we saw it.\n")
    sets = '[sets]\ntest = { systems = "?.txt", ref = "ref" }\n'
    passes = '[[passes]]\nuse = "combine"\nmethods = ["network"]\n[[passes]]\nuse = "detokenize"\n'
    test = run(f'metric = "wer"\n{sets}{passes}')["analysis"]["sets"]["test"]
    assert [stage["system"] for stage in test["stages"]] == ["b", "", ""]
    assert (test["words"]["total"], test["words"]["new"]) == (6, 0)


def test_systems_with_their_own_passes_then_a_selection(run, write, visit):
    for name, seed in (("dev", 1), ("test", 2)):
        right = sentences(30, seed)
        write(f"{name}.ref", "\n".join(right) + "\n")
        for system in range(3):
            pairs = zip(garbled(right, 0.4, system), garbled(right, 0.1, system + 9), strict=True)
            own = [segment(str(n), right[n], *pair) for n, pair in enumerate(pairs)]
            lists(write, f"{name}.s{system}", own)
    sets = "".join(f'{n} = {{ systems = "{n}.s*", ref = "{n}.ref" }}\n' for n in ("dev", "test"))
    passes = '[[passes]]\nuse = "rescore"\nonly = ["s0", "s1"]\ntune = {}\n[[passes]]\n'
    passes += 'use = "combine"\nmethods = ["select"]\nfeatures = ["length"]\ntune = {}\n'
    results = run(f'metric = "wer"\n[sets]\n{sets}{passes}')
    rescored, (selected,) = results["analysis"]["passes"]
    assert [own["system"] for own in rescored] == ["s0", "s1"]
    assert all(own["ablation"]["features"]["lm"]["left_out"]["low"] > 10 for own in rescored)
    assert list(selected["ablation"]["features"]) == ["length"]
    test = results["analysis"]["sets"]["test"]
    assert test["oracle_by_depth"]["2"] == results["sets"]["test"]["oracle"]
    assert test["oracle_by_depth"]["1"] > test["oracle_by_depth"]["2"]
    text = whole_text(visit())
    assert "1. rescore · s1 chose hypothesis 2" in text and "agreement" in text


def test_a_page_is_bounded_and_says_so(toy, run, visit, monkeypatch):
    monkeypatch.setattr("repass.pipeline.analysis._BYTES", 3000)
    monkeypatch.setattr("repass.passes.inputs.LARGE", 50)
    monkeypatch.setattr("repass.passes.inputs.ROWS", 100)
    results = run('metric = "wer"\n' + SETS + TUNED)
    test = results["analysis"]["sets"]["test"]
    assert not test["whole"] and 0 < test["listed"] < test["segments"] < 60
    page = visit()
    assert f"{results['sets']['test']['first_pass']:.2f} →" in page.inner_text("h1")
    assert f"its first {test['segments']} segments" in page.inner_text(".notice")
    assert f"lists {test['listed']} of {test['segments']} segments" in page.inner_text("#segments")


NAN = {"id": "n", "ref": "a", "hyps": [{"text": "", "score": 0, "lm": 9}, {"text": "a", "lm": 0}]}
NAN["hyps"][1]["score"] = float("nan")
DECODER = """
from repass import NBest
class Twice:
    def decode(self, inputs, weights):
        texts = [[text, f"{text} {text}"] for text in inputs.values()]
        return NBest.from_lists(texts, [[1, 0]] * len(texts))
"""
ODD_RUNS = {
    "no metric": ("", [segment("1", "a", "b", "a")], WEIGHED, "1 of 1 changed"),
    "one segment": ("bleu", [segment("1", "a", "b", "a")], WEIGHED, "Too few segments to tell"),
    "no references": ("wer", [{"id": "1", "hyps": NAN["hyps"]}], WEIGHED, "Not scored"),
    "broken and empty": ("cer", [NAN, segment("e", "", "a", "")], WEIGHED, "(empty)"),
    "text only": (
        "chrf",
        [segment("1", "a b", "A B", "c")],
        '[[passes]]\nuse = "lowercase"\n',
        "→ 100.00",
    ),
    "split": (
        "ter",
        [segment("1", "go. now!", "Go. Now!", "c")],
        "".join(f'[[passes]]\nuse = "{use}"\n' for use in ("split", "lowercase", "merge")),
        "1. split to 3. merge",
    ),
    "decoder": (
        "wer",
        [segment("1", "a a", "a", "b", source="a")],
        '[[passes]]\nuse = "decoder.py:Twice"\n',
        "There is only a first pass",
    ),
    "right to left": ("wer", [segment("1", "שלום לך", "שלום לו", "שלום לך")], WEIGHED, "לו"),
}


@pytest.mark.parametrize(("metric", "segments", "passes", "shown"), ODD_RUNS.values(), ids=ODD_RUNS)
def test_every_run_has_a_page(run, write, visit, metric, segments, passes, shown):
    lists(write, "test", segments)
    write("decoder.py", DECODER)
    head = f'metric = "{metric}"\n' * bool(metric)
    results = run(head + '[sets]\ntest.nbest = "test.jsonl"\n' + passes)
    text = whole_text(visit())
    assert shown in text
    for warning in results["warnings"]:
        text = text.replace(warning, "")
    assert not re.search(r"NaN|undefined|null|false|Infinity|\[object", text)


def test_one_segment_has_no_interval_anywhere(repass, write, visit):
    lists(write, "test", [segment("a", "we went to town", "we want to town", "we went to town")])
    text = f'metric = "wer"\n[sets]\ntest = {{ nbest = "test.jsonl" }}\n{WEIGHED}'
    table = repass("run", write("p.toml", text), "--work", "work").out
    assert re.search(r"\+25\.00 +- +-\n", table)
    results = json.loads(Path("work/results.json").read_text())
    assert [results["sets"]["test"][key] for key in ("low", "high", "p_value")] == [None] * 3
    shown = visit().inner_text("body")
    assert "has no interval" in shown and "95%" not in shown and "p\u00a0=" not in shown


def test_the_page_holds_no_absolute_path(write, run, tmp_path):
    audio = str(tmp_path / "a.wav")
    own = [segment(f"{audio}{n}", "a b", "a c", "a b", audio=audio) for n in range(3)]
    lists(write, "test", own)
    write("text.txt", "x y z\n")  # so small that a warning names it
    feature = f'features = ["lm2=ngram,train={tmp_path}/text.txt"]\n'
    sets = f'[sets]\ntest = {{ nbest = "{tmp_path}/test.jsonl" }}\n'
    run(f'metric = "wer"\n{sets}{WEIGHED.replace("lm = 2", "lm = 2, lm2 = 1")}{feature}')
    page = Path("work/report.html").read_text()
    assert "a.wav" in page and tmp_path.parent.name not in page
