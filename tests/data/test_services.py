"""Cloud recognisers' files that are not one finished transcript."""

import json

import pytest

from repass.data.reading import read_listing
from repass.errors import RepassError


def google(text, **more):
    return {"alternatives": [{"transcript": text}], **more}


@pytest.fixture
def folder(tmp_path):
    def folder(**documents):
        for name, document in documents.items():
            (tmp_path / f"{name}.json").write_text(json.dumps(document))
        return read_listing(tmp_path).nbest

    return folder


GOOD = {"results": [google("good day")]}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"name": "7", "done": True, "error": {"code": 3, "message": "bad audio"}}, "bad audio"),
        ({"name": "7", "metadata": {"progressPercent": 10}}, "not done"),
        ({"name": "7", "done": False}, "not done"),
        ({"done": True, "response": {"results": {"gs://a": {"error": {"code": 5}}}}}, "an error"),
        ({"done": True, "response": {"results": {"gs://a": {"uri": "gs://b"}}}}, "Cloud Storage"),
        ({"results": [google("go", stability=0.1)]}, "interim"),
    ],
)
def test_googles_failures_are_not_silence(folder, document, message):
    with pytest.raises(RepassError, match=rf"b\.json.*{message}"):
        folder(a=GOOD, b=document)


@pytest.mark.parametrize(
    "silent", [{}, {"metadata": {"totalBilledDuration": "1s"}}, {"name": "7", "done": True}]
)
def test_silence_may_come_first(folder, silent):
    assert folder(a=silent, b=GOOD).texts == ("", "good day")


def test_only_a_streams_final_results_count(read):
    results = [google("go"), google("good", isFinal=True), google("d"), google("day", isFinal=True)]
    stream = "\n".join(json.dumps({"results": [result]}) for result in results)
    assert read(stream).nbest.texts == ("good", "day")
    assert read(stream, "google,by=recording").nbest.texts == ("good day",)


def test_a_batch_has_a_recording_for_each_file(read):
    files = {f"gs://{n}": {"inlineResult": {"transcript": {"results": [google(n)]}}} for n in "ab"}
    assert read(json.dumps({"response": {"results": files}})).nbest.texts == ("a", "b")


def test_words_that_are_repeated_for_their_speakers_are_timed_once(read):
    words = [{"startTime": f"{n}s", "endTime": f"{n + 1}s", "speakerTag": 1} for n in range(2)]
    results = [{"alternatives": [{"transcript": "a", "words": words[:n]}]} for n in (1, 2)]
    nbest = read(json.dumps({"results": results}), "google,by=recording").nbest
    assert nbest.details[0]["starts"] == [0, 1]


def aws(status="COMPLETED"):
    def item(content, start=None):
        times = {} if start is None else {"start_time": str(start), "end_time": str(start + 1)}
        return {"alternatives": [{"content": content, "confidence": "0.5"}], **times}

    channels = [
        {"channel_label": "ch_0", "items": [item("good", 0), item("day", 2), item(".")]},
        {"channel_label": "ch_1", "items": [item("hi", 1)]},
    ]
    results = {"transcripts": [{"transcript": "good hi day."}]}
    results["channel_labels"] = {"channels": channels}
    return json.dumps({"jobName": "j", "status": status, "results": results})


@pytest.mark.parametrize("format", [None, "aws,by=recording"])
def test_aws_channels_stay_apart(read, format):
    stm = "call ch_1 b 1.0 2.0 hey\ncall ch_0 a 0.0 3.0 good day\n"
    listing = read(aws(), format, refs=[stm], name="call.json")
    assert listing.nbest.texts == ("good day.", "hi")
    assert [own["starts"] for own in listing.nbest.details] == [[0, 2], [1]]
    assert list(listing.references) == [("good day",), ("hey",)]


def test_an_aws_job_that_failed_is_refused(read):
    with pytest.raises(RepassError, match="status is 'FAILED'"):
        read(aws("FAILED"))


def test_azures_report_is_no_recording_but_its_failures_count(folder):
    batch = {
        "source": "https://x/a.wav?sig=1",
        "recognizedPhrases": [{"nBest": [{"lexical": "a"}]}],
    }
    report = {"successfulTranscriptionsCount": 1, "failedTranscriptionsCount": 0}
    nbest = folder(a=batch, report=report)
    assert (nbest.texts, nbest.context[0]["source_url"]) == (("a",), "https://x/a.wav")
    with pytest.raises(RepassError, match="2 of the job's recordings"):
        folder(report=report | {"failedTranscriptionsCount": 2})


def test_whispers_split_and_untimed_words_keep_the_times(read):
    words = [
        {"word": " x", "start": 0, "end": 1},
        {"word": "-ray", "start": 1, "end": 2},
        {"word": " 3"},
        {"word": " now", "start": 4, "end": 5},
    ]
    document = {"segments": [{"text": " x-ray 3 now", "words": words}]}
    (details,) = read(json.dumps(document)).nbest.details
    assert (details["starts"], details["durations"]) == ([0, 2, 4], [2, 2, 1])
