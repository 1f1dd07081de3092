"""Bulk evaluation of single ground atoms, where the bulk scorer gives only each bias's total."""

from collections.abc import Iterable, Sequence
from functools import cache

import clingo
import numpy as np
from numpy.typing import NDArray

from tbrl.language import Theory
from tbrl.prior.biases import Prior
from tbrl.prior.circuit.evaluator import Circuit, pack_bits, unpack_bits
from tbrl.prior.circuit.gates import GateCompiler
from tbrl.prior.circuit.ground_program import encode_candidates
from tbrl.prior.evidence_summary import Statement
from tbrl.prior.solver import OPTIONS, VOCABULARY, find_arithmetic_errors, ground_rules


class AtomProbe:
    """Evaluates the atoms `probe(Label, Tuple)` that `rules` derive, for any subset of `statements`.

    `rules` may read the vocabulary and the `violated` atoms of `prior`. No kind is an `obstacle`.
    """

    def __init__(
        self, theory: Theory, statements: Sequence[Statement], prior: Prior, rules: Iterable[str]
    ) -> None:
        control, aspif = ground_rules(
            (*VOCABULARY, OPTIONS), [*encode_candidates(theory, statements), *prior.get_asp_rules(), *rules]
        )
        symbolic_atoms = control.symbolic_atoms
        format_label = cache(str)
        format_tuple = cache(lambda symbol: tuple(map(str, symbol.arguments)))
        self.atoms: list[tuple[str, tuple[str, ...]]] = []
        """The label and the tuple of each atom that some theory may derive, in ASP syntax."""
        outputs = []
        for atom in symbolic_atoms.by_signature("probe", 2):
            label, terms = atom.symbol.arguments
            self.atoms.append((format_label(label), format_tuple(terms)))
            outputs.append(atom.literal)
        chosen_atoms = (
            symbolic_atoms[clingo.Function("chosen", [clingo.Number(index)])]
            for index in range(len(statements))
        )
        inputs = [atom.literal if atom else 0 for atom in chosen_atoms]
        self._errors = find_arithmetic_errors(control)
        outputs += [literal for literal, _ in self._errors]
        compiler = GateCompiler(aspif, inputs, outputs)
        wires = [wire for atom in outputs for wire in compiler.build_output(atom)]
        self._circuit = Circuit(compiler.gates, wires)

    def evaluate_atoms(self, theories: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Return a row per atom and a column per theory. `theories` has a column per statement.

        Raises InputError if a bias's arithmetic fails in one of the theories.
        """
        values = unpack_bits(self._circuit(pack_bits(theories)))[:, : len(theories)]
        for index in np.flatnonzero(values[len(self.atoms) :].any(axis=1)):
            raise self._errors[index][1]
        return values[: len(self.atoms)]
