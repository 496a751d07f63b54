"""The kernels' cache, on a small package of its own."""

import errno
import importlib
import logging
import os
import pickle
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest
from numba.core.event import install_recorder

from repass.compiled import cache

MAIN = """
import numpy as np
from repass.compiled import kernel
from made import helper

@kernel
def scaled(values):
    result = np.empty(len(values))
    for at in range(len(values)):
        result[at] = helper.times(values[at]) + helper.ADDED[0]
    return result
"""
HELPER = """
import numpy as np
from repass.compiled import lean_kernel

FACTOR, ADDED = 2, np.array([1])

@lean_kernel
def times(value):
    return value * FACTOR
"""
PROGRAM = """
import logging, sys, numpy, made.main
logging.basicConfig(level="INFO")
assert "numba" not in sys.modules
print(made.main.scaled(numpy.arange(3.0)))
"""
RESULT = "[1. 3. 5.]\n"


@pytest.fixture
def package(write, tmp_path, monkeypatch):
    write("site/made/main.py", MAIN), write("site/made/helper.py", HELPER)
    (tmp_path / "home").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), os.pathsep)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "site/made"


@pytest.fixture
def call(package, monkeypatch, caplog):
    """Import the package afresh and call its kernel: the result, and whether it was compiled."""

    def call(values=(0.0, 1.0, 2.0)):
        for name in ("made", "made.main", "made.helper"):
            sys.modules.pop(name, None)
        monkeypatch.setattr(cache, "said", set())
        caplog.clear()
        with caplog.at_level(logging.INFO, "repass"), install_recorder("numba:compile") as compiled:
            result = importlib.import_module("made.main").scaled(np.array(values))
        return result.tolist(), bool(compiled.buffer)

    return call


def start():
    """In a process for which permissions hold, as they do not for root."""
    command = [sys.executable, "-c", PROGRAM]
    if os.geteuid() == 0 and shutil.which("setpriv"):
        command = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all", *command]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def kept(folder):
    return sorted(folder.rglob("*.kernel*"))


def test_each_signature_is_compiled_once(call, package):
    before = numba.config.CACHE_DIR
    assert call() == ([1, 3, 5], True)
    assert call([4]) == ([9], True)
    assert (call(), call([4])) == (([1, 3, 5], False), ([9], False))
    assert len(kept(package)) == 1
    assert before == numba.config.CACHE_DIR  # the user's own kernels are cached where they were
    scaled = sys.modules["made.main"].scaled
    assert pickle.loads(pickle.dumps(scaled)) is scaled


def test_an_upgrade_of_anything_compiled_in_replaces_the_file(call, package, monkeypatch):
    call()
    helper = package / "helper.py"
    for old, new, result in [
        ("= 2", "= 3", [1, 4, 7]),
        ("[1]", "[2]", [2, 5, 8]),
        ("value * ", "value + ", [5, 6, 7]),
    ]:
        helper.write_text(helper.read_text().replace(old, new))
        assert call() == (result, True)
    helper.write_text("# Only a remark.\n" + helper.read_text())
    assert call() == ([5, 6, 7], False)
    monkeypatch.setattr("numba.__version__", "99.0")
    assert call() == ([5, 6, 7], True)
    assert len(kept(package)) == 1


def test_a_damaged_file_is_replaced(call, package):
    call()
    (file,) = kept(package)
    sound = file.read_bytes()
    for damaged in (b"", sound[:-9], sound[:2000] + bytes([sound[2000] ^ 1]) + sound[2001:]):
        file.write_bytes(damaged)
        assert call() == ([1, 3, 5], True)
    assert call() == ([1, 3, 5], False)


def test_the_folder_that_the_user_names_is_the_only_one(call, package, tmp_path, monkeypatch):
    call()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "named"))
    assert (call()[1], call()[1]) == (True, False)
    assert len(kept(tmp_path / "named")) == 1


@pytest.mark.parametrize("full", ["numba", "zipfile"])
def test_a_full_disk_only_costs_time(call, package, monkeypatch, caplog, full):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.replace" if full == "numba" else "zipfile.ZipFile.write", refuse)
        assert call() == ([1, 3, 5], True)
    assert "cannot be kept: [Errno 28]" in caplog.text
    assert not kept(package)


def test_processes_compile_at_once_and_leave_no_temporary_file(package, tmp_path, monkeypatch):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    outputs, errors = zip(*[process.communicate() for process in [start(), start()]], strict=True)
    assert outputs == (RESULT, RESULT)
    assert "Compiling" in "".join(errors) and "WARNING" not in "".join(errors)
    assert start().communicate() == (RESULT, "")
    assert len(kept(package)) == 1 and not list(temporary.iterdir())


def test_read_only_folders(package, tmp_path):
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("root can write anywhere")
    home = tmp_path / "home"
    package.chmod(0o555), home.chmod(0o555)
    out, err = start().communicate()
    assert out == RESULT
    assert f"Permission denied: '{home}/.cache" in err
    assert "Set NUMBA_CACHE_DIR" in err
    home.chmod(0o755)
    assert "cannot be kept" not in start().communicate()[1]
    for folder in (home, *home.rglob("*/")):
        folder.chmod(0o555)
    assert start().communicate() == (RESULT, "")  # a warm cache need not be writable
    assert (len(kept(package)), len(kept(home))) == (0, 1)
    package.chmod(0o755)


SUMS = """
import numpy as np, torch
from repass.models.neural.softmax import pick
from repass.models.pretrained.tree_attention import Path
torch.manual_seed(1)
path, every = Path(90), np.arange(90)
path.inputs(every)
print(path.attend(*torch.randn(3, 1, 2, 90, 8), 1.0).numpy().tobytes().hex())
print(pick(torch.randn(90, 500), torch.randn(500), every, every).numpy().tobytes().hex())
"""


@pytest.mark.slow
def test_regrouped_sums_round_alike_when_compiled_and_when_loaded(tmp_path, monkeypatch):
    pytest.importorskip("transformers")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    compiled, loaded = (subprocess.check_output([sys.executable, "-c", SUMS]) for _ in range(2))
    assert kept(tmp_path)
    assert compiled == loaded
