"""Score the LibriSpeech tune lists with a causal transformer, beside length-sorted padded batches.

Both sides use one thread of the CPU and the same network, and score each distinct text once.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from benchmarks.harness import Peers, Row, Target, compare, data, timed, within
from repass.data.arrays import Floats, take_groups
from repass.data.filters import top
from repass.data.reading import read_listing
from repass.features.causal import Causal
from repass.features.pretrained import hypotheses
from repass.models.pretrained.batches import by_length, pad
from repass.models.pretrained.loading import Pretrained

MODEL = "distilbert/distilgpt2"
SEGMENTS, DEPTH = 20, 30  # an even sample of the lists


@torch.inference_mode()
def padded_batches(model: Pretrained, texts: Sequence[str]) -> Floats:
    """The usual way: every token of every text goes through the network and the softmax."""
    distinct, tokenizer = list(dict.fromkeys(texts)), model.tokenizer
    end = tokenizer.eos_token_id
    start = end if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    rows = [[start, *ids, end] for ids in tokenizer(distinct, add_special_tokens=False).input_ids]
    scores: dict[str, float] = {}
    for batch in by_length([len(row) - 1 for row in rows], model.batch_tokens):
        ids = model.tensor(pad([rows[i] for i in batch], filler=-1))
        real, ids = ids[:, 1:] >= 0, ids.clamp(min=0)
        logits = model.network(ids[:, :-1], attention_mask=real.long(), use_cache=False).logits
        # Over a large vocabulary, log_softmax rounds badly enough to be the main difference.
        values = (logits.gather(2, ids[:, 1:, None])[..., 0] - logits.logsumexp(2)).double() * real
        scores.update(zip([distinct[i] for i in batch], values.sum(1).tolist(), strict=True))
    return np.array([scores[text] for text in texts])


def rows(peers: Peers) -> Iterator[Row]:
    nbest = top(read_listing(data("asr-librispeech/tune.other.jsonl.gz")).nbest, DEPTH)
    nbest = nbest.take(take_groups(nbest.offsets, np.arange(SEGMENTS) * len(nbest) // SEGMENTS)[0])
    feature, texts = Causal(MODEL), hypotheses(nbest, raw=False, language=None)
    feature.score(nbest.take([0]))  # loads the model
    yield compare(
        f"distilgpt2 scores of {SEGMENTS} LibriSpeech {DEPTH}-best lists, scoring alone",
        lambda: timed(lambda: feature.score(nbest)["causal"]),
        "length-sorted padded batches",
        lambda: timed(lambda: padded_batches(feature.model.model, texts)),
        agree=within(1e-3),
        target=Target(faster=2),
        repeats=1,
        warm=False,
    )
