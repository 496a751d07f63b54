"""`repass.train`: a model from sentences, kept in a file like any other."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from repass.api.inputs import strings, warning_once
from repass.data.files import PathLike, check_writable, write_lines
from repass.data.overwriting import refuse_overwriting
from repass.data.ranking import one_line
from repass.errors import RepassError, suggest
from repass.features.apply import build_feature
from repass.features.base import Feature
from repass.passes.component import Component, Resolver
from repass.plugins.find import installed
from repass.plugins.options import MODEL
from repass.plugins.spec import Spec

_PARALLEL = ("source", "align", "ref")  # options that have a line for each of the text's


class Model(os.PathLike[str]):
    """A trained model. It serves as a feature, and wherever a model's path does."""

    def __init__(self, part: Component, path: Path) -> None:
        self._part, self._path = part, path

    def __fspath__(self) -> str:
        return str(self._path)

    def __repr__(self) -> str:
        return f"<{self._part.use} model in {str(self._path)!r}>"

    @cached_property
    def _feature(self) -> Feature:
        return build_feature(self._part.plugin, **{MODEL: self._path})


def feature_of(model: Model) -> Component:
    """The model as a feature, which is loaded once however many lists it scores."""
    return Component.of(model._feature, model._part.use)


@warning_once()
def train(
    kind: str, text: Iterable[str] | PathLike, *, output: PathLike | None = None, **options: Any
) -> Model:
    """Train a model, such as "ngram" or "rnnlm", on a list of sentences or a file of them.

    The options are those of `repass train KIND` and of the feature, as in `order=4`. With no
    `output`, the model's file lasts as long as the model does.
    """
    kinds = [name for name in installed("trainer") if name in installed("feature")]
    if not isinstance(kind, str):
        raise RepassError('name the kind first, as in repass.train("ngram", sentences).')
    if kind not in kinds:
        raise RepassError(f"no feature '{kind}' can be trained. {suggest(kind, kinds)}")
    folder = Path(tempfile.mkdtemp(prefix="repass-"))
    path = folder / f"{kind}.model" if output is None else Path(output).absolute()
    try:
        check_writable(path)
        named = [v for v in (text, *options.values()) if isinstance(v, str | os.PathLike)]
        refuse_overwriting(path, named)
        texts = {"text": text} | {key: options.pop(key) for key in _PARALLEL if key in options}
        files = _as_files(texts, folder)
        files["train"] = files.pop("text")
        part = Resolver().feature(Spec(None, kind, options | files))
        assert part.trainer is not None
        part.trainer.make(output=path)
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, RepassError):  # the user knows nothing of these files
            raise RepassError(str(error).replace(f"{folder}{os.sep}", "")) from error.__cause__
        raise
    model = Model(part, path)
    weakref.finalize(model, shutil.rmtree, folder, ignore_errors=True)
    return model


def _as_files(texts: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    files = {}
    for name, given in texts.items():
        if isinstance(given, str | os.PathLike):
            if not os.path.exists(given):  # noqa: PTH110 - Path's raises for a long name
                cause = f"{name} is one string, and no file has that name."
                raise RepassError(f"{cause} Give a list of sentences, or check the path.")
            files[name] = Path(given)
        else:
            files[name] = folder / name
            write_lines(files[name], (one_line(s).strip() for s in strings(given, name)))
    return files
