"""Any program as a decoder."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from repass.data.files import write_lines
from repass.data.filters import top
from repass.data.form import unescape
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.decoders.program import Run, running
from repass.errors import RepassError
from repass.features.base import Needs
from repass.plugins.find import find
from repass.plugins.options import require
from repass.plugins.programs import as_arguments, find_program

_PLACEHOLDER = re.compile(r"\{(input|output|nbest|weights)\}")


class Command:
    """Runs any program that reads a segment a line and writes a list.

    Args:
        run: The program and its arguments, with any of {input}, {output}, {nbest} and {weights}.
        nbest: The most hypotheses for a segment.
        format: The output's format. By default it is detected.
        audio: Give the program an id and an audio path on each line.
        piece: Segments for each run of the program. By default, all.
        whole_list: Always give the program the whole set, as one document.
        timeout: Seconds for one run. By default there is no limit.
    """

    def __init__(
        self,
        run: str | list[str],
        *,
        nbest: int = 100,
        format: str | None = None,
        audio: bool = False,
        piece: int | None = None,
        whole_list: bool = False,
        timeout: float | None = None,
        root: Path = Path(),
    ) -> None:
        words = as_arguments(run)
        require(bool(words), "run is empty. Give a program and its arguments.")
        require(nbest >= 1, "nbest must be at least 1.")
        require(timeout is None or timeout > 0, "timeout must be above 0 seconds.")
        require(piece is None or piece >= 1, "piece must be at least 1.")
        if format:
            find("format", format)
        self._name, *self._arguments = words
        self._program = find_program(self._name, root, "Check its path and that it may run.")
        self._uses = {name for word in self._arguments for name in _PLACEHOLDER.findall(word)}
        self._nbest, self._format, self._timeout, self._root = nbest, format, timeout, root
        self.audio, self.weighted = audio, "weights" in self._uses
        self.piece, self.needs = piece, Needs(whole_list=whole_list)

    def files(self) -> list[Path]:
        return [self._program]

    def decode(self, inputs: Mapping[str, str], weights: Mapping[str, float]) -> NBest:
        if self.audio:
            lines = [f"{key} {Path(path).absolute()}" for key, path in inputs.items()]
        else:  # whatever some reader might take for a line end becomes a space
            lines = [" ".join(text.splitlines()) for text in inputs.values()]
        with running(f"the decoder '{self._name}'", lines) as run:
            self.export(weights, run.folder / "decoder")
            values = {"input": run.input, "output": run.output, "nbest": self._nbest}
            values["weights"] = run.folder / "decoder.weights"
            arguments = [_PLACEHOLDER.sub(lambda m: str(values[m[1]]), w) for w in self._arguments]
            ids, to_file = list(inputs), "output" in self._uses
            with run.keeping(lambda: self._finished(run, ids, to_file)):
                run.execute(
                    [self._program, *arguments],
                    self._root,
                    self._timeout,
                    pipe_in="input" not in self._uses,
                    pipe_out=not to_file,
                )
            listing = self._read(run, ids)
            return self._tidied(run.in_order(listing, self._keys(listing, ids), ids))

    def _finished(self, run: Run, ids: Collection[str], to_file: bool) -> NBest:
        listing = self._read(run, ids)
        if listing.format == "text" and not to_file:
            raise RepassError("plain lines on standard output may be an error message.")
        return self._tidied(run.first_segments(listing, self._keys(listing, ids)))

    def _tidied(self, nbest: NBest) -> NBest:
        nbest = top(nbest, self._nbest)
        return (
            replace(nbest, texts=list(map(unescape, nbest.texts))) if nbest.form.escaped else nbest
        )

    def _read(self, run: Run, ids: Collection[str]) -> Listing:
        """Only ids that it was given can be ids; any other first word is just a word."""
        listing = run.read(self._format)
        if self._format is not None or listing.format not in ("text", "kaldi"):
            return listing
        first_words = [text.partition(" ")[0] for text in listing.nbest.texts]
        keys = listing.nbest.ids if listing.format == "kaldi" else first_words
        format = "kaldi" if self.audio and set(keys) <= set(ids) else "text"
        return listing if format == listing.format else run.read(format)

    def _keys(self, listing: Listing, ids: Collection[str]) -> list[str]:
        """What the program calls the segments: the ids of their recordings, or else numbers."""
        named = self.audio and listing.format not in ("text", "moses")
        if named and (listing.keyed or set(listing.nbest.ids) == set(ids)):
            return list(ids)
        return [str(at) for at in range(len(ids))]

    def export(self, weights: Mapping[str, float], stem: Path) -> None:
        write_lines(f"{stem}.weights", [f"{name} {value!r}" for name, value in weights.items()])
