"""With no `--jobs`, a transformer's batches run side by side, and no digit changes."""

import threading

import pytest

torch = pytest.importorskip("torch")

WORDS = ["I", "like", "the", "cat", "on", "a", "mat", "sat"]


@pytest.mark.parametrize(
    "kind, name", [("causal", "gpt2"), ("causal", "alibi"), ("masked", "bert"), ("seq2seq", "t5")]
)
def test_scores_are_those_of_one_job(tiny, repass, write, monkeypatch, kind, name):
    from repass.models.pretrained.head import Head

    texts = [" ".join(WORDS[(n >> shift) % 8] for shift in (0, 3, 6, 1, 4)) for n in range(150)]
    lists = write("list", "".join(f"0 ||| {text} ||| f= 0 ||| 0\n" for text in texts))
    feature = f"{kind}:{tiny(name)},raw=true,batch_tokens=64"
    command = ["score", lists, "-f", feature, "--source", write("source", "a cat\n"), "-o", "-"]
    seen, score = set(), Head.__call__

    def watched(*arguments):
        seen.add((threading.get_ident(), torch.get_num_threads()))
        return score(*arguments)

    monkeypatch.setattr(Head, "__call__", watched)
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        alone = repass(*command, "--to", "jsonl", "--jobs", "1").out
        assert seen == {(threading.get_ident(), 1)}
        assert repass(*command, "--to", "jsonl").out == alone
    finally:
        torch.set_num_threads(before)
    assert len(seen) > 1 and {threads for _, threads in seen} == {1}
