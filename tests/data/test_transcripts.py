"""Recognisers' transcripts of whole recordings, as files and as folders."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.formats.rttm import speakers_at
from repass.data.formats.shared.timing import Word, as_details, interpolated, realigned
from repass.data.reading import read_listing
from repass.errors import RepassError

TEXT = "Good day. Hi."
WORDS = [("Good", 1, 1.5, "a"), ("day.", 1.5, 2, "a"), ("Hi.", 3, 3.5, "b")]
TURNS = [("Good day.", 1, 2, "a", WORDS[:2]), ("Hi.", 3, 3.5, "b", WORDS[2:])]


def spans(text="text", start="start", end="end", unit=1, of=WORDS, length=False, words=None):
    """Words or turns, under a service's names."""
    return [
        {text: said, start: a * unit, end: (b - a * length) * unit, "speaker": who}
        | ({"words": spans(words, start, end, unit, own[0], length)} if words else {})
        for said, a, b, who, *own in of
    ]


def offsets(text, start, end):
    return {"text": text, "offsets": {"from": start * 1000, "to": end * 1000}}


def rev(turn):
    elements = []
    for text, start, end, _ in turn[4]:
        elements.append({"type": "text", "value": text.strip("."), "ts": start, "end_ts": end})
        elements += [{"type": "punct", "value": mark} for mark in "." * ("." in text) + " "]
    return {"speaker": turn[3], "elements": elements}


DEEPGRAM = {"transcript": TEXT, "words": spans("punctuated_word")}
FAST = ("text", "offsetMilliseconds", "durationMilliseconds", 1000, TURNS, True, "text")
NLP = "token|speaker|ts|endTs|punctuation|case|tags\r\n"
WITH_WORD_TIMES = [
    ("deepgram", {"results": {"channels": [{"alternatives": [DEEPGRAM]}]}}),
    ("assemblyai", {"status": "completed", "text": TEXT, "words": spans(unit=1000)}),
    ("assemblyai", {"utterances": spans(unit=1000, of=TURNS, words="text")}),
    ("azure-fast", {"combinedPhrases": [], "phrases": spans(*FAST)[::-1]}),
    ("rev", {"monologues": [*map(rev, TURNS)]}),
    ("nlp", NLP + "Good|a|1|1.5|||\r\nday|a|1.5|2|.||\r\n|a|||||\r\nHi|b|3|3.5|.||\r\n"),
    ("whisper", spans(of=TURNS, words="word")),
    ("whisper", {"text": TEXT, "segments": spans(of=TURNS), "words": spans("word")}),
    ("whisper", {"text": TEXT, "segments": None, "words": spans("word")}),
]


def saved(document, **options):
    return document if isinstance(document, str) else json.dumps(document, **options)


@pytest.mark.parametrize(("format", "document"), WITH_WORD_TIMES)
@pytest.mark.parametrize("layout", [{}, {"indent": 1, "sort_keys": True}])
def test_every_layout_gives_the_same_words(read, format, document, layout):
    listing = read(saved(document, **layout), name="call.wav.json")
    (details,), (context,) = listing.nbest.details, listing.nbest.context
    assert (listing.format, listing.nbest.texts, context["recording"]) == (format, (TEXT,), "call")
    assert (details["starts"], details["durations"]) == ([1, 1.5, 3], [0.5] * 3)
    assert details["speakers"] == ["a", "a", "b"]
    assert "estimated_times" not in details


SRT = (
    "1\n00:00:01,000 --> 00:00:02,000\n<i>Good</i>\nday.\n\n2\n00:00:03,000 --> 00:00:03,500\nHi.\n"
)
VTT = """WEBVTT

NOTE by a machine

first
00:01.000 --> 00:02.000 align:start
<v.loud a>Good day.</v>

NOTE
no words

second
00:03.000 --> 00:03.500
<v b>Hi.
"""
CHUNKS = [{"text": f" {text}", "timestamp": [a, b]} for text, a, b, *_ in TURNS]
SEGLST = [
    own | {"session_id": "call"} for own in spans("words", "start_time", "end_time", of=TURNS)
]


