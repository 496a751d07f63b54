"""Tiny models of a toy language, and each feature that can step."""

import json
import random
from functools import cache
from itertools import pairwise

import pytest

from repass.plugins.options import make
from tests.search.toy import WORDS

TINY = {"epochs": 1, "embedding": 8, "hidden": 8}


@pytest.fixture(scope="session")
def feature(tmp_path_factory):
    """A feature by its kind, with a model trained by these options."""
    folder, rng = tmp_path_factory.mktemp("models"), random.Random(0)
    lines = [sorted(rng.choices(WORDS[:-1], k=rng.randint(1, 5))) for _ in range(300)]
    lines = [" ".join(words) for words in lines]
    (folder / "text").write_text("".join(f"{line}\n" for line in lines))
    (folder / "source").write_text("".join(f"{line[::-1]}\n" for line in lines))
    (folder / "terms").write_text("cat\nred hat\na red cat hat\n")
    with (folder / "lists.jsonl").open("w") as file:
        for at, (line, other) in enumerate(pairwise(lines)):
            hyps = [{"text": text, "score": 0} for text in (other, "", line)]
            print(json.dumps({"id": at, "ref": line, "prompt": line[:5], "hyps": hyps}), file=file)

    @cache
    def build(kind, **training):
        if kind in ("length", "terms"):
            return make("feature", kind, training if kind == "length" else {"file": folder / kind})
        if kind in ("rnnlm", "nplm", "nnjm"):
            pytest.importorskip("torch")
            training |= TINY | ({"source": folder / "source"} if kind == "nnjm" else {})
        model = folder / f"{kind}-{len([*folder.iterdir()])}.{'arpa' if kind == 'ngram' else 'bin'}"
        text = folder / ("lists.jsonl" if kind == "discriminative" else "text")
        make("trainer", kind, {"text": text, "output": model, **training})
        built = make("feature", kind, {"model": model})
        if kind == "ngram":
            built.path = model
        return built

    return build
