"""Bulk scoring of theories, by evaluating clingo's ground program as a circuit with one theory per bit.

>>> from tbrl.language import read_theory
>>> game = read_theory("fill_the_gaps")
>>> scorer = Scorer(game, game.statements, Prior.load())
>>> theories = np.ones((2, len(game.statements)), bool)  # a row per theory, a column per statement
>>> theories[1, -1] = False                              # the second has no losing termination
>>> scorer.broken(theories)[:, scorer.biases.index("win_lose")].tolist()
[False, True]

Any statements can be scored, even ill-formed ones. `HypothesisSpace(EvidenceSummary(game)).statements` are
the candidates. The verdicts equal those of `tbrl.prior.evaluate_theory`, for user-written biases too.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tbrl.language import Kind, Theory
from tbrl.prior import Prior, Statement, build_ground_program, replace_statements
from tbrl.prior.circuit.evaluator import CountingCircuit, Words, pack_bits, pack_indices
from tbrl.prior.circuit.formula import Formula, Residual
from tbrl.prior.circuit.gates import FIRST_INPUT, GateCompiler

type Counts = NDArray[np.int32]

_BATCH_SIZE = 4096
_BUCKET_COUNT = 13
"""The number of circuit outputs among which the ground rules of a bias are divided, unless it is graded."""


class DisjunctivePenalties(NamedTuple):
    """The penalties of graded biases that apply exactly if a theory has one of some statements."""

    biases: NDArray[np.intp]
    """The index of each penalty's bias."""
    penalty_indices: NDArray[np.intp]
    statement_indices: NDArray[np.intp]
    """With `penalty_indices`, the pairs of a penalty and one of its statements."""


