"""Score LibriSpeech's 30-best lists with SmolLM2-135M, beside padded batches and the fastest peers.

Every side uses one thread of the CPU, and scores each distinct text once. A peer runs at each of
its settings, and the row has the fastest whose error is within the limit. llama.cpp is looked for
as `llama-python`: a Python that has llama-cpp-python, beside the model's `.gguf` files.
"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.harness import (
    REPASS,
    Cost,
    Peers,
    Row,
    Run,
    Target,
    agreed,
    compare,
    data,
    run,
    timed,
)
from repass.data.arrays import Floats, take_groups
from repass.data.filters import top
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.reading import read_listing, write_listing
from repass.features.causal import Causal
from repass.features.pretrained import hypotheses
from repass.models.hardware import best_precision
from repass.models.pretrained.batches import by_length, pad
from repass.models.pretrained.hub import resolve
from repass.models.pretrained.loading import Pretrained

MODEL = "HuggingFaceTB/SmolLM2-135M"
SEGMENTS, FEW, DEPTH = 57, 8, 30  # even samples of the lists; the peers get the smaller
LIMIT = 0.2  # nats: the mean error within a list

_PADDED = """
import json, sys
from benchmarks.transformer_scoring import MODEL, padded_batches
from repass.models.pretrained.loading import load
texts = json.load(open(sys.argv[1]))
print(padded_batches(load(MODEL, "causal", None, None), texts).tolist())
"""
_LLAMA = """
import json, sys, time
import llama_cpp as lc, numpy as np
rows, TOKENS, TEXTS = json.load(open(sys.argv[2])), 512, 64
lc.llama_backend_init()
model = lc.llama_model_load_from_file(sys.argv[1].encode(), lc.llama_model_default_params())
own = lc.llama_context_default_params()
own.n_ctx = own.n_batch = own.n_ubatch = TOKENS
own.n_seq_max, own.kv_unified, own.n_threads, own.n_threads_batch = TEXTS, True, 1, 1
context, batch = lc.llama_init_from_model(model, own), lc.llama_batch_init(TOKENS, 0, 1)
words, scores = lc.llama_vocab_n_tokens(lc.llama_model_get_vocab(model)), []
cpu, wall = time.process_time(), time.perf_counter()
while len(scores) < len(rows):
    taken, at = [], 0
    for row in rows[len(scores) : len(scores) + TEXTS]:
        if at + len(row) - 1 > TOKENS:
            break
        for place, token in enumerate(row[:-1]):
            batch.token[at], batch.pos[at], batch.logits[at] = token, place, True
            batch.n_seq_id[at], batch.seq_id[at][0] = 1, len(taken)
            at += 1
        taken.append(row[1:])
    batch.n_tokens = at
    lc.llama_memory_clear(lc.llama_get_memory(context), False)
    assert lc.llama_decode(context, batch) == 0
    logits = iter(np.ctypeslib.as_array(lc.llama_get_logits(context), (at, words)))
    for row in taken:
        pairs = zip(row, logits)
        scores.append(sum(-float(np.log(np.exp(x - x[token]).sum())) for token, x in pairs))
