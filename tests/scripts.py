"""Seeded random texts in many scripts, with the marks, spaces and markup of real ones."""

import random

WORDS = {
    "en": "the plant We sold Ohio it's don’t well-run U.S. Dr. three million dollars twenty one "
    "$3 1,250.50 5% iPhone R&D & a",
    "de": "Das kostet Straße ungefähr 1.250,50 € z.B. Öl cafe\u0301 fünf",
    "tr": "İstanbul ışık IŞIK için %50",
    "ru": "Это стоит ёлка около рублей 5\u202f000",
    "el": "Οδός ΟΔΟΣ είναι καλά",
    "ar": "ذهب الولد إلى المَدرسة ٣٠٠ می\u200cخواهم \u200f",
    "hi": "यह किताब क्षेत्र है नहीं १२",
    "ko": "오늘 날씨가 좋다 3시에",
    "zh": "今天 天气 公园 公園 三百万 美元 3 点 图书馆 𠀀 iPhone",
    "ja": "私 は コンピューター を 使って ｶﾞｲﾄﾞ ３００ 円",
    "th": "วันนี้ อากาศ ดี มาก น้ำ ทะเล ตลาด",
    "km": "ខ្ញុំ ស្រលាញ់ អ្នក \u200b",
    "my": "ကျွန်တော် ကျောင်း သွား မယ်",
}
UNSPACED = ("zh", "ja", "th", "km", "my")
SPANS = ["{name}", "%1$s", "{n, plural, one {# a} other {# b}}", "https://example.com/a?b=1"]
SPANS += ["@anna", "&amp;", "<br />", "[捂脸]", "👨‍👩‍👧", "🇩🇪"]
PAIRS = [('<g id="1">', "</g>"), ("<b>", "</b>"), ("(", ")"), ("“", "”"), ("«\u00a0", "\u00a0»")]
MARKS = [",", ".", "?", "!", ":", "…", "。", "，", "।", "\u00a0!", " –"]
SPACES = ["  ", "\u00a0", "\t", "\u3000", "\u2028"]


def random_pieces(rng: random.Random, language: str) -> list[str]:
    """A line's words, each with its marks and the space after it."""
    words, space = WORDS[language].split(" "), "" if language in UNSPACED else " "
    pieces = [rng.choice(SPANS if rng.random() < 0.1 else words) for _ in range(rng.randint(1, 14))]
    if rng.random() < 0.4:
        first, last = sorted(rng.choices(range(len(pieces)), k=2))
        opening, closing = rng.choice(PAIRS)
        pieces[first] = opening + pieces[first]
        pieces[last] += closing
    pieces = [piece + rng.choice(MARKS) * (rng.random() < 0.2) for piece in pieces]
    pieces = [piece + (rng.choice(SPACES) if rng.random() < 0.05 else space) for piece in pieces]
    return pieces if rng.random() < 0.1 else [*pieces[:-1], pieces[-1].rstrip()]


def random_text(rng: random.Random, language: str) -> str:
    return "".join(random_pieces(rng, language))


def random_variants(rng: random.Random, language: str, count: int) -> list[str]:
    """What several systems might make of one line: words are dropped, replaced and moved."""
    pieces, variants = random_pieces(rng, language), []
    for _ in range(count):
        own = [piece for piece in pieces if rng.random() > 0.1]
        own = [random_pieces(rng, language)[0] if rng.random() < 0.15 else p for p in own]
        cut = rng.randint(0, len(own)) * (rng.random() < 0.2)
        variants.append("".join(own[cut:] + own[:cut]))
    return variants
