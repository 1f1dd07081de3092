"""Theories encoded as the numbered slots of Pouncy & Gershman (2022), Tables 3 and 4.

A slot's predicates are the digits of one integer, its code, so that changing one predicate is an addition.
Biases are evaluated on statements, so each code maps to one of a finite list of statements:

- A rule's limit above 1 is evaluated as 1. The simulated theory keeps the actual limit.
- A slot that is invalid VGDL is evaluated as a placeholder rule with the same fault, which triggers nothing.
"""

import math
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from tbrl.errors import InputError
from tbrl.language import (
    Params,
    Rule,
    Termination,
    Theory,
    Value,
    get_hierarchy,
    get_named_kinds,
    get_vocabulary,
)
from tbrl.prior import EvidenceSummary, Prior, Statement, build_ground_program, replace_statements
from tbrl.prior.base_measure import compile_base_measure
from tbrl.prior.circuit.evaluator import Circuit, pack_bits, unpack_bits
from tbrl.prior.circuit.gates import GateCompiler
from tbrl.prior.compiler.bias_file import BiasFile
from tbrl.prior.encoder import get_declared_leaves
from tbrl.prior.scorer import Counts, compute_penalties
from tbrl.prior.solver import get_vocabulary_version

type IntArray = NDArray[np.int64]

KIND_SLOTS, RULE_SLOTS, TERMINATION_SLOTS = 10, 12, 3
"""The number of slots in the SpriteSet, the InteractionSet and the TerminationSet."""
_EFFECTS = get_vocabulary("paper").effects
_PARAMETERS = ("value", "resource", "limit", "stype")
_VALUE_DOMAIN, _LIMIT_COUNT = (-1, 0, 1), 6
_FORM_DIGITS = (len(_EFFECTS), 2, 2, 2, 2, len(_VALUE_DOMAIN), KIND_SLOTS, _LIMIT_COUNT, KIND_SLOTS)
RULE_DIGITS = (2, KIND_SLOTS, KIND_SLOTS, *_FORM_DIGITS)
"""HasInteraction, the patient, the agent, the effect, each HasParameter and each ParamValue."""
TERMINATION_DIGITS = (2, KIND_SLOTS, _LIMIT_COUNT, 2)
"""HasCondition, STypeParam, LimitParam and WinParam."""
PREDICATE_COUNT = 3 * KIND_SLOTS + len(RULE_DIGITS) * RULE_SLOTS + len(TERMINATION_DIGITS) * TERMINATION_SLOTS

_UNDECLARED = "?"
_BAD_KIND, _BAD_PARAMETERS = 1, 2


def validate_slot_capacity(theory: Theory) -> None:
    """Raise InputError unless `theory` is in the paper's dialect and fits in the slots."""
    if theory.dialect != "paper":
        raise theory.source.make_error(
            f"the paper's agent plays only the paper's dialect, not {theory.dialect}"
        )
    sizes = len(get_declared_leaves(theory)), len(theory.rules), len(theory.terminations)
    for size, capacity, label in zip(
        sizes, (KIND_SLOTS, RULE_SLOTS, TERMINATION_SLOTS), ("kinds", "rules", "terminations"), strict=True
    ):
        if size > capacity:
            raise theory.source.make_error(
                f"the game has {size} {label}, and the paper's agent allows {capacity}"
            )


