"""Any program as a feature: a line in for each hypothesis, a line of numbers out."""

import json
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from repass.data.arrays import Floats
from repass.data.files import split_lines
from repass.data.formats.shared.numbers import Scale
from repass.data.nbest import NBest
from repass.data.ranking import one_line
from repass.errors import RepassError
from repass.features.base import Needs
from repass.features.numbers import parse_columns
from repass.plugins.environment import expanded
from repass.plugins.programs import as_arguments, find_program


class Command:
    """Scores that a program prints, a line for each line that it reads.

    It runs once for a list, with no shell. With `input="text"` it reads each distinct text, with no
    id that it could take for a word. docs/features.md states the protocol.

    Args:
        run: The program and its arguments.
        input: Send plain texts, or a JSON object for each hypothesis.
        scores: What the numbers are.
    """

    def __init__(
        self,
        run: str | list[str],
        *,
        input: Literal["text", "json"] = "text",
        scores: Scale = "log",
        root: Path = Path(),
    ) -> None:
        self._arguments = as_arguments(run)
        program = self._arguments[0] if self._arguments else ""
        find_program(program, root, "Check its path and that it may run.")
        self._root = root
        self._scale = scores
        self.needs = Needs(text_only=input == "text", whole_list=True)

    def score(self, nbest: NBest) -> Mapping[str, Floats]:
        lines = _text_lines(nbest) if self.needs.text_only else _json_lines(nbest)
        name = f"the output of `{shlex.join(self._arguments)}`"
        try:
            done = subprocess.run(
                expanded(self._arguments),
                input="".join(f"{line}\n" for line in lines).encode(),
                stdout=subprocess.PIPE,
                cwd=self._root,
                check=False,
            )
        except OSError as error:
            raise RepassError(f"the program could not start: {error.strerror}.", name) from None
        if done.returncode:
            raise RepassError(f"the program failed with exit status {done.returncode}.", name)
        answers = split_lines(done.stdout.decode(errors="replace"))
        if len(answers) != len(lines):
            raise RepassError(
                f"{len(answers)} lines came back for {len(lines)} sent. Answer every line, "
                "blank ones too, and print anything else to standard error.",
                name,
            )
        return parse_columns(answers, name, "command", self._scale)


def _text_lines(nbest: NBest) -> list[str]:
    """Whatever some reader might take for a line end becomes a space."""
    return [" ".join(one_line(text).splitlines()) for text in nbest.texts]


def _json_lines(nbest: NBest) -> list[str]:
    lines = []
    for segment, text in zip(nbest.segment_of.tolist(), nbest.texts, strict=True):
        record = {**(nbest.context[segment] if nbest.context else {}), "id": nbest.ids[segment]}
        if nbest.source is not None:
            record["source"] = nbest.source[segment]
        lines.append(json.dumps(record | {"text": text}))
    return lines
