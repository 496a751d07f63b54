"""Every public name, parameter, flag, key and option is in surface.txt, and stays there."""

from pathlib import Path

from tests.release.surface import current

PINNED = set(Path(__file__).with_name("surface.txt").read_text(encoding="utf-8").splitlines())


def test_nothing_public_is_gone_or_changed():
    assert sorted(PINNED - set(current())) == [], "users' programs rely on these"