@pytest.mark.parametrize(
    ("format", "document", "speakers"),
    [
        ("srt", SRT, None),
        ("srt", SRT.replace("<i>", "[a]: ").replace("Hi", "[b]: Hi"), ["a", "a", "b"]),
        ("srt", "[00:01.000 --> 00:02.000]  Good day.\n[00:03.000 --> 00:03.500]  Hi.\n", None),
        ("srt", "[1.00s -> 2.00s]  Good day.\n[3.00s -> 3.50s]  Hi.\n", None),
        ("vtt", VTT, ["a", "a", "b"]),
        ("transformers", {"text": TEXT, "chunks": CHUNKS}, None),
        ("whisper-cpp", {"transcription": [offsets(f" {t[0]}", *t[1:3]) for t in TURNS]}, None),
        ("whisper", {"text": TEXT, "segments": spans(of=TURNS)}, ["a", "a", "b"]),
        ("seglst", SEGLST[::-1], ["a", "a", "b"]),
        ("stm", "call 1 a 1.0 2.0 Good day.\ncall 1 b 3.0 3.5 Hi.\n", ["a", "a", "b"]),
    ],
)
def test_a_pieces_time_is_shared_out_by_letters(read, format, document, speakers):
    listing = read(saved(document))
    (details,) = listing.nbest.details
    assert (listing.format, listing.nbest.texts) == (format, (TEXT,))
    assert (details["starts"], details["estimated_times"]) == ([1, 1.571, 3], True)
    assert details["pieces"] == [{"start": 1, "end": 2}, {"start": 3, "end": 3.5}]
    assert details.get("speakers") == speakers
    assert read(saved(document), f"{format},by=piece").nbest.texts == ("Good day.", "Hi.")


def test_whispers_signs_of_a_hallucination_are_kept(read):
    facts = {"no_speech_prob": 0.9, "compression_ratio": 3.0, "avg_logprob": -1.0}
    (details,) = read(json.dumps([{"start": 0, "end": 2, "text": "a b", **facts}])).nbest.details
    assert details["pieces"] == [{"start": 0, "end": 2, **facts}]


def test_tokens_make_words(read):
    tokens = [offsets(" x", 0, 1), offsets("-ray", 1, 2), offsets(".", 2, 3), offsets(" No", 3, 4)]
    sure = [token | {"p": p} for token, p in zip(tokens, (0.9, 0.5, 0.1, 1), strict=True)]
    whole = offsets(" x-ray. No", 0, 4) | {"tokens": [offsets("[_BEG_]", 0, 0), *sure]}
    for segments in ([whole], sure):  # with -ojf, and with -ml 1
        nbest = read(json.dumps({"transcription": segments})).nbest
        assert nbest.texts == ("x-ray. No",)
        assert nbest.details[0]["durations"] == [2, 1]
        assert nbest.details[0]["confidences"] == [0.5, 1]


def test_chunks_that_start_again_or_never_end(read, caplog):
    times = [[0, 20], [20, 28], [0, 4], [4, None]]
    chunks = [{"text": " one two", "timestamp": own} for own in times]
    (details,) = read(json.dumps({"text": "", "chunks": chunks})).nbest.details
    assert details["starts"][::2] == [0, 20, 28, 32]
    assert details["durations"][-1] == 0.2
    assert "start again" in caplog.text


def test_unspaced_text_gains_no_spaces_and_has_a_time_for_each_character(read):
    words = [{"word": "你好", "start": 0, "end": 1}, {"word": "OK", "start": 2, "end": 3}]
    segments = [{"text": "你好，OK。", "words": words}, {"text": "再见", "start": 8, "end": 9}]
    nbest = read(json.dumps({"segments": segments})).nbest
    assert nbest.texts == ("你好，OK。再见",)
    assert nbest.details[0]["starts"] == [0, 0.5, 1, 2, 3, 8, 8.5]
    assert read("1\n00:00:01,000 --> 00:00:02,000\n你好\n再见\n").nbest.texts == ("你好再见",)


def test_words_that_are_spelt_otherwise_take_the_time_of_those_they_replace():
    spoken = [Word(text, at, at + 1) for at, text in enumerate(["pay", "two", "dollars", "now"])]
    words = realigned(["Pay", "$2", "now!"], spoken)
    assert [word[1:3] for word in words] == [(0, 1), (1, 3), (3, 4)]


SPELT = st.lists(st.sampled_from(["a", "ab", "B,", "-", "猫", "。", "c-d"]), max_size=6)


