import json
import re
from pathlib import Path

import pytest

from tests.docs.pages import DOCS, blocks_in

pytestmark = pytest.mark.slow

CALL = json.dumps({"segments": [{"start": 3, "end": 5, "text": " We sold the plant."}]})
XLIFF = (
    '<xliff version="1.2"><file><body><trans-unit id="1">'
    "<source>a cat</source><target>{}</target></trans-unit></body></file></xliff>"
)


@pytest.fixture
def follow(repass, write):
    """Run a page's commands on these files, and give what they printed."""

    def follow(page, files):
        for name, text in files.items():
            write(name, text)
        commands = re.findall(r"(?m)^    repass (.*)", (DOCS / page).read_text(encoding="utf-8"))
        return [repass(*command.split()).out for command in commands]

    return follow


def test_the_format_examples(repass, write):
    segment, weights = blocks_in("json", "formats.md")
    chosen = repass("rerank", write("list", segment), "--weights", write("w", weights))
    assert chosen.out == "a cap\n"


def test_the_commands_of_formats(follow):
    files = {
        "beams.csv": "utt,output,score\nu1,a cat,1.5\n",
        "call.json": CALL,
        "call.rttm": "SPEAKER call 1 3 1 <NA> <NA> Ann\nSPEAKER call 1 4 1 <NA> <NA> Bob\n",
        "hyp.txt": "a cat\n",
        "a.txt": "a dog\n",
        "b.txt": "a cat\n",
    }
    plain, as_costs, _, scored = follow("formats.md", files)
    assert "negated" in as_costs
    assert "negated" not in plain
    assert "<v Bob>" in Path("call.vtt").read_text()
    assert "nrefs:2" in scored


def test_the_commands_of_subtitles(follow):
    files = {"call.json": CALL, "calls/one.json": CALL, "translated.txt": "eine Katze\n"}
    files |= {"deepl.xlf": XLIFF.format("eine Kappe"), "messages.pot": 'msgid "a"\nmsgstr ""\n'}
    follow("subtitles.md", files | dict.fromkeys(["google.xlf", "llm.xlf"], XLIFF.format("Katze")))
    for name in ("call.srt", "subtitles/one.vtt", "call.txt"):
        assert "We sold the plant." in Path(name).read_text()
    assert Path("out/output/test.xlf").read_text() == XLIFF.format("Katze")
    assert 'msgstr "eine Katze"' in Path("de.po").read_text()


def test_the_command_of_languages(follow):
    follow("languages.md", {"a.txt": "ein Hut\n", "b.txt": "ein Hund\n", "c.txt": "ein Hund\n"})
    assert Path("out/output/test.txt").read_text() == "ein Hund\n"
