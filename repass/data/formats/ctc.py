"""A CTC model's output in NumPy's files, a row for each frame, with the model's vocabulary."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from repass.data.files import PathLike, as_path, is_stream, open_bytes, read_lines
from repass.data.formats.shared.documents import records
from repass.data.formats.shared.lattices import file_id
from repass.data.lattice.frames import BLANK, SPACE, Frames, greedy_list
from repass.data.listing import Listing
from repass.errors import RepassError, log

_BESIDE = ("vocab.json", "alphabet.json", "labels.json", "tokens.txt", "vocab.txt", "labels.txt")
_BLANKS = re.compile(r"(?i)|<(pad|blk|blank|ctc_blank|eps)>|\[(pad|blank)\]")
_SILENT = re.compile(r"(?i)<(/?s|unk|sos/eos|bos|eos|mask)>|\[(unk|cls|sep|mask)\]|⁇")
_SPACES = ("|", "<space>")
_DISAMBIGUATION = re.compile(r"#\d+")  # which k2's tokens.txt has beyond the model's outputs


class CtcFrames:
    """A CTC model's frames, as NumPy's `.npy`, or `.npz` by id.

    An array holds logits, log probabilities or probabilities.

    Args:
        vocabulary: The model's symbols; by default, found beside the file.
        blank: The blank's column, if the vocabulary lacks it.
        frame_shift: Seconds in a frame; by default, words get no times.
    """

    def __init__(
        self,
        *,
        vocabulary: Path | None = None,
        blank: int | None = None,
        frame_shift: float | None = None,
    ) -> None:
        self._vocabulary, self._blank, self._shift = vocabulary, blank, frame_shift
        self._tokens: dict[Path, list[str]] = {}  # by vocabulary

    def recognizes(self, lines: Sequence[str]) -> bool:
        return False

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        raise RepassError("this is text. The format 'ctc' reads .npy and .npz files.", path)

    def read_binary(self, path: PathLike) -> Listing:
        arrays, tokens = _arrays(path), self._tokens_for(path)
        frames = []
        for name, array in arrays.items():
            logprobs = _logprobs(array, name, path)
            frames.append(Frames(logprobs, self._symbols(tokens, logprobs, path), self._shift))
        note = "hypotheses: the likeliest symbol of each frame; score: the sum of their logs"
        return Listing(greedy_list([*arrays], frames), notes=[note])

    def _tokens_for(self, path: PathLike) -> list[str]:
        beside = (as_path(path).parent / name for name in _BESIDE if not is_stream(path))
        if not (file := self._vocabulary or next(filter(Path.is_file, beside), None)):
            cause = "a NumPy array is read as a CTC model's output, which needs its vocabulary."
            raise RepassError(f"{cause} Name it, as in --from ctc,vocabulary=vocab.json.", path)
        if file not in self._tokens:
            self._tokens[file] = _read_tokens(file)
            if self._vocabulary is None:
                log.info("CTC symbols are from %s, unless you give vocabulary=FILE.", file)
        return self._tokens[file]

    def _symbols(self, tokens: Sequence[str], logprobs: Any, path: PathLike) -> list[str]:
        width, blank, own = logprobs.shape[1], self._blank, list(tokens)
        while len(own) > width and _DISAMBIGUATION.fullmatch(own[-1]):
            own.pop()
        named, wins = any(map(_BLANKS.fullmatch, own)), logprobs.argmax(axis=1)
        if blank is not None and not -width <= blank < width:
            raise RepassError(f"blank is {blank}, but the array has {width} columns.", path)
        if len(own) == width - 1 and blank is None and not named:
            blank = -1  # as in NeMo
            if np.sum(wins == 0) > max(int(np.sum(wins == width - 1)), len(wins) // 3):
                cause = "the vocabulary has no blank, and the first column seems to be it."
                raise RepassError(f"{cause} Say which is: blank=0, or blank=-1 for the last.", path)
        if blank is not None and len(own) >= width - 1:
            own[blank % width : blank % width + (len(own) == width)] = [BLANK]
        elif named and width - 2 <= len(own) > wins.max(initial=0):
            own += [BLANK] * (width - len(own))  # <s> and </s>, which vocab.json may lack
        if len(own) != width:
            cause = f"the array has {width} columns, but the vocabulary {len(tokens)} symbols."
            raise RepassError(f"{cause} Give the model's own, and a row for each frame.", path)
        if blank is None and not named:
            raise RepassError("no symbol is the blank. Give its column, as in blank=0.", path)
        if any(re.match(r"##\w", token) for token in own):  # WordPiece marks all but a word's start
            own = [t[2:] if t.startswith("##") else t if _is_silent(t) else SPACE + t for t in own]
        return [
            BLANK if _is_silent(t) else SPACE if t in _SPACES else t.replace("▁", SPACE)
            for t in own
        ]


def _is_silent(token: str) -> bool:
    return bool(_BLANKS.fullmatch(token) or _SILENT.fullmatch(token))


def _arrays(path: PathLike) -> dict[str, Any]:
    with open_bytes(path) as stream:
        data = io.BytesIO(stream.read())
    try:
        found = np.load(data, allow_pickle=False)
        arrays = {file_id(path): found} if isinstance(found, np.ndarray) else dict(found)
    except (ValueError, EOFError, BadZipFile, MemoryError) as error:
        cause = "holds pickled objects" if "pickle" in str(error) else "is cut off or damaged"
        advice = "Save arrays of floats with numpy.save."
        raise RepassError(f"this is a NumPy array that {cause}. {advice}", path) from None
    if not arrays:
        raise RepassError("no arrays in this file. Did the step that writes it fail?", path)
    return arrays


def _logprobs(array: Any, name: str, path: PathLike) -> Any:
    array = np.asarray(array)
    array = array[0] if array.ndim == 3 and len(array) == 1 else array
    if array.ndim != 2 or array.dtype.kind != "f" or array.shape[1] < 2:
        cause = f"'{name}' is {array.dtype} of shape {array.shape}."
        raise RepassError(f"{cause} Give floats, a row a frame and a column a symbol.", path)
    array = array.astype(np.float32)
    with np.errstate(all="ignore"):
        if (array >= 0).all() and np.allclose(array.sum(axis=1), 1, atol=0.02):
            array = np.log(array)
        array -= array.max(axis=1, keepdims=True)
        array -= np.log(np.exp(array).sum(axis=1, keepdims=True))
    if np.isnan(array).any():
        raise RepassError(f"'{name}' has NaN or infinite scores. Is the model damaged?", path)
    return np.maximum(array, -1e4)


def _read_tokens(file: Path) -> list[str]:
    """JSON as a list, as ids by token, or as pyctcdecode's alphabet; or a token on each line,
    with its id (k2) or score (SentencePiece) after it or not."""
    lines = read_lines(file)
    if ".json" in file.name:
        given: Any = [node.value for node in records(lines, file)]
        given = given[0] if len(given) == 1 else given
        if isinstance(given, dict) and isinstance(given.get("labels"), list):
            given = given["labels"]
    else:
        while len(lines) > 1 and not lines[-1]:
            lines.pop()
        pairs = [re.fullmatch(r"(.+?)[ \t]+(-?[\d.]+(?:e-?\d+)?)\s*", line) for line in lines]
        given = (
            [pair[1] for pair in pairs if pair] if all(pairs) else [x.strip() or x for x in lines]
        )
        if all(pair and pair[2].isdecimal() for pair in pairs):
            given = {pair[1]: int(pair[2]) for pair in pairs if pair}
    if isinstance(given, dict) and all(type(at) is int for at in given.values()):
        by_id = {at: token for token, at in given.items()}
        given = [by_id.get(at) for at in range(len(given))]
    if not (given and isinstance(given, list) and all(isinstance(token, str) for token in given)):
        raise RepassError("this is no list of tokens, nor tokens with the ids 0, 1, 2, ...", file)
    return given
