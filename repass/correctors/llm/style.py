"""Writing a reply's words in the style of the original."""

import re
from collections.abc import Collection, Iterable
from itertools import compress

from rapidfuzz.distance import Levenshtein

from repass.correctors.llm.reply import Diff, Reply
from repass.correctors.printing import Printer, spellings_in
from repass.correctors.sentences import Edit
from repass.data.form import Case

_ADDED = re.compile(r"(?<=\w)(?:[,.](?= |$)|[，。、](?=\w|$))")


def in_style(reply: Reply, taken: Collection[Diff], case: Case) -> str:
    """The reply itself if it is written much as the original is, and else `edited`."""
    own, new = edited(reply, taken, "mixed"), reply.text.text
    if own == new and case != "upper":
        return own
    if case != "mixed" or not (_ADDED.search(own) or reply.known.first.tail.strip()):
        return edited(reply, taken, case)
    changes = Levenshtein.editops(own, new)
    adds = all(  # only capitals, and commas or stops that follow a word
        new[each.dest_pos] == own[each.src_pos].upper()
        if each.tag == "replace"
        else each.tag == "insert" and _ADDED.match(new, each.dest_pos)
        for each in changes
    )
    return new if adds and len(changes) <= 2 + len(own) // 20 else own


def edited(reply: Reply, taken: Iterable[Diff], case: Case) -> str:
    """The original with these of the reply's words."""
    old, new = reply.known.first, reply.text
    is_cased = not new.text.islower() and (old.text.isupper() or not new.text.isupper())
    shown = [  # whether each of the reply's words has its own case, and not its place's
        is_cased and not (new.opens_sentence(at) and unit.text[1:].islower())
        for at, unit in enumerate(new.units)
    ]
    spellings = spellings_in([old]) | {u.key: u.text for u in compress(new.units, shown)}
    printer, edits, after_marks = Printer(old, case, reply.known.language, spellings), [], set()
    for a, b, c, d in sorted(taken):
        edit = Edit(a, b, tuple(unit.text for unit in new.units[c:d]))
        edits.append(printer.spelt(edit, [at - c for at in range(c, d) if shown[at]]))
        if a == b < len(old.units) and new.gaps[c].strip():
            after_marks.add(a)
    return printer(edits, after_marks)
