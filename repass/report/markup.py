"""Rows of cells as a table in text, Markdown, LaTeX or HTML. A cell always shows as its text.

The first row is the heading. The first column goes to the left, and the others to the right.
"""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence

from repass.errors import printable

Rows = Sequence[Sequence[str]]

# An underscore within a word is no emphasis. A colon, dot or @ can start a link or an emoji.
_MARKDOWN = re.compile(r"[][\\`*<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|[\w+-]+:)|(?<=www)\.")
_LATEX = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
    # At the start of a row, these would be read as options of the `\\` before them.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}


def cell(text: str) -> str:
    """On one line, and with nothing that a terminal would act on."""
    return printable(text).replace("\n", r"\n").replace("\t", r"\t")


def width(text: str) -> int:
    """In a terminal's columns: two for a Chinese character, and none for a combining accent."""
    return sum(
        0 if unicodedata.category(each) in ("Mn", "Me", "Cf") or "\u1160" <= each <= "\u11ff"
        else 1 + (unicodedata.east_asian_width(each) in "WF")
        for each in text
    )  # fmt: skip


def text_table(rows: Rows, notes: Sequence[str] = ()) -> list[str]:
    lines = ["  ".join(row).rstrip() for row in _padded(rows, cell)]
    return [*lines, "", *map(cell, notes)] if notes else lines


def markdown_table(rows: Rows, notes: Sequence[str] = ()) -> list[str]:
    heading, *body = _padded(rows, _markdown)
    rule = ["-" * max(width(text) - 1, 2) + ":" for text in heading]
    rule[0] = rule[0][::-1]
    lines = [f"| {' | '.join(row)} |" for row in (heading, rule, *body)]
    return [*lines, "", *(f"- {_markdown(note)}" for note in notes)] if notes else lines


def latex_table(rows: Rows, notes: Sequence[str] = ()) -> list[str]:
    """It needs no package. The notes are comments, for the caption."""
    heading, *body = (" & ".join(row) + r" \\" for row in _padded(rows, _latex))
    return [
        *(f"% {cell(note)}" for note in notes),
        rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
        *(r"\hline", heading, r"\hline", *body, r"\hline"),
        r"\end{tabular}",
    ]


def html_table(rows: Rows, notes: Sequence[str] = ()) -> list[str]:
    """The classes keep a notebook from taking dollars for mathematics."""

    def line(row: Sequence[str], tag: str) -> str:
        starts = [f'{tag} style="text-align:left"', *[tag] * (len(row) - 1)]
        cells = (f"<{s}>{html.escape(cell(t))}</{tag}>" for s, t in zip(starts, row, strict=True))
        return f"<tr>{''.join(cells)}</tr>"

    return [
        '<div class="tex2jax_ignore mathjax_ignore"><table>',
        f"<thead>{line(rows[0], 'th')}</thead>",
        *("<tbody>", *(line(row, "td") for row in rows[1:]), "</tbody></table>"),
        *(f"<small>{html.escape(cell(note))}</small><br>" for note in notes),
        "</div>",
    ]


def _padded(rows: Rows, escape: Callable[[str], str]) -> list[list[str]]:
    escaped = [[escape(text) for text in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*escaped, strict=True)]
    padded = []
    for first, *rest in escaped:
        gap, *gaps = (" " * (w - width(t)) for w, t in zip(widths, [first, *rest], strict=True))
        padded.append([first + gap, *(g + text for g, text in zip(gaps, rest, strict=True))])
    return padded


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", cell(text))


def _latex(text: str) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in cell(text))
    escaped = re.sub(r"(?<!\S)-(?=\d+\.\d)", "$-$", escaped)
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)  # two in a row would make a dash or a quote
