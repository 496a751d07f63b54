"""Whether a translation has its source's tags, placeholders and URLs."""

import html
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from repass.data.protected import closed_tags, is_word_in_brackets, nests, protected_spans

_ATTRIBUTE = re.compile(r"""([\w:.@-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'<>]*[^\s"'<>/]))""")
_TRANSLATED = {"alt", "title", "label", "placeholder", "aria-label"}  # attributes
_SOUND = re.compile(r"<[^\W\d]{5,}/>")  # a transcriber's <laugh/>, which may be translated
_CHOICE = re.compile(r"\{\s*(\w+)\s*,\s*(?:plural|select|selectordinal)\s*,")  # of ICU
_BRANCH = re.compile(r"[^\s{}]+\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
_NUMBERED = re.compile(r"[$%]\d")  # a placeholder, or an amount
_AMOUNT = re.compile(r"\d ?[$%]|d[oó]ll?[aá]r|долл|USD|美[元金]|ドル|달러|pr?[eo]r?[cz]ent", re.I)


def markup_failures(text: str, source: str) -> list[str]:
    ours, theirs = _spans(text), _spans(source)
    if not (ours or theirs):
        return []
    failed = {
        "tags": _tags_differ(ours.get("tag", []), theirs.get("tag", [])),
        "placeholders": _placeholders_differ(
            text, ours.get("placeholder", []), theirs.get("placeholder", [])
        ),
        "urls": _addresses_differ(text, source, ours, theirs),
    }
    return [name for name in failed if failed[name]]


@lru_cache(1 << 8)
def _spans(text: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for start, end, kind in protected_spans(text):
        found.setdefault(kind, []).append(text[start:end])
    return found


def usual_tags(texts: Sequence[str]) -> list[list[str]]:
    """With no source: the commonest sets of tags among the texts whose tags nest."""
    sets = [own for text in texts if (own := _markup(_spans(text).get("tag", []))) and _nest(own)]
    keys = [tuple(sorted(map(_tag_key, tags))) for tags in sets]
    most = max(map(keys.count, keys), default=0)
    return [tags for tags, key in zip(sets, keys, strict=True) if keys.count(key) == most]


def has_unusual_tags(text: str, usual: Sequence[Sequence[str]]) -> bool:
    """A text with no tags may be right where the others invented theirs, so it is not judged."""
    ours = _spans(text).get("tag", []) if usual else []
    return bool(ours) and all(_tags_differ(ours, theirs) for theirs in usual)


def _tags_differ(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Tags may move, but must nest if the source's do."""
    ours, theirs = _markup(ours, theirs), _markup(theirs, ours)
    unnested = _nest(theirs) and not _nest(ours)
    return unnested or Counter(map(_tag_key, ours)) != Counter(map(_tag_key, theirs))


def _markup(tags: Sequence[str], others: Sequence[str] = ()) -> list[str]:
    """Without those that are words, such as <Enter> and [music]."""
    closed = closed_tags([*tags, *others])
    return [tag for tag in tags if not is_word_in_brackets(tag, closed)]


def _nest(tags: Sequence[str]) -> bool:
    """As in XML, </b> does not close <B>."""
    names = {name for tag in tags for name in re.findall(r"^\W+([\w:.-]+)", tag)}
    return nests(tags, closed_tags(tags)) and len(names) == len(set(map(str.lower, names)))


def _tag_key(tag: str) -> tuple[str, ...]:
    """Spacing, the kind of quotes, the order of attributes and translated ones do not count."""
    if _SOUND.fullmatch(tag):
        return ()
    values = (
        name if name in _TRANSLATED else f"{name}={''.join(value)}"
        for name, *value in _ATTRIBUTE.findall(tag)
    )
    return "".join(_ATTRIBUTE.sub("", tag).split()), *sorted(values)


def _placeholders_differ(text: str, ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Where the source has none, one such as the %i of "50 %ig" is chance, but not {name}."""
    lost = (span for span in theirs if _NUMBERED.fullmatch(span) and span not in text)
    if {"$1", "%1"}.intersection(theirs) and any(lost) and not _AMOUNT.search(text):
        return True
    wanted = _placeholder_keys(theirs)
    if not wanted:
        return any(re.fullmatch(r"\{+\w+\}+", span) for span in ours) and not theirs
    return _placeholder_keys(ours) != wanted


def _placeholder_keys(spans: Sequence[str]) -> set[str]:
    """printf's arguments are numbered, as %s and %d may change places only as %2$d and %1$s."""
    keys, place = set(), 0
    for span in spans:
        if choice := _CHOICE.match(span):  # the branches are translated, and vary by language
            branches = " ".join(_BRANCH.findall(span[choice.end() : -1]))
            inner = _placeholder_keys(_spans(branches).get("placeholder", []))
            keys |= {"".join(choice[0].split()), *inner - {f"{{{choice[1]}}}"}}
        elif span == "{}" or re.fullmatch(r"%[-+#\d.]*[a-zA-Z@]{1,3}", span):
            keys.add(f"%{(place := place + 1)}${span[1:]}")
        elif span[0] != "\\" and not _NUMBERED.fullmatch(span):
            keys.add("".join(span.split()))
    return keys


def _addresses_differ(
    text: str, source: str, ours: dict[str, list[str]], theirs: dict[str, list[str]]
) -> bool:
    """The source's URLs, mail addresses and @names must be there, and no full URL may be new."""
    text, source = html.unescape(text).replace("＠", "@"), html.unescape(source)
    names = [name for name in theirs.get("mention", ()) if name[0] == "@" and name.isascii()]
    wanted = map(html.unescape, [*theirs.get("url", ()), *theirs.get("address", ()), *names])
    full = (html.unescape(url) for url in ours.get("url", ()) if "://" in url)
    return any(
        each not in text if "/" in each else each.lower() not in text.lower() for each in wanted
    ) or any(url.partition("://")[2] not in source for url in full)
