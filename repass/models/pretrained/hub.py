"""From a pretrained model's name to the folder of its files. Neither torch nor transformers is
imported, so a run can key its cache on the folder without loading the model."""

import json
import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from pickle import UnpicklingError

from repass.errors import RepassError, missing_extra

_CONFIG, HPARAMS = "config.json", "hparams.yaml"  # a COMET model has the second
SAFETENSORS, CHECKPOINT = "model.safetensors", "pytorch_model.bin"  # each may come in shards
# Settings and tokenizers. A repository's code, and its weights in other formats, are not fetched.
_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.spm", "*.codes", "*.tiktoken", "*.jinja"]
# What COMET and sentence-transformers keep apart.
_PARTS = [HPARAMS, "checkpoints/model.ckpt", "?_Pooling/*.json", "?_Dense/*"]

_quieting, _quiet_blocks, _unquiet = threading.Lock(), 0, ExitStack()


def at_revision(name: str, revision: str | None) -> str:
    """The name that stands for a branch, tag or commit of a hub's model. A folder has only one."""
    return f"{name}@{revision}" if revision and not Path(name).exists() else name


def has_weights(folder: Path, file: str) -> bool:
    return (folder / file).exists() or _index(folder, file).exists()


def _index(folder: Path, file: str) -> Path:
    return folder / f"{file}.index.json"


def resolve(name: str, *, weights: bool = True) -> Path:
    """The folder that the model is loaded from: `name` itself, or a snapshot in the hub's cache.

    A snapshot's folder is named by its commit. Unless `name` ends in @REVISION, it is the hub's
    latest, or offline the latest that was downloaded. A process keeps to the first that it finds.
    """
    folder = Path(name)
    if not folder.exists():
        return _snapshot(name, weights)
    if not any((folder / file).is_file() for file in (_CONFIG, HPARAMS)):
        advice = f"give the folder of its {_CONFIG}, or for COMET of its {HPARAMS}."
        raise RepassError(f"is not a Hugging Face model: {advice}", name)
    return folder


@cache
def _snapshot(name: str, weights: bool) -> Path:
    try:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError
    except ImportError:
        raise missing_extra("transformers", f"the model {name}") from None
    unknown = "is neither a folder nor a model that the Hugging Face hub will give"
    repository, _, revision = name.partition("@")
    with quiet(), explained(name, unknown):
        try:
            folder = Path(hf_hub_download(repository, _CONFIG, revision=revision or None)).parent
        except EntryNotFoundError:
            folder = Path(hf_hub_download(repository, HPARAMS, revision=revision or None)).parent
    with quiet(), explained(name, "cannot be downloaded"):
        if not weights:
            _download(repository, folder.name, _SMALL_FILES)
            return folder
        _download(repository, folder.name, [*_SMALL_FILES, SAFETENSORS])
        _download(repository, folder.name, _PARTS, ignored=None)
        kind = SAFETENSORS if has_weights(folder, SAFETENSORS) else CHECKPOINT
        if not (folder / kind).exists():
            files, index = {kind}, _index(folder, kind)
            if index.exists():
                files = set(json.loads(index.read_bytes())["weight_map"].values())
            _download(repository, folder.name, [f for f in files if f.endswith(Path(kind).suffix)])
    return folder


def _download(name: str, commit: str, patterns: list[str], ignored: str | None = "*/*") -> None:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError, OfflineModeIsEnabled

    # Offline, a snapshot may lack files that no model needs. Loading names any that it does need.
    with suppress(LocalEntryNotFoundError, OfflineModeIsEnabled):  # the second is hub 1's
        snapshot_download(name, revision=commit, allow_patterns=patterns, ignore_patterns=ignored)


@contextmanager
def explained(name: str, cause: str) -> Iterator[None]:
    """Turn any error into a `RepassError`: Hugging Face's libraries raise every type."""
    try:
        yield
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise RepassError("needs code of its own, which repass never runs.", name) from None
        if isinstance(error, UnpicklingError):  # PyTorch's own advice is to trust the file
            cause = "its checkpoint is damaged or holds more than weights, and so might run code."
            raise RepassError(f"{cause} Use a `revision` that has safetensors.", name) from None
        detail = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise RepassError(f"{cause}. ({detail})", name) from None


@contextmanager
def quiet() -> Iterator[None]:
    """Silence the libraries' logs and progress bars, until no thread is in such a block."""
    global _quiet_blocks
    utils = import_module("huggingface_hub.utils")
    with _quieting:
        _quiet_blocks += 1
        if _quiet_blocks == 1:
            for library in ("transformers", "huggingface_hub"):
                logger = logging.getLogger(library)
                _unquiet.callback(logger.setLevel, logger.level)
                logger.setLevel(logging.CRITICAL)
            if not utils.are_progress_bars_disabled():
                utils.disable_progress_bars()
                _unquiet.callback(utils.enable_progress_bars)
            transformers = sys.modules.get("transformers")
            if transformers and transformers.logging.is_progress_bar_enabled():
                transformers.logging.disable_progress_bar()
                _unquiet.callback(transformers.logging.enable_progress_bar)
    try:
        yield
    finally:
        with _quieting:
            _quiet_blocks -= 1
            if not _quiet_blocks:
                _unquiet.close()
