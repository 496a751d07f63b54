"""What a user installs: the sdist, the wheel that is built from it, and the demo run from that."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


def run(*command, **settings):
    done = subprocess.run(command, capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_in(folder):
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path.as_posix() for path in files if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the tracked files, as a build writes into its source and reads what is left."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    copy = tmp_path_factory.mktemp("source")
    for name in run("git", "ls-files", cwd=ROOT).splitlines():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    return copy, files_in(copy)


@pytest.fixture(scope="module")
def sdist(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--sdist", "--outdir", folder, source[0])
    (file,) = folder.iterdir()
    return file


@pytest.fixture(scope="module")
def installed(sdist, tmp_path_factory):
    """pip builds a wheel from the sdist, and installs that. Dependencies are this Python's."""
    folder = tmp_path_factory.mktemp("site")
    flags = ["--no-deps", "--no-compile", "--no-cache-dir", "--target", folder]
    run(sys.executable, "-m", "pip", "install", *flags, sdist)
    return folder


def test_the_sdist_is_the_whole_project(source, sdist):
    with tarfile.open(sdist) as archive:
        held = {member.name.partition("/")[2] for member in archive if member.isfile()}
    built = {name for name in held if name.startswith("repass.egg-info/")}
    wanted = {name for name in source[1] if not name.startswith(".")}
    assert held - built == wanted | {"PKG-INFO", "setup.cfg"}


def test_the_wheel_is_the_whole_package_and_no_more(source, installed):
    held = {name for name in files_in(installed) if ".dist-info/" not in name}
    assert held == {name for name in source[1] if name.startswith("repass/")} | {"bin/repass"}
    assert "repass/py.typed" in held


def test_the_demo_runs_outside_the_checkout(installed, tmp_path):
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(installed)}}
    home = run(sys.executable, "-c", "import repass; print(repass.__file__)", **outside)
    assert Path(home.strip()).is_relative_to(installed)

    assert "WER" in run(installed / "bin/repass", "demo", **outside)
    work = tmp_path / "repass-demo"
    assert json.loads((work / "results.json").read_text())["sets"]["test"]["low"] > 0
    assert (work / "report.html").is_file()
