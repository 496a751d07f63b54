"""Opening a model from the hub or a folder: safetensors only, and none of its own code."""

import logging
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

import torch
import transformers
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from repass.errors import RepassError, log, some
from repass.models.neural.device import best_device, indices
from repass.workers.threads import cores

T = TypeVar("T")
R = TypeVar("R")
Kind = Literal["causal", "masked", "seq2seq", "whisper", "ctc"]

_LONGEST = 4096  # tokens; attention costs the square of this, whatever a model allows
_CLASSES = {
    "causal": ("AutoModelForCausalLM", "openai-community/gpt2"),
    "masked": ("AutoModelForMaskedLM", "FacebookAI/roberta-base"),
    "seq2seq": ("AutoModelForSeq2SeqLM", "google/flan-t5-base"),
    "whisper": ("AutoModelForSpeechSeq2Seq", "openai/whisper-small"),
    "ctc": ("AutoModelForCTC", "facebook/wav2vec2-base-960h"),
}
# Otherwise the library asks the hub to convert pickled weights, and may fetch compiled kernels.
_ENVIRONMENT = {"DISABLE_SAFETENSORS_CONVERSION": "1", "USE_HUB_KERNELS": "NO"}
_loading = threading.Lock()  # loading changes state that all threads share
_quieting, _quiet_blocks, _unquiet = threading.Lock(), 0, ExitStack()


@dataclass(frozen=True)
class Pretrained:
    name: str
    network: Any  # in float32, on the GPU if there is one
    tokenizer: Any
    window: int  # the most tokens that the network reads at once
    batch_tokens: int  # about how many tokens go through it together
    _turn: threading.Lock = field(default_factory=threading.Lock)

    @contextmanager
    def scoring(self) -> Iterator[None]:
        """Threads take turns, as a call changes the tokenizer's state."""
        with self._turn, quiet(), torch.inference_mode():
            yield

    def each(self, work: Callable[[T], R], batches: Iterable[T]) -> Iterator[tuple[T, R]]:
        """Each batch with its result, in order. On a CPU, there is a batch on each core."""
        batches = list(batches)
        threads = min(cores(), len(batches)) if self.network.device.type == "cpu" else 1
        if threads <= 1:
            yield from zip(batches, map(work, batches), strict=True)
            return
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            yield from zip(batches, pool.map(torch.inference_mode()(work), batches), strict=True)

    def tensor(self, values: Any) -> torch.Tensor:
        return indices(values, self.network)


def load(name: str, kind: Kind, window: int | None, batch_tokens: int | None) -> Pretrained:
    if window is not None and window < 8:
        raise RepassError(f"window is {window}, but must be 8 tokens or more.")
    if batch_tokens is not None and batch_tokens < 1:
        raise RepassError(f"batch_tokens is {batch_tokens}, but must be 1 or more.")
    log.info("Loading %s", name)
    with quiet(), _environment():
        config = _load_config(name, kind)
        network = _load_network(name, kind, config)
        with _explained(name, "its tokenizer cannot be loaded"):
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    # Given no files, the library makes a tokenizer of little but special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 2:
        raise RepassError("has no tokenizer. Save one there with `save_pretrained`.", name)
    _streamline(network)
    device = best_device()
    with _explained(name, "does not fit on the GPU; set CUDA_VISIBLE_DEVICES='' to use the CPU"):
        network.to(device)
    limits = [window or _LONGEST, _positions(network), tokenizer.model_max_length]
    window = int(min(limit for limit in limits if limit and limit > 0))
    batch_tokens = batch_tokens or (8192 if device.type == "cuda" else 1024)
    return Pretrained(name, network, tokenizer, window, batch_tokens)


def load_extractor(name: str) -> Any:
    """What turns a waveform into a recogniser's input."""
    with quiet(), _environment(), _explained(name, "its feature extractor cannot be loaded"):
        return transformers.AutoFeatureExtractor.from_pretrained(name, trust_remote_code=False)


def wrong_kind(name: str, kind: Kind, config: Any) -> RepassError:
    found = (config.architectures or [config.model_type])[0]
    if config.model_type == "whisper":
        remedy = "Use the decoder 'whisper'."
    elif found.endswith("ForCTC"):
        remedy = "Use the decoder 'ctc'."
    elif config.is_encoder_decoder and kind != "seq2seq":
        remedy = "Try the feature 'seq2seq'."
    elif found.endswith("ForMaskedLM") and kind != "masked":
        remedy = "Use the feature 'masked'."
    elif found.endswith(("ForCausalLM", "LMHeadModel")) and kind != "causal":
        remedy = "Use the feature 'causal'."
    else:
        remedy = f"Use a model such as {_CLASSES[kind][1]}."
    wanted = "recogniser" if kind in ("whisper", "ctc") else "language model"
    return RepassError(f"is a {found}, not a {kind} {wanted}. {remedy}", name)


