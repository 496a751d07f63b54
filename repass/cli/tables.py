"""`repass tables extract` and `repass tables combine`."""

import json
from argparse import Namespace
from dataclasses import asdict
from typing import Any

from repass.cli.inputs import locator
from repass.cli.outputs import check_suffix
from repass.errors import log
from repass.models.tables.combine import Combination, combine_tables


def tables_command(arguments: Namespace) -> None:
    check_suffix(arguments.output, "tables")
    locate = locator(arguments)
    given: dict[str, Any] = {name: getattr(arguments, name) for name in ("max_length", "output")}
    for name in ("source", "target", "aligner", "pairs"):
        if hasattr(arguments, name):
            given[name] = (path := getattr(arguments, name)) and locate(path)
    for name in ("tables", "align", "lex_f2e", "lex_e2f"):
        if hasattr(arguments, name):
            given[name] = tuple(map(locate, getattr(arguments, name)))
    if arguments.action == "extract":
        from repass.models.tables.extract import extract_pairs  # loads numba

        extract_pairs(**given, hierarchical=arguments.hierarchical)
        return
    result = combine_tables(
        given.pop("tables"),
        **given,
        mode=arguments.mode,
        weights=tuple(arguments.weights),
        renormalize=arguments.renormalize,
    )
    report = json.dumps(asdict(result)) if arguments.json else _report(result)
    if str(arguments.output) in ("-", "/dev/stdout"):  # which holds the table
        log.info("%s", report)
    else:
        print(report)


def _report(result: Combination) -> str:
    lines = []
    for name, feature in result.features.items():
        line = f"{name:9} weights {' '.join(f'{weight:<8.4g}' for weight in feature.weights)}"
        if result.dev_pairs:
            line += f" dev cross-entropy {feature.cross_entropy:.4f}"
            line += f" (uniform {feature.uniform_cross_entropy:.4f})"
        lines.append(line.rstrip())
    if result.dev_pairs:
        found = f"{result.dev_pairs_found} of {result.dev_pairs} distinct dev pairs"
        lines.append(f"In bits a pair, on the {found} that are in a table.")
    return "\n".join(lines)
