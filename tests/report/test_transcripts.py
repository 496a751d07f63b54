"""The view of whole recordings, and the lists of corrections, terms and failed checks."""

import json
import wave
from pathlib import Path

import pytest

from tests.report.pages import HOSTILE, cut_off, ids, lists

SAID = "good morning all we saw the cat today thanks for that"
UNITS = """
from repass import Proposal
class Units:
    def propose(self, nbest):
        return [[Proposal(text.replace("cat", "Kat"), gain=2)] for text in nbest.texts]
"""


def recording(name, text, **context):
    size = len(text.split())
    hyp = {"text": text, "starts": [*range(size)], "durations": [0.9] * size}
    hyp["speakers"] = ["Ann"] * 8 + [f"{HOSTILE}Bo"] * (size - 8)
    return {"id": name, "recording": name, "hyps": [hyp], **context}


def silence(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(b"\x80" * 8000 * 120)


@pytest.fixture
def calls(repass, write):
    said = {
        "a": SAID,
        "b": SAID.replace("cat", "1<2"),
        "c": SAID.replace("cat", "cap"),
    }
    for name, text in said.items():
        lists(
            write,
            name,
            [recording("one", text), recording("two", text.replace("all ", "all all "))],
        )
    systems = ["a.jsonl", "b.jsonl", "c.jsonl", "--weights", "a=1.2"]
    repass("combine", "--test", *systems, "--work", "work")


def test_turns_doubtful_words_and_their_rivals(calls, visit):
    page = visit()
    turns = page.locator(".turn").all_inner_texts()
    assert turns[0].split("\n") == ["Ann 0:00", "", "good morning all we saw the cat today"]
    assert turns[1].endswith("Bo 0:08\n\nthanks for that")
    page.get_by_label("Doubtful below").select_option("70")
    assert "1 of 11 words doubtful" in page.inner_text(".recording")
    page.locator("h1").click()
    page.keyboard.press("n")
    assert page.inner_text(".current") == "cat" and "cat at 0:06" in page.inner_text(".facts")
    rivals = sorted(page.locator(".rival").all_inner_texts())
    assert rivals == ["1<2 b", "cap c", "cat a"]
    page.keyboard.press("n")
    assert page.get_by_label("Recording", exact=True).input_value() == "1"
    assert "cat at 0:07" in page.inner_text(".facts")
    page.get_by_role("searchbox").press("p")
    assert "0:07" in page.inner_text(".facts")
    page.get_by_role("button", name="Previous").click()
    assert "0:06" in page.inner_text(".facts")
    page.set_viewport_size({"width": 390, "height": 800})
    assert not cut_off(page) and page.locator("img").count() == 0
    page.emulate_media(media="print")
    assert "one, recording 1 of 2" in page.inner_text(".recording")


def plays_from(page, word):
    page.locator(".transcript").scroll_into_view_if_needed()
    page.locator("audio").evaluate(
        "(own) => { own.onplaying = () => (window.began = own.currentTime) }"
    )
    page.locator(".transcript .text span", has_text=word).click()
    return page.wait_for_function("() => 'began' in window && [began]").json_value()[0]


def test_playback_from_a_chosen_file(calls, visit):
    silence("any.wav")
    page = visit("blob:")
    page.locator("input[type=file]").set_input_files("any.wav")
    assert plays_from(page, "thanks") == pytest.approx(7.7, abs=1)


def test_corrections_are_listed_and_the_run_s_audio_plays(repass, write, visit, tmp_path):
    silence(audio := write("sound/call #1.wav", b""))
    elsewhere = str(tmp_path.parent / "private" / "two.wav")
    own = [recording("one", SAID, audio=str(audio)), recording("two", SAID, audio=elsewhere)]
    lists(write, "said", own)
    write("units.py", UNITS)
    repass("correct", "said.jsonl", "--corrector", "units.py:Units", "--work", "work")
    assert "private" not in Path("work/report.html").read_text()
    page = visit(audio.as_uri())
    first, _ = page.locator("#corrections tbody tr").all_inner_texts()
    assert (
        " ".join(first.split())
        == "one 0:06 morning all we saw the cat Kat today thanks for that Units"
    )
    assert plays_from(page, "saw") == pytest.approx(3.7, abs=1)
    page.locator("#corrections a").last.click()
    assert page.get_by_label("Recording", exact=True).input_value() == "1"
    assert page.inner_text(".current.doubtful") == "Kat"
    assert page.inner_text(".rival").split()[0] == "cat"


def test_recordings_that_do_not_fit_are_counted(repass, write, visit, monkeypatch):
    monkeypatch.setattr("repass.pipeline.analysis._BYTES", 2500)
    lists(write, "said", [recording(f"call{n}", SAID) for n in range(9)])
    write("units.py", UNITS)
    repass("correct", "said.jsonl", "--corrector", "units.py:Units", "--work", "work")
    page = visit()
    shown = page.get_by_label("Recording", exact=True).locator("option").count()
    assert f"the first {shown} of 9 recordings" in page.inner_text("#recordings")
    assert "more segments were corrected" in page.inner_text("#corrections")


def test_terms_and_failed_checks_can_be_listed(repass, write, visit):
    write("source", "Öffne die Datei.\nEs kostet 345 Euro.\nSchließe das Fenster.\nEs sind 678.\n")
    lines = ["Open the {}.", "It costs 354 euros.", "Close the pane.", "There are {}."]
    for name, words in {"a": ("file", 678), "b": ("document", 678), "c": ("document", 876)}.items():
        write(f"{name}.txt", "\n".join(lines).format(*words) + "\n")
    write("terms.tsv", "Datei\tfile\nFenster\twindow\n")
    more = ["--source", "source", "--terms", "terms.tsv", "--work", "work"]
    repass("combine", "--test", "a.txt", "b.txt", "c.txt", *more)
    flags = json.loads(Path("work/results.json").read_text())["analysis"]["sets"]["test"]["flags"]
    assert flags == {"terms_found": 1, "failed": 1, "terms_missing": 1, "rejected": 2}
    page = visit()
    for label, found, fact in [
        ("With a term", ["line 1"], "Terms: file"),
        ("Failing a check", ["line 2"], "Fails: numbers"),
        ("Lacking a term", ["line 3"], "Lacks: window"),
        ("An input failed", ["line 2", "line 4"], "c failed: numbers"),
    ]:
        page.get_by_role("button", name=label).click()
        assert ids(page) == found and fact in page.locator(".segment").last.inner_text()


def test_a_corrector_s_own_proposals_are_no_measure_of_what_is_left(repass, write, visit):
    lists(write, "said", [recording("one", SAID, ref=SAID.replace("cat", "Kat") + " and more")])
    write("units.py", UNITS)
    repass(
        "correct",
        "said.jsonl",
        "--corrector",
        "units.py:Units",
        "--metric",
        "wer",
        "--work",
        "work",
    )
    said = visit().inner_text("#overview")
    assert "oracle" not in said and "In no segment as a whole" in said