print(json.dumps([scores, time.process_time() - cpu, time.perf_counter() - wall]))
"""


def sample(segments: int) -> NBest:
    nbest = top(read_listing(data("asr-librispeech/tune.other.jsonl.gz")).nbest, DEPTH)
    return nbest.take(take_groups(nbest.offsets, np.arange(segments) * len(nbest) // segments)[0])


def token_rows(model: Pretrained, texts: Sequence[str]) -> list[list[int]]:
    tokenizer, end = model.tokenizer, model.tokenizer.eos_token_id
    start = end if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    return [[start, *ids, end] for ids in tokenizer(texts, add_special_tokens=False).input_ids]


@torch.inference_mode()
def padded_batches(model: Pretrained, texts: Sequence[str]) -> Floats:
    """The usual way: every token of every text goes through the network and the softmax."""
    rows, scores = token_rows(model, texts), np.zeros(len(texts))
    for batch in by_length([len(row) - 1 for row in rows], model.batch_tokens):
        ids = model.tensor(pad([rows[i] for i in batch], filler=-1))
        real, ids = ids[:, 1:] >= 0, ids.clamp(min=0)
        logits = model.network(ids[:, :-1], attention_mask=real.long(), use_cache=False).logits
        # Over a large vocabulary, log_softmax rounds badly enough to be the main difference.
        values = (logits.gather(2, ids[:, 1:, None])[..., 0] - logits.logsumexp(2)).double() * real
        scores[batch] = values.sum(1).numpy()
    return scores


class Lists:
    def __init__(self, segments: int) -> None:
        self.nbest = sample(segments)
        texts = hypotheses(self.nbest, raw=False, language=None)
        self.distinct, self._places = (x.tolist() for x in np.unique(texts, return_inverse=True))

    def by_row(self, scores: Sequence[float]) -> Floats:
        return np.asarray(scores)[self._places]

    def error(self, found: Floats, exact: Floats) -> float:
        """A shift of a whole list changes no ranking, and so is taken off."""
        offsets, errors = self.nbest.offsets, found - exact
        shifts = np.add.reduceat(errors, offsets[:-1]) / np.diff(offsets)
        return float(np.abs(errors - shifts[self.nbest.segment_of]).mean())


def whole_command(folder: Path) -> Row:
    lists, output = Lists(SEGMENTS), folder / "scored.jsonl"
    write_listing(Listing(lists.nbest), folder / "lists.jsonl", "jsonl")
    (folder / "texts.json").write_text(json.dumps(lists.distinct))

    def agree(ours: Run, theirs: Run) -> str:
        found = read_listing(output).nbest.features["causal"]
        error = lists.error(found, lists.by_row(json.loads(theirs.out)))
        return agreed(error <= LIMIT, f"a mean error of {error:.2f} nats within a list")

    return compare(
        f"`score` with SmolLM2-135M in {best_precision()}: {SEGMENTS} {DEPTH}-best lists",
        lambda: run(*REPASS, "score", folder / "lists.jsonl", f"-fcausal:{MODEL}", "-o", output),
        "length-sorted padded batches in float32",
        lambda: run(sys.executable, "-c", _PADDED, folder / "texts.json"),
        agree=agree,
        target=Target(faster=5),
        repeats=1,
        warm=False,
    )


def ctranslate2(peers: Peers, rows: list[list[int]], folder: Path) -> dict[str, Callable[[], Run]]:
    if not (peer := peers.module("ctranslate2")):
        return {}
    peer.converters.TransformersConverter(str(resolve(MODEL))).convert(str(folder / "ct2"))
    words = json.loads((folder / "ct2/vocabulary.json").read_text())
    pieces = [[words[token] for token in row] for row in rows]

    def score(kind: str) -> Run:
        model = peer.Generator(str(folder / "ct2"), compute_type=kind, intra_threads=1)
        done = timed(lambda: model.score_batch(pieces, max_batch_size=1024, batch_type="tokens"))
        return replace(done, out=[sum(own.log_probs) for own in done.out])

    return {
        k: (lambda k=k: score(k))
        for k in sorted(peer.get_supported_compute_types("cpu") - {"int8"})
    }


def llama_cpp(peers: Peers, rows: list[list[int]], folder: Path) -> dict[str, Callable[[], Run]]:
    if not (python := peers.program("llama-python")):
        return {}
    (folder / "rows.json").write_text(json.dumps(rows))

    def score(model: Path) -> Run:
        return Run(*json.loads(run(python, "-c", _LLAMA, model, folder / "rows.json").out))

    return {m.stem: (lambda m=m: score(m)) for m in sorted(python.parent.glob("*.gguf"))}


def rows(peers: Peers) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        lists, exact_feature = Lists(FEW), Causal(MODEL)
        exact = exact_feature.score(lists.nbest)["causal"]
        tokens = token_rows(exact_feature.model.model, lists.distinct)
        feature = Causal(MODEL, precision=best_precision())
        yield whole_command(Path(name))

        def beside(peer: str, settings: Mapping[str, Callable[[], Run]]) -> Row:
            ours = timed(lambda: feature.score(lists.nbest)["causal"])
            runs = {setting: score() for setting, score in settings.items()}
            errors = {key: lists.error(lists.by_row(own.out), exact) for key, own in runs.items()}
            good = [key for key in runs if errors[key] <= LIMIT]
            best = min(good, key=lambda key: runs[key].cpu, default="")
            tried = [f"{key} {errors[key]:.2f} in {runs[key].cpu:.1f} s" for key in runs]
            return Row(
                f"the same for {FEW} lists, scoring alone",
                Cost.of([ours]),
                f"{peer} {best}".strip(),
                Cost.of([runs[best]]) if best else None,
                Target(faster=1.5),
                "; ".join([f"mean errors: ours {lists.error(ours.out, exact):.2f}", *tried]),
            )

        yield beside("CTranslate2", ctranslate2(peers, tokens, Path(name)))
        yield beside("llama.cpp", llama_cpp(peers, tokens, Path(name)))
