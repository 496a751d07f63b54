"""No method breaks a tag of real localisation strings, however the systems damage theirs."""

import random
import re
from xml.etree.ElementTree import fromstring

import pytest

import repass as api
from repass.data.files import read_lines

TAG = re.compile(r"(</?\w+[^<>]*>)")


def perturbed(line, rng, damage):
    """With some words dropped, doubled or swapped; and by that chance, one tag damaged."""
    parts = TAG.split(line)
    for at in range(0, len(parts), 2):
        words = re.findall(r"&\w+;|[\u3000-\uffef]{1,2}|[^\s&\u3000-\uffef]+ ?|\s", parts[at])
        words = [w for word in words for w in [word] * rng.choices([0, 1, 2], [1, 18, 1])[0]]
        if len(words) > 2 and rng.random() < 0.3:
            words[-2:] = words[:-3:-1]
        parts[at] = "".join(words)
    if len(parts) > 5 and rng.random() < 0.3 and parts[3] == parts[1].replace("<", "</"):
        parts = [parts[0], *parts[4:], *parts[1:4]]  # a whole element moves, as it may
        return "".join(parts)
    if rng.random() < damage:
        at = rng.randrange(1, len(parts), 2)
        tag = parts[at]
        parts[at] = rng.choice(["", tag * 2, tag.upper(), tag.replace("<", "< "), tag[:-1]])
    return "".join(parts)


def is_intact(text, reference):
    try:
        fromstring(f"<a>{re.sub('&[#a-zA-Z0-9]*;?', '', text)}</a>")
    except SyntaxError:
        return False
    return sorted(TAG.findall(text)) == sorted(TAG.findall(reference))


def broken_outputs(folder, method, sourced, lines):
    pairs = zip(*(read_lines(folder / f"{n}.txt.gz") for n in ("source", "ref.A")), strict=True)
    source, references = zip(*[pair for pair in pairs if TAG.search(pair[1])][:lines], strict=True)
    rng = random.Random(1)
    systems = {
        name: [perturbed(line, rng, damage) for line in references]
        for name, damage in zip("abcde", [0, 0.2, 0.2, 0.3, 0.5], strict=True)
    }
    assert not all(map(is_intact, systems["e"], references))
    output = api.combine_systems(systems, method=method, source=source if sourced else None)
    return [text for text, own in zip(output, references, strict=True) if not is_intact(text, own)]


@pytest.mark.parametrize("method", ["select", "network", "memt"])
@pytest.mark.parametrize(("pair", "sourced"), [("enfr", False), ("enja", True), ("enzh", False)])
def test_no_tag_is_broken(data, pair, sourced, method):
    assert broken_outputs(data / "xml-localisation" / pair, method, sourced, 60) == []
