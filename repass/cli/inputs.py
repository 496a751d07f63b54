"""What `--encoding`, `--language`, `--from`, `--ref` and `--source` do, for every single step."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from repass.data.files import with_encoding
from repass.data.listing import Listing

NO_REFERENCES = "the list holds no references. Give them with --ref."


def locator(arguments: Namespace) -> Callable[..., Path]:
    """Makes an input's name into a path that carries `--encoding`."""
    return partial(with_encoding, encoding=arguments.encoding)


def list_input(arguments: Namespace) -> dict[str, Any]:
    """The arguments of `read_listing`, `open_shards` and `read_shards`."""
    locate, source = locator(arguments), getattr(arguments, "source", None)
    return {
        "path": locate(arguments.file),
        "format": arguments.format,
        "references": [locate(file) for file in getattr(arguments, "ref", ())],
        "source": source and locate(source),
        "locate": locate,
    }


def in_language(listing: Listing, language: str | None) -> Listing:
    return replace(listing, nbest=listing.nbest.with_language(language)) if language else listing