class Scorer:
    """Scores any subset of the statements `lines` as a theory. Only the kinds of `theory` are used.

    `classes` are candidate declarations of some kinds. Only `count_violations` can select among them.
    """

    def __init__(
        self, theory: Theory, lines: Iterable[Statement], prior: Prior, classes: Sequence[Kind] = ()
    ) -> None:
        self.statements, self.prior = tuple(lines), prior
        self.biases = tuple(prior.weights)
        self.is_graded = np.array([name in prior.graded for name in self.biases], bool)
        self._theory = theory
        # The inputs are the statements, the padding, the classes and the obstacles.
        self._class_indices = {kind: index for index, kind in enumerate(classes, len(self.statements) + 1)}
        self._index_count = len(self.statements) + 1 + len(classes)
        program = build_ground_program(theory, self.statements, prior, classes=classes)
        self._obstacle_kinds = list(program.obstacles)
        self._errors = [error for _, error in program.arithmetic_errors]
        counted_atoms = [
            *(
                (program.penalties[name], 1) if name in program.penalties else ([atom], _BUCKET_COUNT)
                for name, atom in zip(self.biases, program.broken, strict=True)
            ),
            *(([atom], 1) for atom, _ in program.arithmetic_errors),
        ]
        compiler = GateCompiler(
            program.rules,
            [*program.statements, 0, *program.classes, *program.obstacles.values()],
            [atom for atoms, _ in counted_atoms for atom in atoms],
        )
        groups = [
            [wire for atom in atoms for wire in compiler.build_output(atom, bucket_count)]
            for atoms, bucket_count in counted_atoms
        ]
        queries = {bias.name for file in prior.files for bias in file.biases if bias.is_query}
        query_wires = {
            name: compiler.build_output(program.broken[self.biases.index(name)])[0] for name in queries
        }
        self._formulas = {name: Formula(compiler.gates, wire) for name, wire in query_wires.items()}
        self._circuit = CountingCircuit(compiler.gates, groups)
        self.disjunctive_penalties = _find_disjunctive_penalties(
            compiler,
            {int(bias): groups[bias] for bias in np.flatnonzero(self.is_graded)},
            len(self.statements),
        )

    def broken(self, theories: ArrayLike, obstacles: Collection[str] = ()) -> NDArray[np.bool_]:
        """Return a matrix of verdicts with a row per theory and a column per bias, True where violated.

        `theories` has a row per theory and a column per statement. `obstacles` are the kinds observed to
        block.
        """
        return self.count_penalties(theories, obstacles) > 0

    def count_penalties(self, theories: ArrayLike, obstacles: Collection[str] = ()) -> Counts:
        """Return how many times each bias costs its weight, in the shape of `broken`.

        That is 0 or 1, or for a graded bias the number of distinct violations.
        """
        matrix = np.asarray(theories, bool)
        if matrix.ndim != 2 or matrix.shape[1] != len(self.statements):
            raise ValueError(
                f"theories must be a matrix with {len(self.statements)} columns, but has shape {matrix.shape}"
            )
        violations = np.empty((len(matrix), len(self.biases)), np.int32)
        for start in range(0, len(matrix), _BATCH_SIZE):
            batch = matrix[start : start + _BATCH_SIZE]
            violations[start : start + _BATCH_SIZE] = self._count_packed(
                pack_bits(batch), len(batch), obstacles
            )
        return compute_penalties(violations, self.is_graded)

    def count_violations(self, theories: NDArray[np.integer], obstacles: Collection[str] = ()) -> Counts:
        """Return a violation count per theory and bias, which is 0 exactly if the bias holds.

        The count is exact for a graded bias, and otherwise approximate. Each row of `theories` lists indices
        into `statements`. Indices may repeat, and the padding value is `len(statements)`. A row also has
        one of `get_class_indices` for each kind that has candidate classes.
        """
        return self._count_packed(pack_indices(theories, self._index_count), len(theories), obstacles)

    def get_class_indices(self, classes: Iterable[Kind]) -> NDArray[np.int32]:
        return np.array([self._class_indices[kind] for kind in classes], np.int32)

    def simplify_query(
        self, name: str, probabilities: NDArray[np.float64], obstacles: Collection[str]
    ) -> Residual:
        """Return what is left of a query, given the `probabilities` of the statements and classes."""
        is_obstacle = [kind in obstacles for kind in self._obstacle_kinds]
        return self._formulas[name].simplify_formula(np.append(probabilities, is_obstacle))

    def log_prior(self, broken: NDArray[np.bool_] | Counts) -> NDArray[np.float64]:
        """Return Eq. 4 of Pouncy & Gershman (2022) for each row of `broken` or `count_penalties`."""
        weights = np.array(list(self.prior.weights.values()), float)
        if np.asarray(broken).dtype == bool and weights[self.is_graded].any():
            raise ValueError("the prior has a graded bias, so log_prior needs the result of count_penalties")
        return ((1 - np.asarray(broken)) * weights).sum(axis=-1)  # type: ignore[no-any-return]

    def decode_theory(self, row: ArrayLike) -> Theory:
        """Return the theory that has the statements where `row` is True."""
        return replace_statements(self._theory, (self.statements[index] for index in np.flatnonzero(row)))

    def _count_packed(self, statement_bits: Words, theory_count: int, obstacles: Collection[str]) -> Counts:
        """Return the violation counts. Raise InputError if a bias's arithmetic fails in some theory."""
        inputs = np.zeros((self._index_count + len(self._obstacle_kinds), statement_bits.shape[1]), np.uint64)
        inputs[: len(statement_bits)] = statement_bits
        inputs[self._index_count :][[kind in obstacles for kind in self._obstacle_kinds]] = ~np.uint64(0)
        counts = self._circuit(inputs)[:theory_count]
        for index in np.flatnonzero(counts[:, len(self.biases) :].any(axis=0)):
            raise self._errors[index]
        return counts[:, : len(self.biases)]


def _find_disjunctive_penalties(
    compiler: GateCompiler, wires_by_bias: Mapping[int, Sequence[int]], statement_count: int
) -> DisjunctivePenalties:
    biases: list[int] = []
    pairs: list[tuple[int, int]] = []
    for bias, wires in wires_by_bias.items():
        for disjuncts in map(compiler.find_disjuncts, wires):
            if min(disjuncts) >= FIRST_INPUT and max(disjuncts) < FIRST_INPUT + statement_count:
                pairs += ((len(biases), wire - FIRST_INPUT) for wire in sorted(disjuncts))
                biases.append(bias)
    return DisjunctivePenalties(np.array(biases, np.intp), *np.array(pairs, np.intp).reshape(-1, 2).T)


def compute_penalties(violations: Counts, is_graded: NDArray[np.bool_]) -> Counts:
    """Convert the result of `Scorer.count_violations` to that of `Scorer.count_penalties`."""
    return np.minimum(violations, np.where(is_graded, np.iinfo(np.int32).max, 1).astype(np.int32))
