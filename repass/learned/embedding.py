"""The cosine of sentence embeddings, from a model of sentence-transformers or a plain encoder."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from torch import Tensor, nn
from torch.nn.functional import normalize

from repass.errors import RepassError
from repass.learned.layers import POOLS, activation, read_checkpoint
from repass.learned.scorer import VectorScorer
from repass.models.neural.products import ScoringLinear
from repass.models.pretrained.encoding import Tokens
from repass.models.pretrained.hub import CHECKPOINT, SAFETENSORS, resolve
from repass.models.pretrained.loading import load


class EmbeddingScorer(VectorScorer):
    """Pools as the folder's modules.json says, and without one by the mean of the last layer."""

    def __init__(self, name: str, window: int | None, batch_tokens: int | None) -> None:
        folder = resolve(name)
        self._pool, self._dense = "mean", nn.Sequential()
        try:
            settings = _read(folder / "sentence_bert_config.json", {})
            self._lowercase = settings.get("do_lower_case")
            self._add_modules(_read(folder / "modules.json", []), folder, name)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise RepassError(f"its modules cannot be used. ({error!r})", name) from None
        window = window or settings.get("max_seq_length")
        super().__init__(load(name, "encoder", window, batch_tokens))
        self._dense.to(self.model.network.device)

    def _add_modules(self, modules: list[dict[str, str]], folder: Path, name: str) -> None:
        for at, module in enumerate(modules, 1):
            kind, place = module["type"].rpartition(".")[2], folder / module["path"]
            if kind == "Pooling":
                self._pool = _pooling(_read(place / "config.json"), name)
            elif kind == "Dense":
                own = _read(place / "config.json")["activation_function"].rpartition(".")[2]
                file = SAFETENSORS if (place / SAFETENSORS).exists() else CHECKPOINT
                state = read_checkpoint(place / file, name)
                self._dense.append(ScoringLinear(state["linear.weight"], state.get("linear.bias")))
                self._dense.append(activation(own, name))
            elif (kind, at) not in (("Transformer", 1), ("Normalize", len(modules))):
                raise RepassError(f"has the module {kind}, which repass cannot run.", name)

    def _tokens(self, texts: Iterable[str | None]) -> dict[str | None, Tokens]:
        read = {
            text: text.lower() if self._lowercase else text for text in texts if text is not None
        }
        tokens = super()._tokens(read.values())
        return {text: tokens[own] for text, own in read.items()}

    def _forward(self, inputs: dict[str, Any]) -> Tensor:
        states = self.model.network(**inputs).last_hidden_state
        return normalize(self._dense(POOLS[self._pool](states, inputs["attention_mask"])))

    def _compare(self, source: Tensor | None, text: Tensor, reference: Tensor | None) -> Tensor:
        other = source if reference is None else reference
        assert other is not None
        return 100 * (normalize(text) * normalize(other)).sum(1)

    def _compare_all(self, source: Tensor | None, texts: Tensor) -> Tensor:
        return 100 * normalize(texts) @ normalize(texts).T


def _read(file: Path, default: object = None) -> Any:
    return json.loads(file.read_bytes()) if default is None or file.exists() else default


def _pooling(config: dict[str, Any], name: str) -> str:
    """Older models have a flag for each mode, such as pooling_mode_mean_tokens."""
    flags = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    mode = str(config.get("pooling_mode") or "+".join(flags)).removeprefix("pooling_mode_")
    mode = mode.removesuffix("_tokens").removesuffix("_token")
    if mode not in POOLS:
        raise RepassError(f"pools by '{mode}', which repass cannot do.", name)
    return mode
