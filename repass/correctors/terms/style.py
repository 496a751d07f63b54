"""Writing a term as the transcript would."""

import re

from repass.correctors.terms.line import JOINED
from repass.correctors.terms.matches import Match
from repass.data.form import Form

_RARE = 13.5  # the cost from which a word is hardly anything but the term
_EDGES = re.compile(r"(\W*)(.*?)([^\w+#&]*)", re.DOTALL)


def styled(match: Match, form: Form) -> str:
    """What takes the place of the match's words. The marks around them stay."""
    line, language = match.line, match.line.lexicon.language
    heard, (start, end) = line.written(match.start, match.end), place(match)
    opening, text, closing = _EDGES.fullmatch(match.entry.text).groups()  # type: ignore[union-attr]
    if form.case in ("lower", "upper") and form.punctuation != "attached":
        text, closing = re.sub(r"[,.](?= )", "", text), closing.strip(".,!?")
    if line.text[:start].endswith(opening):
        opening = ""
    if match.ending or line.text[end:].startswith(closing):
        closing = ""
    elif line.text[end : end + 1] in (".", "!", "?"):
        closing = closing.rstrip(".!?")
    if form.case == "lower":
        text = language.lower(text)
    elif form.case == "upper":
        text = language.upper(text)
    elif form.case and not match.terms.shows_case:
        text = _cased_like(text, heard, match)
    elif heard[0].isupper() and line.opens_sentence(match.start) and text.split()[0].islower():
        text = language.capitalize(text)
    ending = heard[len(heard) - match.ending :]
    return opening + text[: len(text) - match.cut] + ending + closing


def place(match: Match) -> tuple[int, int]:
    """Among the line's characters. Inside a sentence, the last stop of "R.E." goes with it."""
    line = match.line
    start, end = line.places[match.start][0], line.places[match.end - 1][1]
    is_initials = re.fullmatch(r"(\w\.)+\w", line.text[start:end])
    goes_on = re.match(r"\.(,| [a-z])", line.text[end : end + 3])
    return start, end + bool(is_initials and goes_on and not match.entry.text.endswith("."))


def _cased_like(text: str, heard: str, match: Match) -> str:
    """For a list that is all in one case. A word that stays keeps its own."""
    lexicon = match.line.lexicon
    language, found = lexicon.language, [word[0] for word in lexicon.find_words(heard)]
    kept = {lexicon.word_key(word): word for word in found}
    inner = found[match.line.opens_sentence(match.start) :]
    is_name = any(word[0].isupper() for word in inner)
    for word in reversed(list(lexicon.find_words(text))):
        new = language.lower(word[0])
        if heard.isupper() and len(new) < 6:
            new = language.upper(new)
        elif (is_name and lexicon.word_cost(new) > 6) or (not word.start() and heard[0].isupper()):
            new = re.sub(r"(^(?:mc|[od]')?)(.)", lambda m: m[1].title() + language.upper(m[2]), new)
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
    inner = range(match.start + line.opens_sentence(match.start), match.end)
    is_name = len(entry.key) > 1 and any(line.written(at, at + 1).istitle() for at in inner)
    is_rare = max(map(line.lexicon.word_cost, entry.key)) >= _RARE
    return is_name or is_rare or re.search(r"[a-z][A-Z]", entry.text) is not None
