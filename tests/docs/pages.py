"""The manual's examples are run as they are printed.

A block whose first line is a comment such as `# mine.py` is saved as that file. Any other block of
shell or Python is run, and a block of text holds lines that the shell before it must have printed.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S)


def blocks_in(language, page):
    return [block for its, block in blocks(page) if its == language]


def shell(script, folder="."):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return done


def follow(page):
    """Do as a page says. Gives its Python's names, and each shell block's outcome."""
    names, outcomes = {}, []
    for language, block in blocks(page):
        if file := re.match(r"# (\S+\.(?:py|toml))\n", block):
            Path(file[1]).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, names)
        elif language == "sh":
            outcomes.append(shell(block))
        else:
            assert language == "text", f"{page} has a block that is neither saved nor run"
            printed = [line.split() for line in outcomes[-1].stdout.splitlines()]
            for line in block.splitlines():
                assert line.split() in printed, outcomes[-1].stdout
    return names, outcomes


def results(work):
    return json.loads(Path(work, "results.json").read_text())