class SlotEncoding:
    """The slot codes over one SpriteSet, and their scorer. Index `len(statements)` is an empty slot."""

    def __init__(self, theory: Theory, prior: Prior, extra_statements: Iterable[Statement]) -> None:
        self.theory, self.kinds = theory, get_declared_leaves(theory)
        if len(self.kinds) > KIND_SLOTS:
            raise InputError(f"there are {len(self.kinds)} kinds, and the paper's agent allows {KIND_SLOTS}")
        self._kind_names = [*self.kinds, *[_UNDECLARED] * (KIND_SLOTS - len(self.kinds))]
        self._avatar = get_hierarchy(theory).avatars[0]
        self._form_indices, forms = self._enumerate_forms()
        rules = [Rule(p, a, *form) for form, p, a in product(forms, self.kinds, self.kinds)]
        terminations = [self.decode_termination(code) for code in range(math.prod(TERMINATION_DIGITS))]
        required: list[Statement] = [
            *rules,
            *map(self._build_placeholder_rule, (1, 2, 3)),
            *filter(None, terminations),
        ]
        self._measure, self._scorer = compile_base_measure(theory, prior, extra_statements, required)
        self.statements = self._measure.statements
        self._rule_indices = np.array([self.get_index(statement) for statement in required[: len(rules) + 3]])
        self._termination_indices = np.array(
            [
                self.get_index(termination) if termination else len(self.statements)
                for termination in terminations
            ]
        )

    @staticmethod
    def get_cached(theory: Theory, prior: Prior) -> SlotEncoding:
        """Return the encoding of the kinds and statements of `theory`. Cached: grounding takes a second."""
        kinds_only, version = replace_statements(theory, ()), (get_vocabulary_version(), theory.level_cells)
        slots = _build_encoding(kinds_only, prior.files, (), version)
        extra_statements = tuple(
            statement for statement in theory.statements if slots.find_index(statement) is None
        )
        return (
            _build_encoding(kinds_only, prior.files, extra_statements, version) if extra_statements else slots
        )

    def find_index(self, statement: Statement) -> int | None:
        """Return the index of `statement` in `statements`, or None."""
        return self._measure.find_index(statement)

    def get_index(self, statement: Statement) -> int:
        index = self.find_index(statement)
        assert index is not None
        return index

    def get_rule_indices(self, codes: IntArray) -> IntArray:
        pair, form = np.divmod(codes, math.prod(_FORM_DIGITS))
        is_present, patient, agent = np.unravel_index(pair, RULE_DIGITS[:3])
        kind_count, form = len(self.kinds), self._form_indices[form]
        faults = np.maximum(-form, 0) | (np.maximum(patient, agent) >= kind_count) * _BAD_KIND
        table_index = np.where(faults, faults - 4, (form * kind_count + patient) * kind_count + agent)
        return np.asarray(np.where(is_present, self._rule_indices[table_index], len(self.statements)))

    def get_termination_indices(self, codes: IntArray) -> IntArray:
        return self._termination_indices[codes]

    def decode_rule(self, code: int) -> Rule | None:
        is_present, patient, agent, *form = map(int, np.unravel_index(code, RULE_DIGITS))
        return (
            Rule(self._kind_names[patient], self._kind_names[agent], *self._decode_form(*form))
            if is_present
            else None
        )

    def decode_termination(self, code: int) -> Termination | None:
        is_present, kind, limit, is_win = map(int, np.unravel_index(code, TERMINATION_DIGITS))
        params = Params(stype=self._kind_names[kind], limit=limit, win=bool(is_win))
        return Termination("SpriteCounter", params) if is_present else None

    def sample_rule_codes(self, shape: tuple[int, ...], rng: np.random.Generator) -> IntArray:
        """Return random codes of well-formed rule slots, each in use with probability 1/2."""
        kind_count = len(self.kinds)
        digits = [
            rng.integers(kind_count if size == KIND_SLOTS else size, size=shape) for size in RULE_DIGITS
        ]
        has_parameter = np.array(
            [[name in entry.parameters for entry in _EFFECTS.values()] for name in _PARAMETERS]
        )
        digits[4:8] = has_parameter.astype(np.int64)[:, digits[3]]
        return np.asarray(np.ravel_multi_index(digits, RULE_DIGITS))

    def sample_termination_codes(self, shape: tuple[int, ...], rng: np.random.Generator) -> IntArray:
        digits = [
            rng.integers(len(self.kinds) if size == KIND_SLOTS else size, size=shape)
            for size in TERMINATION_DIGITS
        ]
        return np.asarray(np.ravel_multi_index(digits, TERMINATION_DIGITS))

    def encode_statement(self, statement: Statement) -> int | None:
        """Return the slot code of `statement`, or None if one of its values is not in Table 4."""
        kinds, params = get_hierarchy(self.theory), statement.params

        def get_kind_slot(name: Value) -> int:
            (leaf,) = kinds.get_leaves(str(name))
            return self.kinds.index(leaf)

        try:
            limit = int(str(params.get("limit", 0)))
            if isinstance(statement, Termination):
                is_win = int(bool(params.get("win")))
                return int(
                    np.ravel_multi_index(
                        (1, get_kind_slot(params["stype"]), limit, is_win), TERMINATION_DIGITS
                    )
                )
            resource, stype = (
                get_kind_slot(params.get(name, self._avatar)) for name in ("resource", "stype")
            )
            digits = (
                *(
                    1,
                    get_kind_slot(statement.patient),
                    get_kind_slot(statement.agent),
                    list(_EFFECTS).index(statement.effect),
                ),
                *(int(name in params) for name in _PARAMETERS),
                *(_VALUE_DOMAIN.index(params.get("value", 0)), resource, limit, stype),
            )
            return int(np.ravel_multi_index(digits, RULE_DIGITS))
        except ValueError:
            return None

    def find_rules_involving(self, kind: str) -> list[int]:
        """Return the indices of the well-formed rules with `kind` as patient, agent or parameter."""
        leaves = set(get_hierarchy(self.theory).get_leaves(kind))
        return [index for index, names in self._kinds_by_rule.items() if not leaves.isdisjoint(names)]

    def find_refuted(self, evidence_summary: EvidenceSummary) -> NDArray[np.bool_]:
        """Return, for each statement, whether the evidence refutes it."""
        return self._measure.find_refuted(evidence_summary)

    def count_penalties(self, theories: IntArray, obstacles: Collection[str]) -> Counts:
        """Return, for each row of statement indices in `theories`, how often each bias costs its weight."""
        return compute_penalties(self._scorer.count_violations(theories, obstacles), self._scorer.is_graded)

    def compute_goal_relevance(self, theories: IntArray) -> list[dict[frozenset[str], int]]:
        """Return what asp/core/goal_relevance.lp derives for each row of statement indices."""
        circuit, atoms = self._relevance_circuit
        chosen = np.zeros((len(theories), len(self.statements) + 1), bool)
        np.put_along_axis(chosen, theories, True, axis=1)
        derived = unpack_bits(circuit(pack_bits(chosen[:, :-1]))).T[: len(theories)]
        return [{frozenset(atoms[i][:2]): atoms[i][2] for i in np.flatnonzero(row)} for row in derived]

    @cached_property
    def _relevance_circuit(self) -> tuple[Circuit, list[tuple[str, str, int]]]:
        """The circuit and its output atoms, sorted so that a pair's highest relevance comes last."""
        program = build_ground_program(self.theory, self.statements, Prior((), {}), with_goal_relevance=True)
        atoms = sorted(program.goal_relevance, key=lambda atom: atom[2])
        literals = [program.goal_relevance[atom] for atom in atoms]
        compiler = GateCompiler(program.rules, program.statements, literals)
        outputs = [wire for literal in literals for wire in compiler.build_output(literal)]
        return Circuit(compiler.gates, outputs), atoms

    @cached_property
    def _kinds_by_rule(self) -> dict[int, tuple[str, ...]]:
        rules = {int(index): self.statements[index] for index in self._rule_indices[:-3]}
        return {
            index: (rule.patient, rule.agent, *get_named_kinds(rule, "paper"))
            for index, rule in rules.items()
            if isinstance(rule, Rule)
        }

    def _decode_form(self, effect: int, *digits: int) -> tuple[str, Params]:
        value, resource, limit, stype = digits[4:]
        values: list[Value] = [
            _VALUE_DOMAIN[value],
            self._kind_names[resource],
            limit,
            self._kind_names[stype],
        ]
        chosen = zip(_PARAMETERS, values, digits[:4], strict=True)
        return list(_EFFECTS)[effect], Params(
            {name: argument for name, argument, is_present in chosen if is_present}
        )

    def _enumerate_forms(self) -> tuple[IntArray, list[tuple[str, Params]]]:
        """Return a table from form codes to form indices, and the list of well-formed forms.

        A form is an effect with its parameters. The entry of an ill-formed one is its negated fault mask.
        """
        table = np.full(_FORM_DIGITS, -_BAD_PARAMETERS)
        forms: dict[tuple[str, Params], int] = {}
        for effect, entry in enumerate(_EFFECTS.values()):
            is_present = [int(name in entry.parameters) for name in _PARAMETERS]
            for digits in product(
                *(
                    range(size) if present else [0]
                    for present, size in zip(is_present, _FORM_DIGITS[5:], strict=True)
                )
            ):
                form = self._decode_form(effect, *is_present, *digits[:2], min(digits[2], 1), digits[3])
                form_index = (
                    -_BAD_KIND if _UNDECLARED in form[1].values() else forms.setdefault(form, len(forms))
                )
                table[
                    effect,
                    *is_present,
                    *(d if present else slice(None) for present, d in zip(is_present, digits, strict=True)),
                ] = form_index
        return table.ravel(), list(forms)

    def _build_placeholder_rule(self, faults: int) -> Rule:
        kind = _UNDECLARED if faults & _BAD_KIND else self._avatar
        effect = next(
            name for name, entry in _EFFECTS.items() if bool(entry.parameters) == (faults >= _BAD_PARAMETERS)
        )
        return Rule(kind, kind, effect)


@lru_cache(maxsize=4)
def _build_encoding(
    theory: Theory, files: tuple[BiasFile, ...], extra_statements: tuple[Statement, ...], version: object
) -> SlotEncoding:
    return SlotEncoding(theory, Prior(files, {}), extra_statements)
