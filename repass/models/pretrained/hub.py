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

from repass.errors import RepassError, missing_extra

_CONFIG, _WEIGHTS, _INDEX = "config.json", "model.safetensors", "model.safetensors.index.json"
# Settings and tokenizers. A repository's code, and its weights in other formats, are not fetched.
_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.spm", "*.codes", "*.tiktoken", "*.jinja"]

_quieting, _quiet_blocks, _unquiet = threading.Lock(), 0, ExitStack()


def resolve(name: str) -> Path:
    """The folder that the model is loaded from: `name` itself, or a snapshot in the hub's cache.

    A snapshot's folder is named by its commit. It is the hub's latest, downloaded if need be, or
    offline the latest that was downloaded. A process keeps to the first one that it finds.
    """
    folder = Path(name)
    if not folder.exists():
        return _snapshot(name)
    if not (folder / _CONFIG).is_file():
        raise RepassError("is not a Hugging Face model: give the folder of its config.json.", name)
    return folder


@cache
def _snapshot(name: str) -> Path:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise missing_extra("transformers", f"the model {name}") from None
    unknown = "is neither a folder nor a model that the Hugging Face hub will give"
    with quiet(), explained(name, unknown):
        folder = Path(hf_hub_download(name, _CONFIG)).parent
    with quiet(), explained(name, "cannot be downloaded"):
        _download(name, folder.name, [*_SMALL_FILES, _WEIGHTS])
        if not (folder / _WEIGHTS).exists() and (folder / _INDEX).exists():
            shards = set(json.loads((folder / _INDEX).read_bytes())["weight_map"].values())
            _download(name, folder.name, [file for file in shards if file.endswith(".safetensors")])
    return folder


def _download(name: str, commit: str, patterns: list[str]) -> None:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    # Offline, a snapshot may lack files that no model needs. Loading names any that it does need.
    with suppress(LocalEntryNotFoundError):
        snapshot_download(name, revision=commit, allow_patterns=patterns, ignore_patterns="*/*")


@contextmanager
def explained(name: str, cause: str) -> Iterator[None]:
    """Turn any error into a `RepassError`: Hugging Face's libraries raise every type."""
    try:
        yield
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise RepassError("needs code of its own, which repass never runs.", name) from None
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
