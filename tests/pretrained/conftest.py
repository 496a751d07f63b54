"""Tiny random models in folders, so that nothing is downloaded."""

import string
from functools import cache

import pytest

SPECIAL = ["<pad>", "<s>", "</s>", "<unk>", "<mask>"]
PIECES = [*"▁", *string.ascii_letters, *string.digits, *string.punctuation]
PIECES += ["▁I", "▁a", "▁the", "▁like", "▁it", "▁cat", "▁sat", "▁on"]
CODES = ["eng_Latn", "deu_Latn"]

SMALL = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
SMALL |= {"initializer_range": 0.3}  # large enough for a wrong mask or position to show
LLAMA = SMALL | {"intermediate_size": 32, "num_key_value_heads": 1}
WIDE = {"hidden_size": 128, "intermediate_size": 128, "initializer_range": 0.1}  # for bfloat16
BERT = SMALL | {"intermediate_size": 32, "max_position_embeddings": 64}
BART = {"d_model": 16, "init_std": 0.3, "max_position_embeddings": 64, "decoder_start_token_id": 2}
for side in ("encoder", "decoder"):
    BART |= {f"{side}_layers": 1, f"{side}_attention_heads": 2, f"{side}_ffn_dim": 32}
T5 = {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}
MODELS = {
    "gpt2": ("GPT2LMHeadModel", SMALL),
    "llama": ("LlamaForCausalLM", LLAMA),
    "wide": ("LlamaForCausalLM", LLAMA | WIDE),
    "sliding": ("MistralForCausalLM", LLAMA | {"sliding_window": 12}),
    "scaled": ("GraniteForCausalLM", LLAMA | {"logits_scaling": 4.0}),
    "alibi": ("BloomForCausalLM", SMALL),
    "recurrent": ("RwkvForCausalLM", {"hidden_size": 16, "num_hidden_layers": 2}),
    "bert": ("BertForMaskedLM", BERT),
    "roberta": ("RobertaForMaskedLM", BERT),
    "headless": ("BertModel", BERT),
    "t5": ("T5ForConditionalGeneration", T5 | {"decoder_start_token_id": 0}),
    "bart": ("BartForConditionalGeneration", BART),
    "nllb": ("M2M100ForConditionalGeneration", BART),
}


def make_tokenizer(name):
    import tokenizers
    import transformers

    if name == "nllb":
        vocabulary = {piece: number for number, piece in enumerate(SPECIAL + PIECES + CODES)}
        return transformers.NllbTokenizer(vocab=vocabulary, merges=[], extra_special_tokens=CODES)
    # As in T5's vocabulary, the special strings are pieces that plain text could match.
    inner = tokenizers.Tokenizer(
        tokenizers.models.Unigram([(p, -1.0) for p in SPECIAL + PIECES], 3)
    )
    inner.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    inner.post_processor = tokenizers.processors.TemplateProcessing(
        "$A </s>" if name == "t5" else "<s> $A </s>", special_tokens=[("<s>", 1), ("</s>", 2)]
    )
    roles = [f"{role}_token" for role in ("pad", "bos", "eos", "unk", "mask")]
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=inner, **dict(zip(roles, SPECIAL, strict=True))
    )


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a model named in MODELS."""
    transformers = pytest.importorskip("transformers")
    import torch

    @cache
    def make(name):
        architecture, sizes = getattr(transformers, MODELS[name][0]), MODELS[name][1]
        tokenizer = make_tokenizer(name)
        special = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
        torch.manual_seed(1)
        network = architecture(
            architecture.config_class(vocab_size=len(tokenizer), **special, **sizes)
        )
        for key, values in network.state_dict().items():
            if key.endswith("bias"):  # these start at zero, where leaving one out would not show
                values.normal_(std=0.3)
        folder = tmp_path_factory.mktemp(name)
        network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return str(folder)

    return make


@pytest.fixture(scope="session")
def plain():
    """A model and its tokenizer as the library opens them, for the slow twins."""
    transformers = pytest.importorskip("transformers")

    @cache
    def load(folder, task):
        network = getattr(transformers, f"AutoModelFor{task}").from_pretrained(folder)
        return network.requires_grad_(False), transformers.AutoTokenizer.from_pretrained(folder)

    return load
