"""Bit-parallel evaluation of a Boolean circuit, with one input case per bit of a word array."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbrl.prior.circuit.gates import FALSE, TRUE, Gate, GateType

type Words = NDArray[np.uint64]
"""A row per wire. Case i is bit i % 8 of the row's byte `i // 8`."""

_MAX_GATHERED_ROWS = 2048
"""The maximum number of rows that one step gathers, so that they stay in the CPU cache."""
_MAX_PASS_WORDS = 32
_MAX_PASS_BYTES = 64_000_000
"""A pass evaluates _MAX_PASS_WORDS words of each wire, or fewer if they would exceed this size."""
_BLOCK_SIZE, _COUNTER_MASK = 15, np.uint64(0x1111_1111_1111_1111)
"""The number of wires whose sum fits in 4 bits, and the lowest bit of each such counter."""


class _Step(NamedTuple):
    """Gates of one type with consecutive output wires. The gates of a sum step share their operands."""

    gate_type: GateType
    wires: slice
    operands: NDArray[np.intp]
    weights: NDArray[np.int64]
    bounds: NDArray[np.int64]


class Circuit:
    """A circuit whose gates are grouped into a few large steps, each evaluated by one numpy call."""

    def __init__(self, gates: Sequence[Gate], outputs: Sequence[int]) -> None:
        keys = [_get_sort_key(gate) for gate in gates]
        order = sorted(range(len(gates)), key=keys.__getitem__)
        self._wire_indices = np.argsort(order)
        self._outputs = self._wire_indices[np.array(outputs, np.intp)]
        self._wire_count = len(gates)
        self._stages: list[tuple[slice | None, list[_Step]]] = []
        start = 0
        for (level, is_loop), stage in groupby(order, key=lambda wire: keys[wire][:2]):
            steps: list[_Step] = []
            for _, wires in groupby(stage, key=keys.__getitem__):
                step_gates = [gates[wire] for wire in wires]
                steps += self._build_steps(step_gates, start) if level else ()
                start += len(step_gates)
            loop_starts = [step.wires.start for step in steps if step.gate_type == GateType.LOOP_OR]
            self._stages.append((slice(loop_starts[0], start) if is_loop else None, steps))

    def __call__(self, inputs: Words) -> Words:
        width = max(1, min(_MAX_PASS_WORDS, _MAX_PASS_BYTES // (8 * self._wire_count)))
        outputs = np.empty((len(self._outputs), inputs.shape[1]), np.uint64)
        for start in range(0, inputs.shape[1], width):
            outputs[:, start : start + width] = self._evaluate_pass(inputs[:, start : start + width])
        return outputs

    def _evaluate_pass(self, inputs: Words) -> Words:
        values = np.empty((self._wire_count, inputs.shape[1]), np.uint64)
        values[FALSE], values[TRUE] = 0, ~np.uint64(0)
        values[2 : 2 + len(inputs)] = inputs
        for loop_wires, steps in self._stages:
            if loop_wires is None:
                _run_steps(steps, values)
                continue
            values[loop_wires] = 0
            while True:
                previous = values[loop_wires].tobytes()
                _run_steps(steps, values)
                if previous == values[loop_wires].tobytes():
                    break
        return values[self._outputs]

    def _build_steps(self, gates: Sequence[Gate], start: int) -> Iterator[_Step]:
        gate_type, empty = gates[0].gate_type, np.zeros(0, np.int64)
        if gate_type in (GateType.SUM, GateType.LOOP_SUM):
            operands = self._wire_indices[list(gates[0].operands)]
            weights, bounds = np.array(gates[0].weights, np.int64), np.array([gate.bound for gate in gates])
            yield _Step(gate_type, slice(start, start + len(gates)), operands, weights, bounds)
            return
        arity = max(len(gate.operands) for gate in gates)
        padded = [gate.operands + gate.operands[:1] * (arity - len(gate.operands)) for gate in gates]
        table, chunk_size = self._wire_indices[np.array(padded)], max(1, _MAX_GATHERED_ROWS // arity)
        for offset in range(0, len(gates), chunk_size):
            chunk = table[offset : offset + chunk_size]
            yield _Step(
                gate_type, slice(start + offset, start + offset + len(chunk)), chunk.T.copy(), empty, empty
            )


class CountingCircuit:
    """Counts the true wires of each of `groups`, in each case."""

    def __init__(self, gates: Sequence[Gate], groups: Sequence[Sequence[int]]) -> None:
        outputs: list[int] = []
        self._first_blocks = np.empty(len(groups), np.intp)
        for index, wires in enumerate(groups):
            self._first_blocks[index] = len(outputs) // _BLOCK_SIZE
            outputs += [*wires, *[FALSE] * (-len(wires) % _BLOCK_SIZE if wires else _BLOCK_SIZE)]
        self._circuit = Circuit(gates, outputs)

    def __call__(self, inputs: Words) -> NDArray[np.int32]:
        """Return a row per case and a column per group."""
        word_count = inputs.shape[1]
        blocks = self._circuit(inputs).reshape(-1, _BLOCK_SIZE, word_count)
        block_counts = np.empty((len(blocks), 8 * word_count, 8), np.uint8)
        for bit in range(4):
            # Each 4 bits of a word are a separate counter, so one addition serves 16 cases.
            counters = ((blocks >> np.uint64(bit)) & _COUNTER_MASK).sum(axis=1).view(np.uint8)
            block_counts[:, :, bit], block_counts[:, :, bit + 4] = counters & 15, counters >> 4
        by_case = block_counts.reshape(len(blocks), 64 * word_count)
        if len(blocks) == len(self._first_blocks):
            return by_case.T.astype(np.int32)
        return np.array(
            [rows.sum(axis=0, dtype=np.int32) for rows in np.split(by_case, self._first_blocks[1:])]
        ).T


def pack_bits(cases: NDArray[np.bool_]) -> Words:
    """Convert a row per case to a packed row per wire. `np.packbits` is slow across rows."""
    packed = np.zeros((-(-len(cases) // 64) * 8, cases.shape[1]), np.uint8)
    for bit in reversed(range(8)):
        rows = cases[bit::8].view(np.uint8)
        packed += packed
        packed[: len(rows)] |= rows
    return packed.T.copy().view(np.uint64)


def pack_indices(cases: NDArray[np.integer], wire_count: int) -> Words:
    """As `pack_bits`, where each row of `cases` lists its true wires, which may repeat."""
    byte_count = -(-len(cases) // 64) * 8
    packed = np.zeros(wire_count * byte_count, np.uint8)
    byte_indices = cases.astype(np.intp) * byte_count + (np.arange(len(cases)) // 8)[:, None]
    for bit in range(8):
        packed[byte_indices[bit::8].ravel()] |= np.uint8(1 << bit)
    return packed.reshape(wire_count, byte_count).view(np.uint64)


def unpack_bits(words: Words) -> NDArray[np.bool_]:
    """Return a row per wire, with a column per case."""
    return np.unpackbits(words.view(np.uint8), axis=-1, bitorder="little").view(np.bool_)


def _get_sort_key(gate: Gate) -> tuple[object, ...]:
    level, gate_type, operands, weights, _ = gate
    size = (len(operands) - 1).bit_length()
    return (
        level,
        gate_type >= GateType.LOOP_AND,
        gate_type,
        (operands, weights) if gate_type in (GateType.SUM, GateType.LOOP_SUM) else size,
    )


def _run_steps(steps: Sequence[_Step], values: Words) -> None:
    for gate_type, wires, operands, weights, bounds in steps:
        gathered = values.take(operands, axis=0, mode="clip")  # "clip" skips the bounds check.
        if gate_type == GateType.NOT:
            np.invert(gathered[0], out=values[wires])
        elif len(bounds):
            total = np.einsum("w,wc->c", weights, unpack_bits(gathered))
            values[wires] = np.packbits(total >= bounds[:, None], axis=1, bitorder="little").view(np.uint64)
        else:
            combine = np.bitwise_and if gate_type in (GateType.AND, GateType.LOOP_AND) else np.bitwise_or
            if len(gathered) == 2:
                combine(gathered[0], gathered[1], out=values[wires])
            else:
                combine.reduce(gathered, axis=0, out=values[wires])
