"""A word-for-word beam search with Moses' command line, ini file and N-best format.

A table line is `source target score score`. The words CRASH, HANG and DROP make it misbehave,
and so does a file `runs-left` beside the table that has counted down to 0. A BilingualNPLM
feature only counts the words that its target vocabulary has.
"""

import subprocess
import sys
import time
from pathlib import Path


def after(flag, offset=1):
    return sys.argv[sys.argv.index(flag) + offset]


sections = {}
for line in Path(after("-f")).read_text().splitlines():
    if (line := line.partition("#")[0].strip()).startswith("["):
        section = sections.setdefault(line[1:-1], [])
    elif line:
        section.append(line)
weights = {"WordPenalty0": [-1.0], "TM0": [0.2, 0.2]}
for label, *values in map(str.split, sections.get("weight", [])):
    weights[label[:-1]] = list(map(float, values))
sparse = {}
for name in sections.get("weight-file", []):
    sparse = {k: float(v) for k, v in map(str.split, Path(name).read_text().splitlines())}
if "-show-weights" in sys.argv:
    print("UnknownWordPenalty0 UNTUNEABLE\nWI=")
    for label in ("WordPenalty0", "TM0"):
        print(f"{label}=", *(f"{value:.6f}" for value in weights[label]))
    sys.exit()

features = {
    kind: dict(word.split("=", 1) for word in words)
    for kind, *words in map(str.split, sections["feature"])
}
path, joint = features["PhraseDictionaryMemory"]["path"], features.get("BilingualNPLM")
known = Path(joint["target_vocab"]).read_text().split() if joint else []
table = {}
for source, target, *scores in map(str.split, Path(path).read_text().splitlines()):
    table.setdefault(source, []).append((target, *map(float, scores)))
given = Path(after("-input-file")).read_text()
with Path(path).with_name("runs").open("a") as runs:
    print(repr(given), file=runs)
if (left := Path(path).with_name("runs-left")).exists():
    if left.read_text() == "0":
        sys.exit("the power failed")
    left.write_text(str(int(left.read_text()) - 1))


def total(row):
    words, first, second = row
    dense = weights["TM0"][0] * first + weights["TM0"][1] * second
    if joint:
        dense += weights[joint["name"]][0] * sum(word in known for word in words)
    return (
        dense
        - weights["WordPenalty0"][0] * len(words)
        + sum(sparse.get(f"WI_{word}", 0) for word in words)
    )


with Path(after("-n-best-list")).open("w") as out:
    for number, line in enumerate(given.split("\n")[:-1]):
        print(f"Translating line {number}", file=sys.stderr, flush=True)
        if "CRASH" in line or set(line) & set("|<>[]"):
            sys.exit("Exception: cannot translate that")
        if "HANG" in line:
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
            Path(path).with_name("child").write_text(str(child.pid))
            time.sleep(60)
        beam = [] if "DROP" in line else [((), 0.0, 0.0)]
        for word in line.split(" "):
            choices = table.get(word, [(word, 0.0, 0.0)])
            grown = [((*w, t), a + x, b + y) for w, a, b in beam for t, x, y in choices]
            beam = sorted(grown, key=total, reverse=True)[: int(after("-n-best-list", 2))]
        for row in beam:
            words, first, second = row
            scores = f"WordPenalty0= {-len(words)} TM0= {first} {second}"
            if joint:
                scores += f" {joint['name']}= {sum(word in known for word in words)}"
            if "-sparse" in sys.argv:
                scores += "".join(f" WI_{w}= {words.count(w)}" for w in dict.fromkeys(words))
            links = " ".join(f"{at}-{at}" for at in range(len(words)))
            print(number, " ".join(words), scores, total(row), links, sep=" ||| ", file=out)