@given(SPELT, SPELT)
def test_any_words_get_times_in_order(texts, listed):
    given = [Word(text, at, at + 1) for at, text in enumerate(listed)]
    words = interpolated(realigned(texts, given), 0, 9)
    starts = as_details(words)["starts"]
    assert [word.text for word in words] == texts
    assert starts == sorted(starts)


def test_captions_that_roll_are_read_once_with_their_word_times(read):
    cues = [" \nwe<00:00:01.500><c> sold</c>", "we sold\n ", "we sold\nit<00:00:03.500><c> all</c>"]
    text = "".join(f"00:0{n}.000 --> 00:0{n + 1}.000\n{cue}\n\n" for n, cue in enumerate(cues, 1))
    nbest = read(f"WEBVTT\nKind: captions\n\n{text}").nbest
    assert (nbest.texts, nbest.details[0]["starts"]) == (("we sold it all",), [1, 1.5, 3, 3.5])
    loop = "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\nNo.\n\n" for n in range(1, 5))
    assert read(loop).nbest.texts == ("No. No. No. No.",)


def test_a_cues_own_numbers_colons_and_brackets_are_text(read):
    assert read("Today:\n1:30 -> 2:00 lunch\n").format == "text"
    cues = ["2020", "Note: a < b", "[Music] <unk>"]
    text = "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{c}\n\n" for n, c in enumerate(cues))
    nbest = read(text).nbest
    assert (nbest.texts, "speakers" in nbest.details[0]) == ((" ".join(cues),), False)


def test_revs_tags_are_no_words(read):
    text = NLP + "so|UU|||||\n<inaudible>|UU|||.||\n5|UU|||%||\n"
    nbest = read(text).nbest
    assert (nbest.texts, nbest.details) == (("so. 5%",), None)
    assert read(text, "nlp,tags=true").nbest.texts == ("so <inaudible>. 5%",)


def test_a_slip_in_one_of_revs_lines_loses_no_word(read, caplog):
    nbest = read(NLP + "a|1|||||\n" * 10 + "b.|1||.||LC|\nc|1|||\n|1|||?||\n").nbest
    assert nbest.texts == ("a " * 10 + "b. c?",)
    assert "times on line 12" in caplog.text


def test_channels_stay_apart_and_a_streams_guesses_go(read):
    channels = [{"alternatives": [{"transcript": text}]} for text in "ab"]
    assert read(json.dumps({"results": {"channels": channels}})).nbest.texts == ("a", "b")
    results = [
        {"channel_index": [0, 1], "is_final": final, "channel": channel}
        for final, channel in zip((False, True), channels, strict=True)
    ]
    assert read("\n".join(map(json.dumps, results))).nbest.texts == ("b",)


def test_speakers_of_the_older_services(read):
    items = [
        {"start_time": n, "end_time": n + 1, "alternatives": [{"content": "x"}]} for n in (0, 1)
    ]
    turns = [{"start_time": n, "end_time": n + 1, "speaker_label": f"spk_{n}"} for n in (0, 1)]
    results = {"transcripts": [{"transcript": "x x"}], "items": items}
    aws = {"results": results | {"speaker_labels": {"segments": turns}}}
    word = {"word": "x", "endTime": "1s"}
    first, again = {"transcript": "x", "words": [word]}, {"words": [word | {"speakerTag": 2}]}
    google = {"results": [{"alternatives": [first]}, {"alternatives": [again]}]}
    azure = {"recognizedPhrases": [{"speaker": 3, "nBest": [{"lexical": "x"}]}]}
    labels = [read(json.dumps(each)).nbest.details[0]["speakers"] for each in (aws, google, azure)]
    assert labels == [["spk_0", "spk_1"], ["2"], ["3"]]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"id": "7", "status": "error", "error": "no audio"}, "status is 'error'.*no audio"),
        ({"id": "7", "status": "queued", "audio_url": "x"}, "status is 'queued'"),
        ({"err_code": "Bad Request", "err_msg": "corrupt data"}, "corrupt data"),
        ({"text": TEXT, "words": spans(unit=1000)}, "milliseconds"),
        ({"text": TEXT, "result": spans("word")}, 'lacks "segments"'),
        ([{"start": 2, "end": 1, "text": "a"}], "starts at 2 seconds and ends at 1"),
        (SRT.replace("03,500", ""), ":7: .*not two times"),
        (SRT.replace("03,500", "02,500"), ":7: the cue ends before"),
        (SRT + "\n3\n", ":10: .*cut off"),
        (NLP + "a|1|0|1|||\nb|1|1", ":3: 3 fields"),
        (NLP + "a|1|soon|1|||\n", ":2: .*no number"),
    ],
)
def test_faults_are_named(read, document, message):
    with pytest.raises(RepassError, match=message):
        read(saved(document))


