"""Writing a term as the transcript would."""

import re

from repass.correctors.printing import Printer
from repass.correctors.sentences import Edit
from repass.correctors.terms.line import JOINED
from repass.correctors.terms.matches import Match
from repass.data.form import Form

_RARE = 13.5  # the cost from which a word is hardly anything but the term
_COMMON = 6.0  # the cost up to which a word of a name, such as "of", has no capital
_ACRONYM = 5  # letters, at the most


def as_edit(match: Match, form: Form, printer: Printer) -> Edit:
    """The term in place of the match's words, with their ending."""
    text, heard = match.entry.text, match.line.written(match.start, match.end)
    if form.case in ("lower", "upper") and form.punctuation != "attached":
        text = re.sub(r"[,.](?= )", "", text).rstrip(".,!?")
    elif form.case == "mixed" and _is_in_capitals(match):
        text = printer.language.upper(text)
    elif form.case == "mixed" and not match.terms.shows_case:
        text = _cased_like(text, heard, match, printer)
    if match.ending:
        text = text[: [*match.line.lexicon.find_words(text)][-1].end()]
        text = text[: len(text) - match.cut] + heard[-match.ending :]
    return Edit(match.start, match.end, (text,))


def _is_in_capitals(match: Match) -> bool:
    """As a speaker's label or a shout is, but not a lone acronym."""
    sentence, start, end = match.line.sentence, match.start, match.end
    if not match.line.written(start, end).isupper():
        return False
    beside = (*sentence.units[:start][-1:], *sentence.units[end:][:1])
    shouts = bool(beside) and all(unit.text.isupper() and len(unit.text) > 1 for unit in beside)
    return shouts or sentence.gaps[end].startswith(":")


def _cased_like(text: str, heard: str, match: Match, printer: Printer) -> str:
    """For a list that is all in one case. A word that stays keeps its own."""
    lexicon, is_name = match.line.lexicon, printer.has_name(match.start, match.end)
    kept = {unit.key: unit.text for unit in printer.sentence.units[match.start : match.end]}
    for word in reversed(list(lexicon.find_words(text))):
        new = lexicon.language.lower(word[0])
        if heard.isupper() and len(new) <= _ACRONYM:
            new = lexicon.language.upper(new)
        elif (is_name and lexicon.word_cost(new) > _COMMON) or (
            not word.start() and heard[0].isupper()
        ):
            new = printer.as_name(new)
        text = text[: word.start()] + kept.get(lexicon.word_key(word[0]), new) + text[word.end() :]
    return text


def wants_restyling(match: Match, form: Form) -> bool:
    """Whether words that are the term but for their case or hyphens surely mean it, as "will" and
    "apple" do not."""
    line, entry = match.line, match.entry
    if form.case in ("lower", "upper") or not match.terms.shows_case or entry.text.islower():
        return False
    if any(gap != JOINED for gap in line.gaps[match.start + 1 : match.end]):
        return False
    inner = range(match.start + line.follows_stop(match.start), match.end)
    is_name = len(entry.key) > 1 and any(line.written(at, at + 1).istitle() for at in inner)
    is_rare = max(map(line.lexicon.word_cost, entry.key)) >= _RARE
    return is_name or is_rare or re.search(r"[a-z][A-Z]", entry.text) is not None
