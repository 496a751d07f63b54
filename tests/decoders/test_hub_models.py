"""The smallest real models, each checked against the library's own way to the same number."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from repass import load
from repass.decoders.audio import read_audio

pytestmark = pytest.mark.download
transformers = pytest.importorskip("transformers")
torch = pytest.importorskip("torch")

T5, WHISPER, CTC = "google-t5/t5-small", "openai/whisper-tiny", "facebook/wav2vec2-base-960h"
PREFIX = "translate English to German:"


@pytest.fixture
def decode(repass, segments):
    def run(decoder, given, *options):
        repass("decode", decoder, given, "-o", "out.jsonl", *options)
        lists = [record["hyps"] for record in segments("out.jsonl")]
        for own in lists:
            assert len({each["text"] for each in own}) == len(own)
            assert own == sorted(own, key=lambda each: -each["score"])
        return lists

    return run


@pytest.fixture
def vowels(sound):
    """A buzz through the formants of "ah" and "ee", in stereo at 22,050 Hz."""
    time = np.arange(11025) / 22050
    harmonics = 120 * np.arange(1, 30)[:, None]
    parts = []
    for formants in ((730, 1090, 2440), (270, 2290, 3010)):
        loudness = sum(1 / (1 + ((harmonics - f) / 80) ** 2) for f in formants)
        parts.append(
            np.hanning(len(time)) * (loudness * np.sin(2 * np.pi * harmonics * time)).sum(0)
        )
    return sound("vowels.wav", np.concatenate(parts)[:, None] * [0.1, 0.2], 22050)


def test_translation_by_beam_search(decode, write):
    write("in.txt", "The house is small.\n\nWe read a good book every week.\n")
    house, blank, book = decode(f"translate:{T5}", "in.txt", "--prefix", PREFIX, "--nbest", 4)
    assert (house[0]["text"], blank[0]["text"], len(house)) == ("Das Haus ist klein.", "", 4)
    assert "Buch" in book[0]["text"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(T5).requires_grad_(False)
    for each in house:
        pair = tokenizer(
            f"{PREFIX} The house is small.", text_target=each["text"], return_tensors="pt"
        )
        assert each["score"] == pytest.approx(-float(network(**pair).loss), abs=1e-4)
        assert each["tokens"] == pair["labels"].shape[1]


def test_samples_follow_the_seed_alone(decode, write):
    options = ("--model", T5, "--prefix", PREFIX, "--sample", "--top-p", 0.95, "--nbest", 6)
    _, first = decode("translate", write("two", "Hello.\nWe like old maps.\n"), *options)
    [again] = decode("translate", write("one", "We like old maps.\n"), *options)
    [other] = decode("translate", "one", *options, "--seed", 2)
    drawn = [{each["text"]: each["draws"] for each in own} for own in (first, again, other)]
    assert drawn[0] == drawn[1] != drawn[2]
    assert sum(drawn[0].values()) == 6


def test_whisper_gives_a_real_list(decode, data, sound):
    wave = read_audio(data / "asr-audio/printing-1.flac", 16000)[159_000:191_000]
    [own] = decode(
        f"whisper:{WHISPER}",
        sound("a.wav", wave, 16000),
        "--nbest",
        3,
        "--language",
        "en",
        "--vad=false",
    )
    assert len(own) == 3
    processor = transformers.AutoProcessor.from_pretrained(WHISPER)
    network = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(WHISPER).requires_grad_(False)
    heard = processor(wave, sampling_rate=16000, return_tensors="pt")
    processor.tokenizer.set_prefix_tokens("en", "transcribe", False)
    best = own[0]
    ids = torch.tensor([processor.tokenizer(f" {best['text']}").input_ids])
    logits = network(**heard, decoder_input_ids=ids[:, :-1]).logits[0, 3:]
    expected = torch.nn.functional.cross_entropy(logits, ids[0, 4:], reduction="sum")
    assert best["logprob"] == pytest.approx(-float(expected), abs=1e-3)


def test_ctc_scores_are_those_of_the_forward_algorithm(decode, vowels):
    [own] = decode(f"ctc:{CTC}", vowels, "--nbest", 5, "--beam", 500, "--vad=false")
    assert len(own) == 5
    processor = transformers.AutoProcessor.from_pretrained(CTC)
    network = transformers.AutoModelForCTC.from_pretrained(CTC).requires_grad_(False)
    heard = processor(audio=read_audio(vowels, 16000), sampling_rate=16000, return_tensors="pt")
    frames = network(**heard).logits[0].double().log_softmax(-1)
    letters = own[0]["text"].replace(" ", "|")
    losses = []
    for spelled in {letters, f"{letters}|", f"|{letters}", f"|{letters}|"}:
        ids = torch.tensor(
            processor.tokenizer.convert_tokens_to_ids(list(spelled)), dtype=torch.long
        )
        losses.append(
            torch.nn.functional.ctc_loss(frames, ids, [len(frames)], [len(ids)], 0, "sum")
        )
    assert own[0]["score"] == pytest.approx(float((-torch.stack(losses)).logsumexp(0)), abs=0.05)


@pytest.mark.skipif(not shutil.which("flite"), reason="`flite` is not on the PATH, to speak")
@pytest.mark.parametrize("decoder", [f"whisper:{WHISPER}", f"ctc:{CTC}"])
def test_speech_is_recognised(decode, decoder):
    subprocess.run(["flite", "-t", "what is the weather like in Paris", "-o", "a.wav"], check=True)
    [own] = decode(decoder, Path("a.wav"), "--nbest", 2)
    assert own[0]["text"].lower().strip("?.") == "what is the weather like in paris"


@pytest.fixture
def reading(data, sound):
    """Three clips, at 20.00 to 29.66, 29.96 to 31.85 and 32.15 to 41.82 s, amid noise."""
    speech = read_audio(data / "asr-audio/printing-1.flac", 16000)[: round(21.9 * 16000)]
    wave = np.pad(speech, 20 * 16000)
    return sound("a.wav", wave + np.random.default_rng(0).normal(0, 0.003, len(wave)), 16000)


@pytest.mark.parametrize("decoder", [f"whisper:{WHISPER}", f"ctc:{CTC}"])
def test_words_have_their_times_and_noise_has_none(decode, reading, decoder):
    [[best]] = decode(decoder, reading, "--nbest", 1)
    words = [word.strip(",.") for word in best["text"].lower().split()]
    assert (words[0], words[-1]) == ("printing", "process")
    starts = dict(zip(words, best["starts"], strict=True))
    ends = dict(zip(words, np.add(best["starts"], best["durations"]), strict=True))
    edges = [starts["printing"], ends["exhibition"], ends["modern"], ends["process"]]
    assert edges == pytest.approx([20, 29.66, 31.85, 41.82], abs=0.3)
    assert best["starts"] == sorted(best["starts"])
    assert len(best["confidences"]) == len(words) and 0.7 < np.mean(best["confidences"]) < 1


def test_a_prompt_spells_names(decode, data, sound):
    clip = read_audio(data / "asr-audio/printing-2.opus", 16000)[2_260_000:2_388_000]
    given = f"whisper:{WHISPER}", sound("a.wav", clip, 16000), "--nbest", 1
    [[plain]], [[prompted]] = decode(*given), decode(*given, "--prompt", "Sweynheim and Pannartz.")
    assert ("Pannartz" in plain["text"], "Pannartz" in prompted["text"]) == (False, True)


def test_ctc_is_steered_by_terms_and_by_a_later_pass(decode, data, sound, write, repass):
    clip = read_audio(data / "asr-audio/printing-2.opus", 16000)[2_260_000:2_388_000]
    given = f"ctc:{CTC}", sound("a.wav", clip, 16000), "--nbest", 1
    [[biased]] = decode(*given, "--terms", write("terms.txt", "Sweynheim\nPannartz\n"))
    assert "SWEYNHEIM AND PANNARTZ" in biased["text"]
    write("text.txt", f"{biased['text'].lower()}\n" * 3)
    passes = f'[[passes]]\nuse = "ctc"\nmodel = "{CTC}"\nnbest = 1\nframes = true\n'
    passes += '[[passes]]\nuse = "rescore"\nfeatures = ["ngram,train=text.txt"]\n'
    passes += "weights = { score = 1, ngram = 1, ngram_oov = -10 }\n"
    repass("run", write("p.toml", '[sets]\ntest = { audio = "a.wav" }\n' + passes), "--work", "w")
    (rescored,) = json.loads(Path("w/output/test.jsonl").read_text())["hyps"]
    assert rescored["text"] == biased["text"] and rescored["pass1"] < biased["score"] - 10
    assert biased["score"] - biased["logprob"] == pytest.approx(20, abs=0.01)
    assert rescored["starts"][:4] == pytest.approx(biased["starts"][:4], abs=0.05)


def test_whisper_loses_nothing_at_its_limit_of_tokens(decode, reading, monkeypatch):
    monkeypatch.setattr("repass.decoders.whisper._MOST_TOKENS", 45)
    [[best]] = decode(f"whisper:{WHISPER}", reading, "--nbest", 1)
    assert len(best["pieces"]) > 1 and best["text"].rstrip(".,").endswith("similar process")


@pytest.mark.parametrize(
    ("arguments", "part"),
    [
        ([f"ctc:{WHISPER}", "vowels.wav"], "Use the decoder 'whisper'"),
        ([f"whisper:{CTC}", "vowels.wav"], "Use the decoder 'ctc'"),
        (
            [f"whisper:{WHISPER}", "vowels.wav", "--language", "eng", "--vad=false"],
            "Did you mean 'en'",
        ),
        (
            [f"whisper:{WHISPER}", "vowels.wav", "--vad=false", "--prompt", "a " * 220],
            "only 219 fit",
        ),
        ([f"whisper:{WHISPER}", "long.txt"], "long.txt: cannot be read as audio"),
        ([f"translate:{T5}", "long.txt"], "line 2 is longer than the 512 tokens"),
    ],
)
def test_mistakes_are_explained(repass, write, vowels, arguments, part):
    write("long.txt", "a\n" + "word " * 600)
    assert part in repass("decode", *arguments, "-o", "out", status=2).err


def test_a_bundle_takes_recordings(repass, write, vowels):
    passes = f'[[passes]]\nuse = "whisper"\nmodel = "{WHISPER}"\nnbest = 2\nlanguage = "en"\n'
    passes += "vad = false\n"
    repass("run", write("p.toml", '[sets]\ntest = { audio = "*.wav" }\n' + passes), "--work", "w")
    repass("export", "w", "-o", "bundle")
    output = (vowels.parent / "w/output/test.txt").read_text()
    assert output.strip() and repass("apply", "bundle", "*.wav").out == output
    assert load("bundle")(vowels) == output.rstrip("\n")


@pytest.mark.slow
def test_a_recipe_goes_from_a_recording_to_subtitles(repass, reading):
    recipe = Path(__file__).parents[2] / "recipes/transcribe.toml"
    repass("run", recipe, "--var", "audio=a.wav", "--var", f"whisper={WHISPER}", "--work", "w")
    cues = (reading.parent / "w/output/test/a.srt").read_text().strip().split("\n\n")
    first, last = cues[0].splitlines(), cues[-1].splitlines()
    assert first[1].startswith("00:00:20,") and first[2].lower().startswith("printing")
    assert "--> 00:00:4" in last[1] and "process" in last[-1]
    assert not any(word.isupper() for cue in cues for word in cue.split())
