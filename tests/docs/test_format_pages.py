import pytest

from tests.docs.pages import blocks_in

pytestmark = pytest.mark.slow


def test_the_format_examples(repass, write):
    segment, weights = blocks_in("json", "formats.md")
    chosen = repass("rerank", write("list", segment), "--weights", write("w", weights))
    assert chosen.out == "a cap\n"
