"""One LSTM layer over a prefix trie on a CPU, and its gradient.

The nodes of one depth take their step together: one matrix product, then one kernel. A parent's
state meets the recurrent weights once for all its children, and a leaf's never does.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from repass.compiled import kernel
from repass.data.arrays import Ints, Singles
from repass.models.neural.elements import ONE, Values, as_array, load, sigmoid, tanh
from repass.models.neural.linear import is_training, multiply, padded_size, product_type
from repass.models.trie import PrefixTrie


class _Nodes(NamedTuple):
    """A slot holds a state that some node continues. Slot 0 has the zeros before the root."""

    inputs: Ints  # each node's row of the inputs
    reads: Ints  # its parent's slot
    writes: Ints  # its own slot; the leaves share one, which nothing reads


def recur(inputs: Tensor, rows: Ints, weight: Tensor, trie: PrefixTrie) -> Tensor:
    """Each node's state. `inputs[rows]` is what its input and the biases add to its gates."""
    parents, reads = np.unique(trie.parent, return_inverse=True)
    writes = np.full(len(trie), len(parents))
    writes[parents[1:]] = np.arange(1, len(parents))
    levels = []
    for level in trie.levels():
        first, last = int(reads[level.start]), int(reads[level.stop - 1])
        levels.append(
            (level.start, level.stop, slice(first, first + padded_size(last + 1 - first)))
        )
    nodes, weight = _Nodes(rows, reads, writes), weight.to(product_type(weight))
    states: Tensor = _Recurrence.apply(inputs, weight, nodes, levels, is_training(weight))  # type: ignore[no-untyped-call]
    return states


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        inputs: Tensor,
        weight: Tensor,
        nodes: _Nodes,
        levels: list[tuple[int, int, slice]],
        training: bool,
    ) -> Tensor:
        count, size, given = len(nodes.reads), weight.shape[1], inputs.detach().numpy()
        states = np.empty((count, size), np.float32)
        # States, then cells. A product's padding is the slots that follow, or spare ones.
        used = max(nodes.writes.max() + 1, *(read.stop for *_, read in levels))
        slots = np.zeros((2, padded_size(int(used)), size), np.float32)
        gates = np.empty((count if training else 1, 5 * size), np.float32)
        for start, end, read in levels:
            recurrent = as_array(
                multiply(torch.from_numpy(slots[0, read]).to(weight.dtype), weight)
            )
            _step(start, end, nodes, given, recurrent, slots, gates, states)
        context.kept = weight, nodes, levels, slots, gates, inputs.shape
        return torch.from_numpy(states)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None, None]:
        weight, nodes, levels, slots, gates, shape = context.kept
        of_inputs, of_slots = np.zeros(shape, np.float32), np.zeros_like(slots)
        of_recurrent = np.zeros((slots.shape[1], shape[1]), np.float32)
        of_states, transposed = gradient.contiguous().numpy(), weight.T
        for start, end, read in reversed(levels):
            sums = of_slots, of_inputs, of_recurrent
            _step_back(start, end, nodes, gates, slots[1], of_states, *sums)
            rounded = torch.from_numpy(of_recurrent[read]).to(weight.dtype)
            of_slots[0, read] = multiply(rounded, transposed).float().numpy()
        left, right = (torch.from_numpy(each).to(weight.dtype) for each in (of_recurrent, slots[0]))
        return torch.from_numpy(of_inputs), left.T @ right, None, None, None


@kernel
def _step(
    start: int,
    end: int,
    nodes: _Nodes,
    inputs: Singles,
    recurrent: Values,
    slots: Singles,
    gates: Singles,
    states: Singles,
) -> None:
    """A row of `gates` gets torch's four gates (input, forget, cell, output), then tanh(cell).

    The loops are short and separate, since the compiler vectorises only those.
    """
    size = states.shape[1]
    for node in range(start, end):
        read, write, own = nodes.reads[node], nodes.writes[node], gates[node % len(gates)]
        given, above = inputs[nodes.inputs[node]], recurrent[read - nodes.reads[start]]
        for i in range(4 * size):
            own[i] = given[i] + load(above, i)
        enter, forget, new, leave, squashed = _fifths(own)
        for i in range(2 * size):
            own[i] = sigmoid(own[i])
        for i in range(size):
            new[i] = tanh(new[i])
        for i in range(size):
            leave[i] = sigmoid(leave[i])
        before, cell, state = slots[1, read], slots[1, write], slots[0, write]
        for i in range(size):
            cell[i] = forget[i] * before[i] + enter[i] * new[i]
        for i in range(size):
            squashed[i] = tanh(cell[i])
        for i in range(size):
            state[i] = states[node, i] = leave[i] * squashed[i]


@kernel
def _step_back(
    start: int,
    end: int,
    nodes: _Nodes,
    gates: Singles,
    cells: Singles,
    of_states: Singles,
    of_slots: Singles,
    of_inputs: Singles,
    of_recurrent: Singles,
) -> None:
    """Add the nodes' gradients to the last three arrays. `gates` is overwritten."""
    size = of_states.shape[1]
    of_cell = np.empty(size, np.float32)
    for node in range(start, end):
        read, write, own = nodes.reads[node], nodes.writes[node], gates[node]
        enter, forget, new, leave, squashed = _fifths(own)
        for i in range(size):
            of_state, gate = of_states[node, i] + of_slots[0, write, i], leave[i]
            of_cell[i] = of_slots[1, write, i] + of_state * gate * (ONE - squashed[i] * squashed[i])
            leave[i] = of_state * squashed[i] * gate * (ONE - gate)
        for i in range(size):
            passed = of_cell[i] * forget[i]
            of_slots[1, read, i] += passed
            forget[i] = passed * cells[read, i] * (ONE - forget[i])
        for i in range(size):
            entered, value = of_cell[i] * enter[i], new[i]
            enter[i], new[i] = entered * value * (ONE - enter[i]), entered * (ONE - value * value)
        row = nodes.inputs[node]
        for i in range(4 * size):
            of_inputs[row, i] += own[i]
            of_recurrent[read, i] += own[i]


@kernel
def _fifths(row: Singles) -> tuple[Singles, ...]:
    n = len(row) // 5
    return row[:n], row[n : 2 * n], row[2 * n : 3 * n], row[3 * n : 4 * n], row[4 * n :]
