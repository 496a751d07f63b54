"""Tiny random checkpoints of each kind. Their weights depend on NumPy's generator alone."""

import json
import string
import zlib
from functools import cache

import numpy as np
import pytest

PIECES = [*"▁", *string.ascii_letters, *string.digits, *string.punctuation]
PIECES += ["▁a", "▁the", "▁cat", "▁sat", "▁on", "▁die", "▁Katze", "▁source", "▁candidate"]
WIDTH, LAYERS = 16, 3
ENCODER = {"hidden_size": WIDTH, "num_hidden_layers": LAYERS, "num_attention_heads": 2}
ENCODER |= {"intermediate_size": 32, "max_position_embeddings": 130}
SETTINGS = {"encoder_model": "XLM-RoBERTa", "hidden_sizes": [12, 8], "activations": "Tanh"}
SETTINGS |= {"layer_transformation": "sparsemax", "layer_norm": False, "final_activation": None}
VECTORS = {"layer": "mix", "pool": "avg"}
UNIFIED = {"sent_layer": "mix", "input_segments": ["mt", "src", "ref"], "word_layer": 1}
COMETS = {  # the class, the width of its estimator in vectors, and its settings
    "da": ("regression_metric", 6, VECTORS),
    "normed": ("regression_metric", 6, VECTORS | {"layer_norm": True, "pool": "max"}),
    "softmax": ("regression_metric", 6, VECTORS | {"layer_transformation": "softmax"}),
    "patched": ("regression_metric", 6, VECTORS),
    "qe": (
        "referenceless_regression_metric",
        4,
        {"layer": 2, "pool": "cls", "final_activation": "Sigmoid"},
    ),
    "kiwi": ("unified_metric", 1, UNIFIED | {"input_segments": ["mt", "src"], "layer_norm": True}),
    "unite": ("unified_metric", 1, UNIFIED),
    "xcomet": ("xcomet_metric", 1, {"sent_layer": "mix", "word_layer": 1}),
}


def drawn(key, *shape):
    import torch

    values = np.random.RandomState(zlib.crc32(key.encode())).normal(0, 0.3, shape)
    return torch.tensor(values + ("norm.weight" in key.lower()), dtype=torch.float32)


def filled(network):
    for key, values in network.named_parameters():
        values.data = drawn(key, *values.shape)
    return network.eval().requires_grad_(False)


def xlmr(folder, architecture="XLMRobertaModel", **settings):
    """Saves the config and the tokenizer, and gives the network."""
    import transformers

    pieces = ["<s>", "<pad>", "</s>", "<unk>", *PIECES, "<mask>"]
    transformers.XLMRobertaTokenizer(vocab=[(p, -1.0) for p in pieces]).save_pretrained(folder)
    config = transformers.XLMRobertaConfig(vocab_size=len(pieces), **ENCODER, **settings)
    config.save_pretrained(folder)
    return filled(getattr(transformers, architecture)(config))


def save_comet(name, folder):
    import torch

    kind, vectors, settings = COMETS[name]
    encoder = xlmr(base := folder.with_name(f"{folder.name}-base")).state_dict()
    state = {f"encoder.model.{k}": v for k, v in encoder.items() if "pooler" not in k}
    for key in ["gamma", *(f"scalar_parameters.{n}" for n in range(LAYERS + 1))]:
        state[f"layerwise_attention.{key}"] = drawn(key, 1) * 2 + 1
    for at, shape in enumerate([(12, vectors * WIDTH), (8, 12), (1, 8)]):
        state[f"estimator.ff.{3 * at}.weight"] = drawn(f"weight{at}", *shape)
        state[f"estimator.ff.{3 * at}.bias"] = drawn(f"bias{at}", shape[0])
    if name == "xcomet":
        state["hidden2tag.weight"] = drawn("tags7", 4, WIDTH)  # finds some spans, and too many
        state["hidden2tag.bias"] = torch.tensor([1.0, 0.5, 0, -0.5])
    settings = SETTINGS | settings | {"pretrained_model": str(base)}
    (folder / "checkpoints").mkdir()
    content = {"state_dict": state, "hyper_parameters": settings}
    torch.save(content | {"pytorch-lightning_version": "2.1.0"}, folder / "checkpoints/model.ckpt")
    patch = {"layer_transformation": "sparsemax_patch"} if name == "patched" else {}
    (folder / "hparams.yaml").write_text(json.dumps(settings | patch | {"class_identifier": kind}))


def save_metricx(folder):
    """As its makers publish it: a PyTorch checkpoint whose output layer is not tied."""
    import torch
    import transformers

    pieces = ["<pad>", "</s>", "<unk>", *PIECES]
    transformers.T5Tokenizer(vocab=[(p, -1.0) for p in pieces], extra_ids=0).save_pretrained(folder)
    config = {"model_type": "mt5", "vocab_size": 250112, "d_model": 8, "d_kv": 4, "d_ff": 16}
    config |= {"num_layers": 2, "num_decoder_layers": 1, "num_heads": 2}
    config |= {"tie_word_embeddings": False, "architectures": ["MT5ForRegression"]}
    (folder / "config.json").write_text(json.dumps(config))
    network = transformers.MT5ForConditionalGeneration(transformers.MT5Config(**config))
    state = filled(network).state_dict() | {"lm_head.weight": drawn("output", 250112, 8) * -9}
    torch.save(state, folder / "pytorch_model.bin")


def save_embedding(folder):
    """With the modules of LaBSE."""
    from safetensors.torch import save_file

    xlmr(folder).save_pretrained(folder)
    paths = {"Transformer": "", "Pooling": "1_Pooling", "Dense": "2_Dense", "Normalize": "3_"}
    modules = [{"type": f"sentence_transformers.models.{k}", "path": v} for k, v in paths.items()]
    for file, content in {
        "modules.json": modules,
        "1_Pooling/config.json": {"pooling_mode_cls_token": True, "pooling_mode_max_tokens": False},
        "2_Dense/config.json": {"activation_function": "torch.nn.modules.activation.Tanh"},
    }.items():
        (folder / file).parent.mkdir(exist_ok=True)
        (folder / file).write_text(json.dumps(content))
    dense = {"linear.weight": drawn("dense", 6, WIDTH), "linear.bias": drawn("bias", 6)}
    save_file(dense, folder / "2_Dense/model.safetensors")


def save_bert(folder):
    import transformers

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase]
    words += [f"##{letter}" for letter in string.ascii_lowercase]
    transformers.BertTokenizer(vocab={w: n for n, w in enumerate(words)}).save_pretrained(folder)
    config = transformers.BertConfig(vocab_size=len(words), num_labels=1, **ENCODER)
    filled(transformers.BertForSequenceClassification(config)).save_pretrained(folder)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a model, by a name in COMETS or below."""
    pytest.importorskip("transformers")

    @cache
    def make(name):
        folder = tmp_path_factory.mktemp(name)
        if name in COMETS:
            save_comet(name, folder)
        elif name == "nli":
            labels = dict(enumerate(["contradiction", "ENTAILMENT", "neutral"]))
            network = xlmr(folder, "XLMRobertaForSequenceClassification", id2label=labels)
            network.save_pretrained(folder)
        else:
            {"mt5": save_metricx, "labse": save_embedding, "bert": save_bert}[name](folder)
        return folder

    return make
