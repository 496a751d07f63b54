"""What each feature and pass of the recipe `zhen` adds, like Table 6 of the I²R paper.

python -m benchmarks.three_passes --work DIR

Each row is a part of the recipe, tuned anew. A copy of the recipe's work folder has the models and
columns already.
"""

import argparse
import tomllib
from pathlib import Path
from typing import Any

from benchmarks.harness import REPASS, data, run
from repass.data.files import read_lines, write_lines
from repass.metrics.resolve import make_metric
from repass.metrics.significance import paired_bootstrap
from repass.pipeline.loading import as_toml
from repass.report.scores import count_texts

RECIPE = Path(__file__).parents[1] / "recipes" / "zhen.toml"
SYSTEM = "pbchar"  # the best on dev, once rescored
GROUPS = {
    "forward and backward RNNLMs": 2,
    "OSM": 3,
    "aligner": 4,
    "consensus": 5,
}

Table = dict[str, Any]


def rows(recipe: Table) -> dict[str, tuple[Table, list[Table]]]:
    """Each row's sets and passes. All have the recipe's recasing and detokenising."""
    *choosing, numbers, dictionary, recase, detokenize, _ = recipe["passes"]
    alone = {
        name: {
            "nbest": table["systems"].replace(".*.", f".{SYSTEM}.").replace("nbest*", "nbest.xz"),
            "source": table["source"][SYSTEM],
            "ref": table["ref"],
        }
        for name, table in recipe["sets"].items()
    }
    own = next(each for each in choosing if each.get("only") == SYSTEM) | {"only": None}
    found: dict[str, tuple[Table, list[Table]]] = {f"{SYSTEM}, first pass": (alone, [])}
    for name, count in GROUPS.items():
        found[f"+ {name}"] = alone, [own | {"features": own["features"][:count]}]
    found["+ combination"] = recipe["sets"], choosing
    found["+ numbers and dictionary"] = recipe["sets"], [*choosing, numbers, dictionary]
    found = {name: (sets, [*steps, recase, detokenize]) for name, (sets, steps) in found.items()}
    return found | {"+ pretrained LM": (recipe["sets"], recipe["passes"])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True)
    work, folder = parser.parse_args().work, data("zhen-smt")
    recipe = tomllib.loads(RECIPE.read_text().replace("{data}", str(folder)))
    metric = make_metric(recipe["metric"][0])
    references = [[line] for line in read_lines(folder / "test/test.raw.en.gz")]
    top, above = {"metric": recipe["metric"][0], "features": recipe["features"]}, None
    for name, (sets, passes) in rows(recipe).items():
        passes = [{key: value for key, value in each.items() if value} for each in passes]
        write_lines(work / "part.toml", [as_toml(top | {"sets": sets, "passes": passes})])
        run(*REPASS, "run", work / "part.toml", "--work", work)
        counts = count_texts(metric, read_lines(work / "output/test.txt"), references)
        line = f"{name}: test BLEU {metric.score(counts.sum(axis=0)):.2f}"
        if above is not None:
            step = paired_bootstrap(metric, above, counts)
            line += f", {step.gain:+.2f} ({step.low:+.2f} to {step.high:+.2f})"
        above = counts
        print(line, flush=True)


if __name__ == "__main__":
    main()
