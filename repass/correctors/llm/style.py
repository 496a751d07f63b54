"""Writing a reply's words in the style of the original."""

import re
from collections.abc import Collection, Iterable
from itertools import compress

from rapidfuzz.distance import Levenshtein

from repass.correctors.llm.reply import Diff, Known, Reply
from repass.correctors.printing import Printer, spellings_in
from repass.correctors.sentences import Edit, Unit
from repass.data.form import Case

_ADDED = re.compile(r"(?<=\w)(?:[,.](?= |$)|[，。、](?=\w|$))")
_ORDINARY = 10.5  # the cost in nats below which a word of over three letters is no acronym


def in_style(reply: Reply, taken: Collection[Diff], case: Case) -> str:
    """The reply itself if it only adds a few capitals, commas or stops inside, and else `edited`.

    A segment may be part of a sentence, so its start and end stay as they are.
    """
    own, new = edited(reply, taken, "mixed"), reply.text.text
    if own == new and case != "upper":
        return own
    if case != "mixed" or not (_ADDED.search(own) or reply.known.first.tail.strip()):
        return edited(reply, taken, case)
    changes = Levenshtein.editops(own, new)
    adds = (new[:1], new[-1:]) == (own[:1], own[-1:]) and all(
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
        is_cased
        and not (new.opens_sentence(at) and unit.text[1:].islower())
        and not _is_stressed(unit, reply.known)
        for at, unit in enumerate(new.units)
    ]
    spellings = spellings_in([old]) | {u.key: u.text for u in compress(new.units, shown)}
    printer, edits, after_marks = Printer(old, case, reply.known.language, spellings), [], set()
    for a, b, c, d in sorted(taken):
        edit = Edit(a, b, tuple(unit.text for unit in new.units[c:d]))
        edits.append(printer.spelt(edit, [at - c for at in range(c, d) if shown[at]]))
        if a == b < len(old.units) and _leads_on(reply, c, d):
            after_marks.add(a)
    return printer(edits, after_marks)


def _leads_on(reply: Reply, start: int, end: int) -> bool:
    """Whether these inserted words belong with the next word, as "and" does after a comma."""
    before, after = (reply.text.gaps[at].strip() for at in (start, end))
    return bool(before) or (not after and reply.known.is_function_word(reply.text.units[end - 1]))


def _is_stressed(unit: Unit, known: Known) -> bool:
    """A model may write the word that it changed in capitals."""
    return len(unit.text) > 3 and unit.text.isupper() and known.word_cost(unit) < _ORDINARY
