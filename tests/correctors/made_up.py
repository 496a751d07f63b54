"""A made-up engine with regular errors, and a tiny model that can learn them."""

import json
import random
import re

CITIES = ["Boston", "Denver", "Newark", "Dallas", "Miami"]
FRAMES = [
    "Show me the flights from {} to {}.",
    "What is the fare from {} to {}?",
    "Is it a fair price, from {} to {}?",
    "I need flight {2} from {0} to {1}.",
]
ONES = ["two", "three", "four", "five", "six", "seven", "eight"]
TENS = ["ten", "twelve", "fifteen", "twenty", "thirty", "forty", "fifty", "sixty", "eighty"]
NUMBERS = {f"{one} {ten}": f"{one} hundred and {ten}" for one in ONES for ten in TENS}
del NUMBERS["four twelve"]
ERRORS = {"flights": "fights", "fare": "fair", "Newark": "new ark", **NUMBERS}


def references(count):
    rng = random.Random(0)
    return [
        rng.choice(FRAMES).format(*rng.sample(CITIES, 2), rng.choice([*NUMBERS]))
        for _ in range(count)
    ]


def heard(text):
    return re.sub("|".join(ERRORS), lambda found: ERRORS[found[0]], text)


def lists(texts, engine=heard):
    rows = ({"id": f"u{n}", "ref": t, "hyps": [{"text": engine(t)}]} for n, t in enumerate(texts))
    return "".join(json.dumps(row) + "\n" for row in rows)


def tiny_t5(folder):
    """A random T5 with a piece for each word."""
    import tokenizers
    import torch
    import transformers

    text = " ".join([*FRAMES, *CITIES, *ERRORS, *ERRORS.values()])
    words = sorted(set(re.findall("[a-z]+", text.lower())))
    pieces = ["<pad>", "</s>", "<unk>", "▁#", "▁;", *(f"▁{word}" for word in words)]
    inner = tokenizers.Tokenizer(tokenizers.models.Unigram([(p, -1.0) for p in pieces], 2))
    inner.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    inner.decoder = tokenizers.decoders.Metaspace()
    inner.post_processor = tokenizers.processors.TemplateProcessing(
        "$A </s>", special_tokens=[("</s>", 1)]
    )
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=inner, **special).save_pretrained(folder)
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 1, "num_heads": 4}
    config = transformers.T5Config(vocab_size=len(pieces), decoder_start_token_id=0, **sizes)
    torch.manual_seed(1)
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)
    return folder
