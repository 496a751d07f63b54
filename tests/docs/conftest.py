import shutil

import pytest

from tests.docs.pages import shell


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def trained_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    shell("repass demo .", folder)
    return folder


@pytest.fixture
def demo(trained_demo, tmp_path):
    """With this, a page's `repass demo demo` finds its work in the cache."""
    shutil.copytree(trained_demo, tmp_path / "demo")
