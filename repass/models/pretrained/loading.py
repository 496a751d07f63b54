"""Opening a model from the hub or a folder: its weights alone, and none of its own code."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

import torch
import transformers

from repass.errors import RepassError, log, some
from repass.models.hardware import Precision
from repass.models.neural.device import best_device, indices
from repass.models.pretrained.hub import (
    CHECKPOINT,
    SAFETENSORS,
    explained,
    has_weights,
    quiet,
    resolve,
)
from repass.models.pretrained.layers import speed_up
from repass.workers.spread import cores

T = TypeVar("T")
R = TypeVar("R")
Kind = Literal["causal", "masked", "seq2seq", "whisper", "ctc", "classifier", "encoder"]

_LONGEST = 4096  # tokens; attention costs the square of this, whatever a model allows
_TASKS = {  # as in the library's AutoModelFor... and MODEL_FOR_..._MAPPING; and a known model
    "causal": ("CausalLM", "CAUSAL_LM", "openai-community/gpt2"),
    "masked": ("MaskedLM", "MASKED_LM", "FacebookAI/roberta-base"),
    "seq2seq": ("Seq2SeqLM", "SEQ_TO_SEQ_CAUSAL_LM", "google/flan-t5-base"),
    "whisper": ("SpeechSeq2Seq", "SPEECH_SEQ_2_SEQ", "openai/whisper-small"),
    "ctc": ("CTC", "CTC", "facebook/wav2vec2-base-960h"),
    "classifier": ("SequenceClassification", "SEQUENCE_CLASSIFICATION", "facebook/bart-large-mnli"),
    "encoder": ("", "", "sentence-transformers/LaBSE"),  # AutoModel and MODEL_MAPPING
}
_SAFE_TORCH = "2.10"  # in earlier versions, a crafted checkpoint can get past `weights_only`
_HUB_KERNELS = "USE_HUB_KERNELS"  # unless it is NO, the library may fetch and run compiled code
_loading = threading.Lock()  # loading changes state that all threads share


@dataclass(frozen=True)
class Pretrained:
    name: str
    network: Any
    tokenizer: Any
    window: int  # the most tokens that the network reads at once
    batch_tokens: int  # about how many tokens go through it together
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @contextmanager
    def scoring(self) -> Iterator[None]:
        """Threads take turns, as a call changes the tokenizer's state."""
        with self._lock, quiet(), torch.inference_mode():
            yield

    def each(
        self, work: Callable[[list[T]], R], batches: Iterable[list[T]]
    ) -> Iterator[tuple[list[T], R]]:
        """Each batch with its result, in order. On a CPU, there is a batch on each core.

        A batch that does not fit on the GPU comes back as several smaller ones.
        """
        batches = list(batches)
        threads = min(cores(), len(batches)) if self.network.device.type == "cpu" else 1
        if threads <= 1:
            for batch in batches:
                yield from self._fitting(work, batch)
            return
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            yield from zip(batches, pool.map(torch.inference_mode()(work), batches), strict=True)

    def _fitting(self, work: Callable[[list[T]], R], batch: list[T]) -> list[tuple[list[T], R]]:
        with suppress(torch.OutOfMemoryError):  # its traceback holds the memory, until this ends
            return [(batch, work(batch))]
        if not (half := len(batch) // 2):
            cause = "one text does not fit in the GPU's memory."
            raise RepassError(f"{cause} Lower the option window, or use --device cpu.", self.name)
        return self._fitting(work, batch[:half]) + self._fitting(work, batch[half:])

    def speed_up(self, precision: Precision) -> None:
        """Call it after all checks and training. The output layer is left to `Head`."""
        speed_up(self.network, precision, keep=self.network.get_output_embeddings())

    def tensor(self, values: Any) -> torch.Tensor:
        return indices(values, self.network)


def load(
    name: str,
    kind: Kind,
    window: int | None,
    batch_tokens: int | None,
    *,
    config_in: Path | None = None,
    tokenizer_in: Path | None = None,
    weights: dict[str, torch.Tensor] | None = None,
) -> Pretrained:
    """The keywords are for a model whose folder lacks a part, or has it in a form of its own."""
    if window is not None and window < 8:
        raise RepassError(f"window is {window}, but must be 8 tokens or more.")
    if batch_tokens is not None and batch_tokens < 1:
        raise RepassError(f"batch_tokens is {batch_tokens}, but must be 1 or more.")
    log.info("Loading %s", name)
    folder = resolve(name)
    with _loading_quietly():
        config = _load_config(name, config_in or folder, kind)
        network = _load_network(name, folder, kind, config, weights)
        with explained(name, "its tokenizer cannot be loaded"):
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                tokenizer_in or folder, trust_remote_code=False
            )
    # Given no files, the library makes a tokenizer of little but special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 2:
        raise RepassError("has no tokenizer. Save one there with `save_pretrained`.", name)
    device = best_device()
    with explained(name, "does not fit on the GPU; use --device cpu"):
        network.to(device)
    limits = [window or _LONGEST, _positions(network), tokenizer.model_max_length]
    window = int(min(limit for limit in limits if limit and limit > 0))
    batch_tokens = batch_tokens or (8192 if device.type == "cuda" else 1024)
    return Pretrained(name, network, tokenizer, window, batch_tokens)


