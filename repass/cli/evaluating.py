"""`repass eval`."""

import json
from argparse import Namespace

from repass.cli.inputs import in_language, locator
from repass.data.files import write_lines
from repass.errors import log, printable
from repass.metrics.human import Human
from repass.metrics.resolve import make_metrics
from repass.report.eval_inputs import groups_by, name_files, outputs_of, read_systems
from repass.report.forms import warn_of_unlike_forms
from repass.report.score_table import compare_systems
from repass.report.scores import score_texts


def eval_command(arguments: Namespace) -> None:
    locate = locator(arguments)
    metrics = make_metrics(arguments.metric, arguments.tokenize, arguments.language, locate)
    for group in arguments.grouped_references:
        log.info("Reading %s as references. A system's file goes before --ref.", ", ".join(group))
    files = name_files(arguments.files)
    listings = read_systems(files, arguments.format, arguments.ref, arguments.source, locate)
    listings = {name: in_language(each, arguments.language) for name, each in listings.items()}
    outputs = outputs_of(listings, files)
    spoken = metrics[0].for_speech
    if arguments.terms and spoken:
        from repass.report.check_counts import with_listed_terms  # slow to import

        outputs, metrics = with_listed_terms(outputs, metrics, locate(arguments.terms))
    asked = (arguments.to, arguments.by, arguments.baseline, arguments.samples)
    brief = all(flag is None for flag in asked) and not isinstance(metrics[0], Human)
    if len(outputs) == len(metrics) == 1 and brief:
        (metric,), (output,) = metrics, outputs.values()
        warn_of_unlike_forms("The text", metric, *output[:3])
        score, signature = score_texts(metric, *output), metric.signature(output.references)
        if arguments.json:
            text = json.dumps({"metric": metric.name, "score": score, "signature": signature})
        else:
            text = printable(f"{metric.name.upper()} {score:.2f}  {signature}")
    else:
        groups = groups_by(arguments.by, [listing.nbest for listing in listings.values()], locate)
        baseline = arguments.baseline
        if baseline not in outputs:
            baseline = next((name for name, file in files.items() if file == baseline), baseline)
        table = compare_systems(
            outputs, metrics, groups, baseline, arguments.samples, arguments.seed
        )
        text = table.to("json" if arguments.json else arguments.to or "text")
    if (arguments.source or arguments.terms) and not spoken:
        from repass.report.check_counts import checks_table, count_checks  # slow to import

        counts = count_checks(outputs, arguments.terms and locate(arguments.terms))
        if arguments.json or arguments.to == "json":
            text = json.dumps(json.loads(text) | {"checks": counts})
        else:
            log.info("%s\n", checks_table(counts))
    write_lines("-", [text])
