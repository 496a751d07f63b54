"""report.html: the results, and the code that draws them, in one file that loads nothing else."""

import base64
import hashlib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from repass.report.paths import without_paths
from repass.report.segments import embedded

_SCRIPTS = (
    *("dom", "charts", "run", "answers", "scores", "systems", "columns", "features"),
    *("texts", "detail", "segments", "corrections", "recordings", "main"),
)


def render(
    title: str, results: Mapping[str, Any], segments: Mapping[str, str], root: Path | None = None
) -> str:
    """`segments` has each set's texts, already `embedded`. The page sets data only as text.

    Absolute paths in the results are made relative to `root`, or cut to their last name.
    """
    title, results = without_paths([title, _lean(results)], root)
    script = '"use strict";\n' + "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    style = _asset("style.css")
    texts = ",".join(f"[{embedded(name)},{own}]" for name, own in segments.items())
    return Template(_asset("page.html")).substitute(
        script=script,
        script_hash=_hash(script),
        style=style,
        style_hash=_hash(style),
        data=f'{{"title":{embedded(title)},"results":{embedded(results)},"texts":[{texts}]}}',
    )


def _lean(results: Mapping[str, Any]) -> dict[str, Any]:
    """Less what can be large and the page has otherwise: raw weights, and segments' figures."""

    def without_weights(record: Mapping[str, Any]) -> dict[str, Any]:
        systems = {name: without_weights(own) for name, own in record.get("systems", {}).items()}
        return {**record, "weights": None, "systems": systems}

    analysis = results["analysis"]
    sets = {name: figures | {"changes": None} for name, figures in analysis["sets"].items()}
    passes = list(map(without_weights, results["passes"]))
    return {**results, "passes": passes, "analysis": analysis | {"sets": sets}}


def _asset(name: str) -> str:
    return (files("repass.report") / "assets" / name).read_text("utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