def load_extractor(name: str) -> Any:
    """What turns a waveform into a recogniser's input."""
    folder = resolve(name)
    with _loading_quietly(), explained(name, "its feature extractor cannot be loaded"):
        return transformers.AutoFeatureExtractor.from_pretrained(folder, trust_remote_code=False)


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
        remedy = f"Use a model such as {_TASKS[kind][2]}."
    wanted = f"{kind} recogniser" if kind in ("whisper", "ctc") else f"{kind} language model"
    wanted = f"text {kind}" if kind in ("classifier", "encoder") else wanted
    return RepassError(f"is a {found}, not a {wanted}. {remedy}", name)


def require_safe_torch(name: str) -> None:
    if torch.__version__ < _SAFE_TORCH:  # its type compares as versions do
        cause = f"has only a PyTorch checkpoint, which takes torch {_SAFE_TORCH} to open safely."
        raise RepassError(f"{cause} Upgrade it, or use a `revision` that has safetensors.", name)


@contextmanager
def _loading_quietly() -> Iterator[None]:
    with _loading, quiet(), warnings.catch_warnings(action="ignore"):
        before = os.environ.get(_HUB_KERNELS)
        os.environ[_HUB_KERNELS] = "NO"
        try:
            yield
        finally:
            del os.environ[_HUB_KERNELS]
            if before is not None:
                os.environ[_HUB_KERNELS] = before


def _classes(kind: Kind) -> Any:
    """The networks of this kind, by their configs' classes."""
    return getattr(transformers, f"MODEL_FOR_{_TASKS[kind][1]}_MAPPING".replace("FOR__", ""))


def _load_config(name: str, folder: Path, kind: Kind) -> Any:
    with explained(name, "its config.json cannot be used"):
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    fits = kind == "classifier" or config.is_encoder_decoder == (kind in ("seq2seq", "whisper"))
    if type(config) not in _classes(kind) or not fits:
        raise wrong_kind(name, kind, config)
    if kind == "whisper" and config.model_type != "whisper":
        raise wrong_kind(name, kind, config)
    if getattr(config, "quantization_config", None):
        raise RepassError("is quantised. Use the model that it was made from.", name)
    if not getattr(config, "transformers_weights", ".json").endswith((".safetensors", ".json")):
        raise RepassError("its config.json names weights that are not safetensors.", name)
    return config


def _load_network(name: str, folder: Path, kind: Kind, config: Any, weights: Any) -> Any:
    pickled = has_weights(folder, CHECKPOINT) and not has_weights(folder, SAFETENSORS)
    if pickled:
        require_safe_torch(name)
    auto = getattr(transformers, f"AutoModelFor{_TASKS[kind][0]}".removesuffix("For"))
    load = partial(  # an Auto class cannot be given the weights
        (auto if weights is None else _classes(kind)[type(config)]).from_pretrained,
        folder if weights is None else None,
        state_dict=weights,
        config=config,
        dtype=torch.float32,
        use_safetensors=not pickled,
        weights_only=True,
        trust_remote_code=False,
        output_loading_info=True,
    )
    with explained(
        name,
        "its weights cannot be loaded; it needs a whole model.safetensors or pytorch_model.bin",
    ):
        try:  # the attention is named, or else a config could name remote code
            network, report = load(attn_implementation="sdpa")
        except ValueError:  # the architecture has no fused attention
            network, report = load(attn_implementation="eager")
    # The library has filled these at random; wav2vec 2.0 uses its mask vector only in training.
    unused = "pooler." if kind == "encoder" else "masked_spec_embed"
    if missing := sorted(key for key in report["missing_keys"] if unused not in key):
        if weights is None and type(network).__name__ not in (config.architectures or ()):
            raise wrong_kind(name, kind, config)
        raise RepassError(f"is damaged: it lacks the weights {some(missing, 3)}.", name)
    return network.eval().requires_grad_(False)


def _positions(network: Any) -> int | None:
    """RoBERTa and its kin number their positions from after the padding token's id."""
    positions = getattr(network.config.get_text_config(), "max_position_embeddings", None)
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    reserved = getattr(table, "padding_idx", None)
    return positions - reserved - 1 if positions and reserved is not None else positions
