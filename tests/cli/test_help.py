"""A plug-in's docstring explains its options in `--help` and in `repass options`."""

PLUGINS = '''
from dataclasses import dataclass
from typing import Literal

class Base:
    """A base.

    Args:
        limit: From the base.
        mode: Overridden.
    """

class Cut(Base):
    """Cuts lines.

    For developers.

    Args:
        mode: Which end to cut,
            for example: this one.
    """

    def __init__(self, limit: int, mode: Literal["head", "tail"] = "tail", by_word=True, root=""):
        pass

@dataclass
class Bare:
    weight: float = 10.0

def shout(line, times=2):
    return line
'''


def words(outcome):
    return " ".join(outcome.out.split())


def test_options_come_from_the_docstring_and_the_signature(repass, write):
    write("mine.py", PLUGINS)
    assert words(repass("options", "step", "mine.py:Cut")).startswith(
        "mine.py:Cut: Cuts lines. limit From the base. (required) "
        "mode Which end to cut, for example: this one. (head, tail; default: tail) "
        "by_word (default: true) Run a step"
    )
    shown = words(repass("text", "mine.py:Cut", "--help"))
    assert "--limit From the base. (required)" in shown
    assert "--by-word" in shown
    assert "--encoding" in shown


def test_plugins_without_docstrings_show_their_options(repass, write):
    write("mine.py", PLUGINS)
    shown = words(repass("options", "feature", "mine.py:Bare"))
    assert shown.startswith("mine.py:Bare weight (default: 10) Write")
    shown = words(repass("options", "step", "mine.py:shout"))
    assert shown.startswith("mine.py:shout times (default: 2) Run")


def test_a_kind_is_listed_and_a_misspelt_name_is_refused(repass):
    listed = [line.split()[0] for line in repass("options", "combiner").out.splitlines() if line]
    assert {"select", "network", "mbr", "memt"} <= set(listed)
    assert "Did you mean 'bleu'?" in repass("options", "metric", "blue", status=2).err
    assert "invalid choice" in repass("options", "colour", status=2).err


def test_a_precision_that_the_hardware_decides_shows_no_default(repass, write):
    chosen = "class Chosen:\n    precision_by_hardware = True\n\n"
    write("mine.py", chosen + "    def __init__(self, precision='float32'): ...\n")
    shown = words(repass("options", "feature", "mine.py:Chosen"))
    assert shown.startswith("mine.py:Chosen precision Write")
