import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from repass.report.markup import cell, html_table, latex_table, markdown_table, text_table
from repass.report.table import results_table

PIECES = [*"|_*`\\<>&[]()!#~$:%^{}\"'-+. \t\n\x1b\u202ea1中", "<b>", "&amp;", "**", "http://a.b"]
NAMES = st.lists(st.sampled_from(PIECES), max_size=8).map(lambda own: "".join(own).strip())


@given(NAMES)
@pytest.mark.parametrize("table", [markdown_table, html_table])
def test_a_name_is_rendered_as_its_text(table, name):
    page = "\n".join(table([["system", "score"], [name, "1"]]))
    if table is markdown_table:
        page = MarkdownIt().enable(["table", "strikethrough"]).render(page)
    shown, score = re.findall(r"<td[^>]*>(.*?)</td>", page)
    assert "<" not in shown
    assert (unescape(shown), score) == (cell(name), "1")


def test_columns_line_up_in_a_terminal():
    rows = [["name", "n"], ["中文", "10"], ["e\u0301", "2"], ["\x1b\n", "3"], ["\u202e", "4"]]
    expected = ["name     n", "中文    10", "e\u0301        2", r"\x1b\n   3", r"\u202e   4"]
    assert text_table(rows) == expected


def test_latex():
    lines = latex_table([["a", "95%"], [r"[x]_1 & \y~<b>--", "-0.50 ± 1"]], ["one\nline"])
    assert lines[0] == r"% one\nline"
    assert lines[3].split() == ["a", "&", r"95\%", r"\\"]
    assert lines[5] == (
        r"{[}x{]}\_1 \& \textbackslash{}y\textasciitilde{}\textless{}b\textgreater{}-{}-"
        r" & $-$0.50 $\pm$ 1 \\"
    )


def test_a_runs_table_shows_names_as_text():
    scores = {"metric": "wer", "signature": "s\x1b[2J", "baseline": "a\nb", "tuned_on": False}
    scores |= dict.fromkeys(["first_pass", "final", "oracle", "gain", "low", "high", "p_value"], 1)
    scores |= {"passes": [1], "resampled": "9 speakers"}
    text = results_table({"sets": {"test": scores}, "passes": [{"use": "x", "method": "[b]\r"}]})
    assert all(part in text for part in (r"s\x1b[2J", r"is a\nb;", r"[b]\r", "test, 9 speakers"))
