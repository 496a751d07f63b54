"""Write docs/commands.md and docs/options.md from the code: `python -m scripts.reference`."""

from argparse import ArgumentParser
from pathlib import Path

from scripts.reference import commands, options

DOCS = Path(__file__).parents[2] / "docs"

parser = ArgumentParser(prog="python -m scripts.reference", description=__doc__)
parser.add_argument(
    "--undescribed", action="store_true", help="write nothing, and list what has no description"
)
if parser.parse_args().undescribed:
    print(*commands.undescribed(), *options.undescribed(), sep="\n")
else:
    for name, module in (("commands.md", commands), ("options.md", options)):
        (DOCS / name).write_text(text := module.page(), encoding="utf-8", newline="\n")
        print(f"docs/{name}: {len(text.split())} words")
