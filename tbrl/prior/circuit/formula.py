"""One output of a circuit as a formula, to find what partial knowledge of the inputs implies about it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbrl.prior.circuit.gates import FIRST_INPUT, Gate, GateType


class Residual(NamedTuple):
    value: bool | None
    """None if it may depend on the unknown inputs."""
    disjunctions: list[NDArray[np.intp]]
    """Sets of unknown inputs. The formula is false unless each of them has a true input."""


class Formula:
    """The gates that `output` depends on. The value of a recursive component counts as unknown."""

    def __init__(self, gates: Sequence[Gate], output: int) -> None:
        self._output, cone, pending = output, {output}, [output]
        for wire in pending:
            if gates[wire].gate_type < GateType.LOOP_AND:
                pending += (operands := set(gates[wire].operands) - cone)
                cone |= operands
        self._gates = {wire: gates[wire] for wire in sorted(cone)}

    def simplify_formula(self, probabilities: NDArray[np.float64]) -> Residual:
        """Fix each input whose probability is 0 or 1, and propagate the values."""
        input_values = [False, True, *({0: False, 1: True}.get(each) for each in probabilities.tolist())]
        values: dict[int, bool | None] = {}
        for wire, gate in self._gates.items():
            is_input = gate.gate_type == GateType.INPUT
            values[wire] = input_values[wire] if is_input else _evaluate_gate(gate, values)
        disjunctions, pending = [], [self._output] if values[self._output] is None else []
        for wire in pending:
            disjuncts = self._expand_gate(wire, GateType.OR, values)
            if all(self._gates[each].gate_type == GateType.INPUT for each in disjuncts):
                disjunctions.append(np.array(disjuncts, np.intp) - FIRST_INPUT)
            elif len(disjuncts) == 1 and self._gates[disjuncts[0]].gate_type == GateType.AND:
                conjuncts = self._expand_gate(disjuncts[0], GateType.AND, values)
                pending += [each for each in conjuncts if each not in pending]
        return Residual(values[self._output], disjunctions)

    def _expand_gate(self, wire: int, gate_type: GateType, values: dict[int, bool | None]) -> list[int]:
        """Return the unknown wires that nested gates of `gate_type` combine into `wire`."""
        visited, pending = {wire}, [wire]
        for current in pending:
            if (gate := self._gates[current]).gate_type == gate_type:
                pending += (operands := {each for each in gate.operands if values[each] is None} - visited)
                visited |= operands
        return sorted(each for each in visited if self._gates[each].gate_type != gate_type)


def _evaluate_gate(gate: Gate, values: dict[int, bool | None]) -> bool | None:
    if gate.gate_type >= GateType.LOOP_AND:
        return None
    operands = [values[wire] for wire in gate.operands]
    if gate.gate_type == GateType.NOT:
        return None if operands[0] is None else not operands[0]
    weights = gate.weights or (1,) * len(operands)
    bound = {GateType.AND: len(operands), GateType.OR: 1}.get(gate.gate_type, gate.bound)
    total = sum(weight for weight, value in zip(weights, operands, strict=True) if value)
    unknown = [weight for weight, value in zip(weights, operands, strict=True) if value is None]
    if total + sum(min(weight, 0) for weight in unknown) >= bound:
        return True
    return None if total + sum(max(weight, 0) for weight in unknown) >= bound else False
