"""Terms for transcripts on the command line: their files, the kinds of input, and bundles."""

import json
from pathlib import Path

import pytest
from scipy.io import wavfile

SAID, WANTED = "We launched Zen Trova in May.", "We launched Zentrova in May."


def output(name="test.txt"):
    return Path("w/output", name).read_text()


def ctm(text, name="call"):
    return "".join(f"{name} 1 {at} 1 {word} 0.9\n" for at, word in enumerate(text.split()))


@pytest.mark.parametrize("given", ["terms.txt", "terms.jsonl", "terms", None])
def test_each_way_to_give_terms(repass, write, given):
    write("terms.txt", "Zentrova\n")
    write("terms.jsonl", '["Zentrova"]\n[]\n')
    write("terms/a.txt", "Zentrova\n")
    own = {} if given else {"terms": ["Zentrova"]}
    segments = [{"id": "a", "hyps": [{"text": SAID}], **own}, {"id": "b", "hyps": [{"text": SAID}]}]
    write("in.jsonl", "".join(json.dumps(each) + "\n" for each in segments))
    repass("correct", "in.jsonl", *(["--terms", given] if given else []), "--work", "w")
    assert output().splitlines() == [WANTED, WANTED if given == "terms.txt" else SAID]


def test_no_terms_at_all_is_an_error(repass, write):
    assert "--terms" in repass("correct", write("in.txt", SAID), "--work", "w", status=2).err


def test_one_lists_term_is_not_replaced_by_the_others(repass, write):
    write("in.jsonl", json.dumps({"id": "a", "hyps": [{"text": WANTED}], "terms": ["Zentrova"]}))
    repass("correct", "in.jsonl", "--terms", write("t.txt", "Zentrovah\n"), "--work", "w")
    assert output() == WANTED + "\n"


def test_a_long_timed_transcript_keeps_its_times(repass, write):
    write("call.ctm", ctm("and then we went on " * 40 + "to launch zen trova in may"))
    repass("correct", "call.ctm", "--terms", write("t.txt", "Zentrova\n"), "--work", "w")
    *_, name, after, _ = (line.split()[2:5] for line in output("test.ctm").splitlines())
    assert [float(name[0]), float(name[1]), name[2], float(after[0])] == [202, 2, "zentrova", 204]
    assert "\tzen trova\tzentrova\t" in output("test.changes.tsv")


def test_subtitles_keep_their_cues(repass, write):
    cues = "1\n00:00:01,000 --> 00:00:02,500\n<i>We launched {}</i>\nin May.\n\n"
    write("talk.srt", cues.format("Zen Trova"))
    repass("correct", "talk.srt", "--terms", write("t.txt", "Zentrova\n"), "--work", "w")
    assert output("test/talk.srt").strip() == cues.format("Zentrova").strip()


def test_a_bundle_holds_its_list_and_takes_a_segments_own(repass, write):
    terms = write("t.txt", "Zentrova\n")
    repass("correct", write("in.txt", SAID + "\n"), "--terms", terms, "--work", "w")
    repass("export", "w", "-o", "bundle")
    terms.unlink()
    new = write("new.txt", "The Flexy Core is by Zentrava.\n")
    assert repass("apply", "bundle", new).out == "The Flexy Core is by Zentrova.\n"
    own = write("own.jsonl", '["FlexiCore"]\n')
    assert repass("apply", "bundle", new, "--terms", own).out == "The FlexiCore is by Zentrova.\n"


def test_the_options_boost_and_keep_case(repass, write):
    write("in.txt", "we launched zen trova in may\n")
    write("t.txt", "Zentrova\n")
    for option, name in ("keep_case=true", "Zentrova"), ("boost=-50", "zen trova"):
        use = f"correct-terms,terms=t.txt,{option}"
        repass("correct", "in.txt", "--corrector", use, "--work", "w")
        assert output() == f"we launched {name} in may\n"


@pytest.mark.parametrize("terms", ["t.txt", "lists"])
def test_a_vote_keeps_its_gains_and_gets_the_terms(repass, write, terms):
    heard = {
        "a": "we launched zen trova in may and will ask margaret okonko to till us",
        "b": "he launched zen trova in may and will ask margaret o conquo to tell us",
        "c": "we lunched zentrova in may and well ask margaret okonko to tell us",
    }
    for system, text in heard.items():
        write(f"{system}/call.ctm", ctm(text))
    for name in "t.txt", "lists/call.txt":
        write(name, "Zentrova\nMarguerite Okonkwo\nWell\n")
    repass("combine", "--test", *heard, "--terms", terms, "--work", "w")
    wanted = "we launched zentrova in may and will ask marguerite okonkwo to tell us\n"
    assert output() == wanted and len(output("test.ctm").splitlines()) == len(wanted.split())
    assert len(output("test.changes.tsv").splitlines()) == 3
    repass("export", "w", "-o", "bundle")
    own = ["--terms", terms] * (terms == "lists")
    assert repass("apply", "bundle", *(f"{s}={s}" for s in heard), *own).out == wanted


@pytest.mark.download
def test_whisper_gets_the_terms_that_fit_in_its_prompt(repass, write, data):
    pytest.importorskip("av")
    from repass.decoders.audio import read_audio

    clip = read_audio(data / "asr-audio/printing-2.opus", 16000)[2_260_000:2_388_000]
    wavfile.write("a.wav", 16000, clip)
    write("terms/a.txt", "Sweynheim\nPannartz (sounds like: pan arts)\n")
    write("long.txt", "".join(f"Name{number}\n" for number in range(300)))
    command = "decode", "whisper:openai/whisper-tiny", "a.wav", "--nbest", 1, "-o", "a.jsonl"
    assert "prompt holds" not in repass(*command, "--terms", "terms").err
    assert "Pannartz" in Path("a.jsonl").read_text()
    assert "of the 300 terms" in repass(*command, "--terms", "long.txt").err
    assert "printing" in Path("a.jsonl").read_text()  # though such a list makes the model loop
