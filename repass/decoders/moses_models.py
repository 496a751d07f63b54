"""Our models inside Moses' search, each written as one of Moses' own features reads it.

Moses skips the softmax, so its scores are those of `normalize=false`. `nplm` then equals ours. For
`nnjm` and `osm`, Moses scores no end marker, and handles an unlinked word within its own phrase.
It also merges hypotheses that `osm`, or `nnjm` in a hierarchical search, would score differently,
so their values are exact only for the first choice.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from repass.data.files import write_lines
from repass.data.form import unescape
from repass.data.tokens import number_words
from repass.errors import RepassError
from repass.features.oov import report_oov
from repass.models.linked.operations import FIELD, WORD
from repass.models.linked.osm import IDENTICAL, OperationModel
from repass.models.modelfile import opening
from repass.models.ngram.vocabulary import Vocabulary
from repass.models.ngram.write_arpa import write_arpa

Escape = Callable[[str], str]  # spells a word as Moses' tables do

_OPERATIONS = {
    "generate": "_TRANS_{1}_TO_{0}",
    "continue": "_CONT_CEPT_",
    "source-only": "_INS_{0}",
    "target-only": "_DEL_{0}",
    "gap": "_INS_GAP_",
    "back": "_JMP_BCK_{0}",
    "forward": "_JMP_FWD_",
    IDENTICAL: "_TRANS_SLF_",
}


@dataclass(frozen=True)
class Written:
    """A model as Moses has it: its line of [feature], and the words that it knows."""

    line: str
    target: Sequence[str]
    source: Sequence[str] = ()


@dataclass(frozen=True)
class SearchModel:
    kind: str  # nnjm, nplm or osm
    path: Path

    @property
    def label(self) -> str:
        return self.kind.upper()

    @property
    def width(self) -> int:
        return 5 if self.kind == "osm" else 1

    def check(self) -> None:
        """Refuse a model that Moses would score wrongly. Only the file's header is needed."""
        with opening(self.path, self.kind) as stored:
            if self.kind == "osm":
                return
            header = stored.header
            faults = {
                "self_normalization=0.1": not header.get("self_normalization"),
                # As Moses calls it, NPLM skips a second layer by an uninitialised variable.
                "layers=1": len(header["shape"]["hidden"]) != 1,
            }
            if self.kind == "nnjm":
                fixed = {"direction": "source-to-target", "context": "left", "affiliation": "right"}
                faults |= {f"{k}={v}": header["layout"][k] != v for k, v in fixed.items()}
        if needed := ", ".join(option for option, is_wrong in faults.items() if is_wrong):
            cause = f"Moses cannot search with this model. Train it with {needed}."
            raise RepassError(cause, self.path)

    def write(self, stem: Path, escape: Escape) -> Written:
        """Its files' names begin with `stem`. The line has no folder that Moses cannot read."""
        path = Path(f"{stem.absolute()}.{self.kind}")
        named = path.name if re.search(r"[\s#,]", str(path)) else str(path)
        write = {"nnjm": _write_nnjm, "nplm": _write_nplm, "osm": _write_osm}[self.kind]
        written = write(self.path, path, escape)
        return replace(written, line=written.line.format(name=self.label, path=named))

    def report_oov(self, written: Written, sources: Sequence[str], outputs: Sequence[str]) -> None:
        """Moses converts no text for a model, so one of another case or tokenisation is useless."""
        sides = {"source": (written.source, sources), "target": (written.target, outputs)}
        for side, (words, texts) in sides.items():
            if known := set(map(unescape, words)):
                tokens = number_words(texts)
                unknown = [unescape(word) not in known for word in tokens.words]
                count = sum(unknown[number] for number in tokens.ids.tolist())
                report_oov(f"{self.path.name}, {side}", count, len(tokens.ids), len(known))


def _write_nnjm(model: Path, path: Path, escape: Escape) -> Written:
    from repass.models.neural.nplm_file import MARKERS, write_nplm  # these load torch
    from repass.models.nnjm.model import JointModel

    loaded = JointModel.load(model)
    write_nplm(path, loaded.network, loaded.target.unknown_share, scores_end=False)
    for side, own in (("source", loaded.source), ("target", loaded.target)):
        write_lines(f"{path}.{side}", _distinct([*MARKERS, *map(escape, own.words)]))
    line = "BilingualNPLM name={name} path={path} source_vocab={path}.source"
    line += " target_vocab={path}.target"
    line += f" order={loaded.layout.order} source_window={loaded.layout.window // 2}"
    return Written(line, loaded.target.words, loaded.source.words)


def _write_nplm(model: Path, path: Path, escape: Escape) -> Written:
    from repass.models.neural.nplm_file import MARKERS, write_nplm  # these load torch
    from repass.models.nplm import NplmModel

    loaded = NplmModel(model)
    own = loaded.vocabulary
    words = _distinct([*MARKERS, *map(escape, own.words)])
    write_nplm(path, loaded.network, own.unknown_share, scores_end=True, words=words)
    return Written(f"NeuralLM name={{name}} path={{path}} factor=0 order={loaded.order}", own.words)


def _write_osm(model: Path, path: Path, escape: Escape) -> Written:
    def spelt(operation: str) -> str:
        name, *fields = operation.split(FIELD)
        cepts = ["^_^".join(map(escape, field.split(WORD))) for field in fields]
        return _OPERATIONS.get(name, name).format(*cepts)

    loaded = OperationModel.load(model)
    vocabulary = Vocabulary.of(_distinct(map(spelt, loaded.ngram.words)))
    write_arpa(path, replace(loaded.ngram, vocabulary=vocabulary))
    line = "OpSequenceModel name={name} path={path} num-features=5 input-factor=0 output-factor=0"
    aligner = loaded.aligner
    return Written(line, aligner.target.vocabulary.words, aligner.source.vocabulary.words)


def _distinct(words: Iterable[str]) -> list[str]:
    """Of words that are spelt alike, the first counts. No word of Moses' has a bar in it."""
    seen: dict[str, None] = {}
    for word in words:
        seen[f"{word}|{len(seen)}" if word in seen else word] = None
    return list(seen)
