import json
import math
from pathlib import Path

import pytest

import repass as api
from tests.llm.server import asked, chat, failure

KEY = "made-up-key-12345"
LINES = ["the whether is nice today", "we will go their tomorrow", "", "nothing is wrong here"]
RIGHT = ["the weather is nice today", "we will go there tomorrow", "", "nothing is wrong here"]


def mending(body):
    return asked(body).replace("whether", "weather").replace("their", "there").capitalize() + "."


def hyps(*texts):
    return [{"text": text} for text in texts]


def output():
    return Path("work/output/test.txt").read_text().splitlines()


def prompt_for(server, text):
    (body,) = (body for body in server.bodies if asked(body) == text)
    return body["messages"][-1]["content"].splitlines()


@pytest.fixture
def correct(repass, write, server):
    write("test.txt", "\n".join(LINES) + "\n")
    server.answer = mending

    def run(*flags, file="test.txt", options="", status=0):
        llm = "--llm", f"org/model:8b{options}", "--llm-url", server.url
        return repass("correct", file, "--work", "work", *llm, *flags, status=status)

    return run


def test_each_segment_is_asked_once_and_the_tokens_are_shown(correct, server, write):
    assert "3 requests, using 30 prompt tokens and 9 completion tokens" in correct().err
    assert output() == RIGHT
    cost = json.loads(Path("work/results.json").read_text())["passes"][0]["sets"]["test"]
    assert (cost["requests"], cost["prompt_tokens"], cost["cached"]) == (3, 30, False)
    assert "3 answers came from" in correct(options=",concurrency=2,restyle=false").err
    assert len(server.bodies) == 3 and output() == RIGHT
    write("test.txt", "\n".join([*LINES[:3], "a new line"]) + "\n")
    correct()
    assert len(server.bodies) == 4


def test_a_failed_run_resumes(correct, server):
    server.answer = lambda body: failure(500) if "wrong" in asked(body) else mending(body)
    assert "status 500" in correct(options=",retries=0,concurrency=1", status=2).err
    server.answer = mending
    correct()
    assert output() == RIGHT and len(server.bodies) == 4


def test_the_prompt_has_alternatives_earlier_segments_and_relevant_terms(correct, server, write):
    rows = [
        {"id": "a", "recording": "x", "hyps": hyps("another call")},
        {"id": "b", "recording": "y", "hyps": hyps("good morning"), "terms": ["Quill"]},
        {"id": "c", "recording": "y", "hyps": hyps("this is monro forward", "this is mon row")},
    ]
    write("test.jsonl", "\n".join(map(json.dumps, rows)))
    write("terms.txt", "\n".join(["Monro Forward", *(f"Zyx{n} Kwub" for n in range(200))]))
    correct("--terms", "terms.txt", file="test.jsonl")
    assert prompt_for(server, "good morning") == ["Term: Quill", "Transcript: good morning"]
    assert prompt_for(server, "this is monro forward")[:-1] == [
        *("Term: Monro Forward", "Earlier: good morning", "Alternative: this is mon row")
    ]


def test_a_bundle_says_where_it_sends_text_and_holds_no_key(
    correct, server, repass, write, monkeypatch, tmp_path
):
    monkeypatch.setenv("MY_KEY", KEY)
    write("org/model:8b/weights", "a folder that only shares the model's name")
    write("prompt.txt", "Fix {it's} costs $5\nText: {text}")
    said = correct("--llm-prompt", "prompt.txt", options=",key_env=MY_KEY").err
    said += (exported := repass("export", "work", "-o", "bundle").err)
    assert f"sends text to {server.url}" in exported and "--allow-code" in exported
    assert "weights" not in exported
    Path("prompt.txt").unlink()
    refusal = repass("apply", "bundle", "test.txt", status=2).err
    assert f"send your text to {server.url} with the key in $MY_KEY" in refusal
    with pytest.raises(api.RepassError, match=server.url):
        api.load("bundle")
    assert len(server.bodies) == 3
    for _ in range(2):
        said += repass("apply", "bundle", "test.txt", "--allow-code", "-o", "out.txt").err
    assert Path("out.txt").read_text().splitlines() == RIGHT and len(server.bodies) == 6
    assert api.load("bundle", allow_code=True)([LINES[0]]) == RIGHT[0]
    assert {own["authorization"] for own in server.headers} == {f"Bearer {KEY}"}
    assert {body["model"] for body in server.bodies} == {"org/model:8b"}
    files = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    assert not any(KEY.encode() in each for each in [*files, said.encode()])


def test_a_password_in_the_url_reaches_no_file(repass, write, server, tmp_path):
    url = server.url.replace("//", f"//me:{KEY}@")
    flags = "--work", "work", "--llm", "m", "--llm-url", url
    assert KEY not in repass("correct", write("test.txt", "a\n"), *flags, status=2).err
    assert not any(KEY in file.read_text() for file in tmp_path.rglob("*") if file.is_file())


