"""`repass eval`."""

import json
from argparse import Namespace

from repass.data.files import write_lines
from repass.data.ranking import best_texts
from repass.data.reading import read_listing
from repass.errors import RepassError, log, some
from repass.metrics.resolve import make_metric
from repass.report.scores import count_texts


def eval_command(arguments: Namespace) -> None:
    metric = make_metric(arguments.metric, arguments.tokenize)
    listing = read_listing(arguments.file, arguments.format, references=arguments.ref)
    if (references := listing.references) is None:
        raise RepassError("the list holds no references. Give them with --ref.", arguments.file)
    systems = dict.fromkeys(str(row.get("system")) for row in listing.nbest.details or ())
    if len(systems) > 1 and listing.format in ("sgml", "xml"):
        message = "%s holds %s. Only the first is scored; --from '%s,system=NAME' chooses another."
        log.warning(message, arguments.file, some(systems), listing.format)
    counts = count_texts(metric, best_texts(listing.nbest), references)
    score, signature = float(metric.score(counts.sum(axis=0))), metric.signature(references)
    if arguments.json:
        text = json.dumps({"metric": metric.name, "score": score, "signature": signature})
    else:
        text = f"{metric.name.upper()} {score:.2f}  {signature}"
    write_lines("-", [text])