@contextmanager
def quiet() -> Iterator[None]:
    """Keep the libraries' reports and bars to themselves, until no thread is in such a block."""
    global _quiet_blocks
    with _quieting:
        _quiet_blocks += 1
        if _quiet_blocks == 1:
            for library in ("transformers", "huggingface_hub"):
                logger = logging.getLogger(library)
                _unquiet.callback(logger.setLevel, logger.level)
                logger.setLevel(logging.CRITICAL)
            if transformers.logging.is_progress_bar_enabled():
                transformers.logging.disable_progress_bar()
                _unquiet.callback(transformers.logging.enable_progress_bar)
    try:
        yield
    finally:
        with _quieting:
            _quiet_blocks -= 1
            if not _quiet_blocks:
                _unquiet.close()


@contextmanager
def _environment() -> Iterator[None]:
    with _loading, warnings.catch_warnings(action="ignore"), ExitStack() as undo:
        for key, value in _ENVIRONMENT.items():
            if key in os.environ:
                undo.callback(os.environ.__setitem__, key, os.environ[key])
            else:
                undo.callback(os.environ.pop, key, None)
            os.environ[key] = value
        yield


@contextmanager
def _explained(name: str, cause: str) -> Iterator[None]:
    """The libraries raise errors of every type, so all are caught."""
    try:
        yield
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise RepassError("needs code of its own, which repass never runs.", name) from None
        detail = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise RepassError(f"{cause}. ({detail})", name) from None


def _load_config(name: str, kind: Kind) -> Any:
    path = Path(name)
    if path.is_file() or (path.is_dir() and not (path / "config.json").is_file()):
        raise RepassError("is not a Hugging Face model: give the folder of its config.json.", name)
    cause = "is neither a folder nor a model that the Hugging Face hub will give"
    with _explained(name, "its config.json cannot be used" if path.is_dir() else cause):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    known = getattr(transformers, _CLASSES[kind][0])._model_mapping
    if type(config) not in known or config.is_encoder_decoder != (kind in ("seq2seq", "whisper")):
        raise wrong_kind(name, kind, config)
    if kind == "whisper" and config.model_type != "whisper":
        raise wrong_kind(name, kind, config)
    if getattr(config, "quantization_config", None):
        raise RepassError("is quantised. Use the model that it was made from.", name)
    if not getattr(config, "transformers_weights", ".json").endswith((".safetensors", ".json")):
        raise RepassError("its config.json names weights that are not safetensors.", name)
    return config


def _load_network(name: str, kind: Kind, config: Any) -> Any:
    auto = getattr(transformers, _CLASSES[kind][0])
    with _explained(name, "its weights cannot be loaded; they must be whole, and safetensors"):
        fused = getattr(auto._model_mapping[type(config)], "_supports_sdpa", False)
        network, report = auto.from_pretrained(
            name,
            config=config,
            dtype=torch.float32,  # with fewer bits, scores would depend on the batch
            attn_implementation="sdpa" if fused else "eager",  # a config could name remote code
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    # The library has filled these at random; wav2vec 2.0 uses its mask vector only in training.
    if missing := sorted(k for k in report["missing_keys"] if not k.endswith("masked_spec_embed")):
        if type(network).__name__ not in (config.architectures or ()):
            raise wrong_kind(name, kind, config)
        raise RepassError(f"is damaged: it lacks the weights {some(missing, 3)}.", name)
    return network.eval().requires_grad_(False)


def _positions(network: Any) -> int | None:
    """RoBERTa and its kin number their positions from after the padding token's id."""
    positions = getattr(network.config.get_text_config(), "max_position_embeddings", None)
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    reserved = getattr(table, "padding_idx", None)
    return positions - reserved - 1 if positions and reserved is not None else positions


def _streamline(network: torch.nn.Module) -> None:
    """Give GPT-2's layers forms that compute the same in less time."""
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            if type(layer) is NewGELUActivation:
                setattr(parent, name, torch.nn.GELU(approximate="tanh"))
            elif type(layer) is Conv1D:
                layer.weight.data = layer.weight.data.T.contiguous().T
