"""The log probability of one text given another, under an encoder and decoder."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from transformers.modeling_outputs import BaseModelOutput

from repass.data.arrays import Floats
from repass.errors import RepassError, suggest
from repass.models.pretrained.batches import by_length, pad, spans_of
from repass.models.pretrained.encoding import Tokens, boundaries, encode
from repass.models.pretrained.head import Head, Inputs
from repass.models.pretrained.loading import load
from repass.progress import progress


class Seq2SeqModel:
    def __init__(
        self,
        name: str,
        languages: tuple[str | None, str | None],  # of the input and of the output
        window: int | None,
        batch_tokens: int | None,
    ) -> None:
        self.model = model = load(name, "seq2seq", window, batch_tokens)
        with self.model.scoring():
            self._set_languages(languages)
            self._input_start, self._input_end = boundaries(model)
            forced, self._end = boundaries(model, target=True)
            self._start = (self._first_token(), *forced)
            [probe] = self._encode_inputs(["a"])
            self.head = Head(model, self._inputs(self._read([probe]), [self._start + self._end]))

    def _set_languages(self, languages: tuple[str | None, str | None]) -> None:
        tokenizer, name = self.model.tokenizer, self.model.name
        if not hasattr(tokenizer, "src_lang"):
            if any(languages):
                raise RepassError("has no language codes. If it needs one, use prefix.", name)
            return
        codes = getattr(tokenizer, "lang_code_to_id", None) or [
            token for token in tokenizer.get_added_vocab() if token[0].isalpha()
        ]
        for code in languages:
            if code not in codes:
                cause = f"has no language '{code}'" if code else "knows many languages"
                remedy = f"Set source_code and target_code. {suggest(code or '', codes)}"
                raise RepassError(f"{cause}. {remedy}", name)
        tokenizer.src_lang, tokenizer.tgt_lang = languages

    def _first_token(self) -> int:
        network = self.model.network
        if network.config.model_type in ("mbart", "plbart"):  # these start from the last token
            return self._end[-1]
        for config in (network.config, network.generation_config):
            if (token := getattr(config, "decoder_start_token_id", None)) is not None:
                return int(token)
        raise RepassError("its config.json has no decoder_start_token_id.", self.model.name)

    def score(self, inputs: Sequence[str], outputs: Sequence[str]) -> Floats:
        """log P(output | input), with the end token and without forced ones such as a language.

        An input is cut at the window. A longer output is scored in overlapping windows.
        """
        pairs = list(zip(inputs, outputs, strict=True))
        wanted: dict[str, list[str]] = defaultdict(list)
        for given, output in dict.fromkeys(pairs):
            wanted[given].append(output)
        texts = list(wanted)
        scores: dict[tuple[str, str], float] = {}
        total = sum(map(len, wanted.values()))
        with self.model.scoring(), self.head.attached(), progress(self.model.name, total) as bar:
            encoded = self._encode_inputs(texts)
            for batch in by_length(list(map(len, encoded)), self.model.batch_tokens):
                states = self._read([encoded[i] for i in batch])
                jobs = [(row, texts[i], o) for row, i in enumerate(batch) for o in wanted[texts[i]]]
                values = self._score_outputs(
                    [states[row] for row, _, _ in jobs], [o for _, _, o in jobs]
                )
                scores.update(zip([job[1:] for job in jobs], values, strict=True))
                bar.advance(len(jobs))
        return np.array([scores[pair] for pair in pairs])

    def _encode_inputs(self, texts: Sequence[str]) -> list[Tokens]:
        start, end = self._input_start, self._input_end
        room = self.model.window - len(start) - len(end)
        nothing = (self._start[0],)  # an encoder needs something to read
        return [start + tokens[:room] + end or nothing for tokens in encode(self.model, texts)]

    def _read(self, inputs: Sequence[Tokens]) -> list[torch.Tensor]:
        """The encoder's states for each input, without padding."""
        states = self.model.network.get_encoder()(
            input_ids=self.model.tensor(pad(inputs)),
            attention_mask=self.model.tensor(pad([[1] * len(tokens) for tokens in inputs])),
        )[0]
        return [row[: len(tokens)] for row, tokens in zip(states, inputs, strict=True)]

    def _score_outputs(self, states: Sequence[torch.Tensor], outputs: Sequence[str]) -> Floats:
        owners, spans = [], []
        for owner, tokens in enumerate(encode(self.model, outputs, target=True)):
            whole = self._start + tokens + self._end
            for span in spans_of(whole, len(self._start), self.model.window):
                owners.append(owner)
                spans.append(span)
        scores = np.zeros(len(outputs))
        # Every row attends to its input's states too, so a long input counts against the budget.
        lengths = [
            max(len(s.tokens), len(states[o]) // 4) for o, s in zip(owners, spans, strict=True)
        ]

        def score(batch: list[int]) -> Floats:
            chosen, read = [spans[i] for i in batch], [states[owners[i]] for i in batch]
            inputs = self._inputs(read, [span.tokens[:-1] for span in chosen])
            return self.head.next_tokens(inputs, chosen)

        for batch, values in self.model.each(score, by_length(lengths, self.head.batch_tokens)):
            np.add.at(scores, [owners[i] for i in batch], values)
        return scores

    def _inputs(self, states: Sequence[torch.Tensor], rows: Sequence[Tokens]) -> Inputs:
        padded = torch.nn.utils.rnn.pad_sequence(list(states), batch_first=True)
        return {
            "encoder_outputs": BaseModelOutput(last_hidden_state=padded),
            "attention_mask": self.model.tensor(pad([[1] * len(row) for row in states])),
            "decoder_input_ids": self.model.tensor(pad(rows)),
            "use_cache": False,
        }