RTTM = "".join(
    f"SPEAKER b 1 {a} 1.0 <NA> <NA> {who} <NA> <NA>\n" for a, who in ((1, "x"), (3, "y"))
)


def test_a_word_has_the_speaker_who_overlaps_it_most_or_is_nearest():
    turns = [
        {"start": a, "end": b, "speaker": who}
        for a, b, who in ((1, 9, "x"), (4, 5, "y"), (20, 21, "z"))
    ]
    assert speakers_at(turns, [0, 4.2, 10, 18, 30], [0.5] * 5) == [*"xxxzz"]


def test_rttm_gives_another_file_its_speakers(read, write):
    nbest = read(SRT, f"auto,speakers={write('who.rttm', RTTM)}").nbest
    assert nbest.details[0]["speakers"] == [*"xxy"]
    with pytest.raises(RepassError, match="not RTTM"):
        read(SRT, f"auto,speakers={write('who', 'some words')}")
    with pytest.raises(RepassError, match="no words"):
        read(SRT, refs=[RTTM])


def test_a_folder_has_a_file_for_each_recording_in_any_format(write, tmp_path, caplog):
    files = {
        "a-1.txt": "utt1 one,\nutt2 two\n",
        "a.ctm": "other 1 0.5 0.5 hello\n",
        "a.txt": "the poorer copy",
        "b.wav.srt": SRT,
        "b.rttm": RTTM,
        "c.json.gz": gzip.compress(saved(WITH_WORD_TIMES[0][1]).encode()),
        "d.vtt": "",
        "e.docx": "x",
        "README.txt": "no recording",
    }
    for name, content in files.items():
        write(f"in/{name}", content)
    nbest = read_listing(tmp_path / "in").nbest
    assert nbest.ids == ("a", "a-1", "b", "c", "d")
    assert nbest.texts == ("hello", "utt1 one, utt2 two", TEXT, TEXT, "")
    assert [own["recording"] for own in nbest.context] == [*nbest.ids]
    assert nbest.details[2]["speakers"] == [*"xxy"]
    assert "left out e.docx" in caplog.text and "d.vtt is empty" in caplog.text
    write("in/b.srt", SRT)
    with pytest.raises(RepassError, match=r"both b\.srt and b\.wav\.srt"):
        read_listing(tmp_path / "in")


def test_a_folder_of_references_is_joined_by_name(write, tmp_path):
    write("ref/b.nlp", NLP + "Hi|0|||.||\n")
    write("ref/a.stm", "a 1 x 0.0 1.0 { um / @ } yes\n")
    for name in "ab":
        write(f"hyp/{name}.srt", SRT)
    first, second = read_listing(tmp_path / "hyp", references=[tmp_path / "ref"]).references
    assert (list(first), len(first.parts[0]), list(second)) == (["um yes"], 2, ["Hi."])


def test_files_that_a_job_named_get_their_recordings_names(write, tmp_path):
    phrases = [{"nBest": [{"lexical": "a"}]}]
    azure = {"source": "https://x/my%20call.wav?sig=1", "recognizedPhrases": phrases}
    write("in/contenturl_0.json", json.dumps(azure))
    inline = {
        "inlineResult": {"transcript": {"results": [{"alternatives": [{"transcript": "b"}]}]}}
    }
    write("in/op.json", json.dumps({"results": {"gs://b/x.flac": inline, "gs://b/y.flac": inline}}))
    assert read_listing(tmp_path / "in").nbest.ids == ("my call", "x", "y")


def test_a_folder_of_plain_references_is_joined_by_name_too(write, tmp_path):
    for name in ("e\u0301", "b"):
        write(f"ref/{name}.txt", f"one\n{name[0]}\n")
    listing = read_listing(write("hyp", "é x\nb y\n"), "kaldi", references=[tmp_path / "ref"])
    assert list(listing.references) == [("one e",), ("one b",)]


def test_words_stand_in_for_a_text_that_is_missing(read):
    document = {"status": "COMPLETED", "text": None, "words": spans(unit=1000)}
    assert read(json.dumps(document)).nbest.texts == (TEXT,)