def test_a_dev_set_drops_a_useless_model_before_the_test_set_is_sent(correct, server, write):
    write("dev.txt", "".join(f"the weather is {word}\n" for word in ("fine", "bad", "cold")))
    server.answer = lambda body: asked(body).replace("weather", "whether")
    assert "not used" in correct("--dev", "dev.txt", "--dev-ref", "dev.txt").err
    assert output() == LINES and len(server.bodies) == 3


def test_translations_are_fused(repass, write, server):
    write("src", "Please restart the router and wait for the green light.\nWe are closed.\n")
    write(
        "a.txt", "Bitte starten Sie den Router neu und achten Sie auf grüne Lampe.\nWir haben zu.\n"
    )
    write("b.txt", "Bitte Router neustarten und warten Sie auf das grüne Licht.\nWir haben zu.\n")
    write("c.txt", "Starten Sie den Router neu und warten auf ein grünes Licht.\nWir haben zu.\n")
    fused = "Bitte starten Sie den Router neu und warten Sie auf das grüne Licht."
    server.answer = lambda body: f'"{fused}"' if "Router" in asked(body) else "Wir haben nicht zu."
    flags = "--source", "src", "--work", "work", "--llm", "m", "--llm-url", server.url
    repass("combine", "--test", "a.txt", "b.txt", "c.txt", *flags)
    assert output() == [fused, "Wir haben zu."]
    asking = " ".join(body["messages"][-1]["content"] for body in server.bodies)
    assert all(part in asking for part in ("Source: Please restart", "grüne Lampe", "neustarten"))


def test_a_first_pass_samples(repass, write, server):
    refusal = "I'm sorry, but I can't help with that request."
    samples = [refusal, "Die Datei ist da.", refusal, chat("Die", "length"), "Die Akte ist da."]
    server.answer = lambda body: [*samples, samples[-1]][body["seed"] % 10]
    write("src", "The file is here.\n\n")
    write("terms.tsv", "file\tAkte\nhouse\tHaus\n")
    flags = "--model", "m", "--url", server.url, "--terms", "terms.tsv", "--nbest", "6"
    assert "language" in repass("decode", "llm", "src", "-o", "out.jsonl", *flags, status=2).err
    for _ in range(2):
        repass("decode", "llm", "src", "-o", "out.jsonl", *flags, "--language", "de")
    nbest, _ = api.read("out.jsonl")
    assert nbest.texts == ("Die Akte ist da.", "Die Datei ist da.", refusal, "")
    assert nbest.features["draws"].tolist() == [2, 1, 2, 0]
    assert nbest.features["score"][0] == pytest.approx(math.log(2 / 6))
    assert len(server.bodies) == 6
    assert (
        server.bodies[0]["messages"][1]["content"] == "Term: file = Akte\nText: The file is here."
    )


@pytest.mark.parametrize("written", [[-99.0], []])
def test_a_feature_sums_the_prompts_log_probabilities(repass, write, server, written):
    def echo(body):
        (prompt,) = body["prompt"]
        values = [None, *(-float(len(word)) for word in prompt.split()[1:]), *written]
        starts = [len(prompt) - 1, *(len(prompt) for _ in written)]
        choice = {"logprobs": {"token_logprobs": values, "text_offset": starts}}
        return 200, {"choices": [choice], "usage": {"completion_tokens": 1}}, {}

    write("in.jsonl", json.dumps({"id": 0, "hyps": hyps("a bb", "cccc dd", "a bb")}))
    command = "score", "in.jsonl", "-f", f"llm:m,url={server.url},raw=true", "-o"
    server.answer = echo
    repass(*command, "out.jsonl")
    assert api.read("out.jsonl")[0].features["llm"].tolist() == [-3, -6, -3]
    assert len(server.bodies) == 2
    server.answer = lambda body: (200, {"choices": [{"logprobs": {"content": [{}]}}]}, {})
    assert "does not return a prompt's log" in repass(*command, "other.jsonl", status=2).err


def test_subtitles_keep_their_cues(correct, write):
    cues = (
        "1\n00:00:01,000 --> 00:00:03,000\nI think that the {}\nis nice.\n\n"
        "2\n00:00:04,000 --> 00:00:06,000\n<i>Yes, it is.</i>\n"
    )
    write("talk.srt", cues.format("whether"))
    correct(file="talk.srt")
    assert Path("work/output/test/talk.srt").read_text().strip() == cues.format("weather").strip()


def test_a_dev_set_can_teach_trust_in_edits_that_do_not_sound_alike(correct, server, write):
    write("dev.txt", "".join(f"we took the lift to floor {n} today\n" for n in range(30)))
    write("dev.ref", "".join(f"we took the elevator to floor {n} today\n" for n in range(30)))
    write("test.txt", "the lift is out of order\nthe lift is here now\n")
    server.answer = lambda body: (
        ("Sure: " * ("here" in asked(body))) + asked(body).replace("lift", "elevator")
    )
    correct()
    assert output() == ["the lift is out of order", "the lift is here now"]
    correct("--dev", "dev.txt", "--dev-ref", "dev.ref")
    assert output() == ["the elevator is out of order", "the lift is here now"]
