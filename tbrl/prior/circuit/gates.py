"""Compilation of a ground program with one model per input into Boolean gates."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from tbrl.errors import InputError
from tbrl.prior.strong_components import find_strong_components

FALSE, TRUE, FIRST_INPUT = 0, 1, 2
"""The first wires. The gates follow the inputs."""

_MAX_SUBSTITUTED_RULES = 64
"""An atom is substituted out of its recursive component if that produces at most this many rules."""
_UNSUPPORTED_MESSAGE = (
    "a bias recurses through an aggregate or a condition in a way that cannot be sampled: use a helper"
)


class GateType(IntEnum):
    """A recursive component is a fixed-point loop over LOOP gates, which starts with every LOOP_OR false."""

    INPUT = 0
    NOT = 1
    AND = 2
    OR = 3
    SUM = 4
    LOOP_AND = 5
    LOOP_SUM = 6
    LOOP_OR = 7


class Gate(NamedTuple):
    """A gate reads wires of lower levels and, in a loop, the loop gates of its own level."""

    level: int
    gate_type: GateType
    operands: tuple[int, ...]
    weights: tuple[int, ...] = ()
    bound: int = 0
    """A sum gate is true when the weights of its true operands add up to at least this."""


class _Body(NamedTuple):
    literals: tuple[int, ...]
    weights: tuple[int, ...] | None = None
    bound: int = 0


type _Polynomial = dict[frozenset[int], set[int]]
"""An atom's rules. It holds if, for some key, all those recursive atoms and one of the wires are true."""


class GateCompiler:
    """Compiles aspif rules to gates. Equal gates are shared, and an atom that copies another has no gate.

    No rule may read `output_atoms`.
    """

    def __init__(self, aspif: Iterable[str], inputs: Sequence[int], output_atoms: Sequence[int]) -> None:
        self.gates = [Gate(0, GateType.INPUT, ())] * (FIRST_INPUT + len(inputs))
        self._levels = [0] * len(self.gates)
        self._gate_wires: dict[tuple[object, ...], int] = {}
        self._wires = {atom: wire for wire, atom in enumerate(inputs, FIRST_INPUT) if atom}
        self._body_texts = _index_rules_by_head(aspif)
        self._bodies: dict[int, list[_Body]] = {}
        for component in find_strong_components(
            [
                dependency
                for atom in dict.fromkeys(output_atoms)
                for dependency in self._load_dependencies(atom)
            ],
            self._load_dependencies,
        ):
            atom = component[0]
            if len(component) > 1 or any(
                atom in body.literals or -atom in body.literals for body in self._bodies[atom]
            ):
                self._compile_recursion(set(component))
            else:
                self._wires[atom] = self._build_or(
                    [self._compile_body(body) for body in self._bodies.pop(atom)]
                )
        self._derivations = {
            atom: [self._compile_body(body) for body in self._bodies[atom]] for atom in output_atoms
        }

    def build_output(self, atom: int, bucket_count: int = 1) -> list[int]:
        """Divide the rules of the output `atom` among `bucket_count` wires, and return those.

        The atom holds if any of them is true, and the number that are true approximates its number of
        derivations.
        """
        return [
            self._build_or(self._derivations[atom][bucket::bucket_count]) for bucket in range(bucket_count)
        ]

    def find_disjuncts(self, wire: int) -> set[int]:
        """Return the wires whose disjunction is `wire`, none of which is itself an OR gate."""
        disjuncts, visited, pending = set(), {wire}, [wire]
        for current in pending:
            if self.gates[current].gate_type == GateType.OR:
                pending += (unvisited := set(self.gates[current].operands) - visited)
                visited |= unvisited
            else:
                disjuncts.add(current)
        return disjuncts

    def _load_dependencies(self, atom: int) -> list[int]:
        """Parse the bodies of `atom`, and return the atoms in them that have no wire yet."""
        bodies = self._bodies[atom] = [_parse_body(text) for text in self._body_texts.pop(str(atom), ())]
        wires = self._wires
        return [
            dependency for body in bodies for dependency in map(abs, body.literals) if dependency not in wires
        ]

    def _append_gate(self, gate: Gate) -> int:
        self.gates.append(gate)
        self._levels.append(gate.level)
        return len(self._levels) - 1

    def _get_or_add_gate(
        self, gate_type: GateType, operands: tuple[int, ...], weights: tuple[int, ...] = (), bound: int = 0
    ) -> int:
        key = gate_type, operands, weights, bound
        if (wire := self._gate_wires.get(key)) is None:
            wire = self._gate_wires[key] = self._append_gate(Gate(self._compute_level(operands), *key))
        return wire

    def _compute_level(self, wires: Iterable[int]) -> int:
        return 1 + max(map(self._levels.__getitem__, wires), default=0)

    def _build_connective(self, gate_type: GateType, wires: Iterable[int], identity: int) -> int:
        """Return the wire of an AND or OR of `wires`, after constant folding."""
        distinct = set(wires)
        if 1 - identity in distinct:
            return 1 - identity
        distinct.discard(identity)
        if len(distinct) < 2:
            return distinct.pop() if distinct else identity
        return self._get_or_add_gate(gate_type, tuple(sorted(distinct)))

    def _build_and(self, wires: Sequence[int]) -> int:
        return wires[0] if len(wires) == 1 else self._build_connective(GateType.AND, wires, TRUE)

    def _build_or(self, wires: Sequence[int]) -> int:
        return wires[0] if len(wires) == 1 else self._build_connective(GateType.OR, wires, FALSE)

    def _compile_literal(self, literal: int) -> int:
        if literal > 0:
            return self._wires[literal]
        if (wire := self._wires.get(-literal)) is None:
            raise InputError(_UNSUPPORTED_MESSAGE)
        return 1 - wire if wire <= TRUE else self._get_or_add_gate(GateType.NOT, (wire,))

    def _compile_body(self, body: _Body) -> int:
        wires = tuple(map(self._compile_literal, body.literals))
        return (
            self._build_and(wires)
            if body.weights is None
            else self._get_or_add_gate(GateType.SUM, wires, body.weights, body.bound)
        )

    def _compile_recursion(self, component: set[int]) -> None:
        """Compute the least fixed point of `component` with a loop over as few of its atoms as possible."""
        polynomials: dict[int, _Polynomial] = {}
        sums: list[tuple[int, _Body]] = []
        for atom in sorted(component):
            polynomial = polynomials[atom] = defaultdict(set)
            for body in self._bodies.pop(atom):
                recursive_atoms = frozenset(component.intersection(body.literals))
                if not recursive_atoms:
                    polynomial[recursive_atoms].add(self._compile_body(body))
                elif body.weights is None:
                    polynomial[recursive_atoms].add(
                        self._build_and(
                            [
                                self._compile_literal(literal)
                                for literal in body.literals
                                if literal not in recursive_atoms
                            ]
                        )
                    )
                else:
                    sums.append((atom, body))
        pinned = {dependency for atom, body in sums for dependency in (atom, *body.literals)}
        removed = {
            atom: [
                (recursive_atoms, self._build_or(list(wires)))
                for recursive_atoms, wires in polynomials.pop(atom).items()
            ]
            for atom in _select_removable_atoms(polynomials, pinned)
        }
        self._build_loop(
            {atom: self._substitute_atoms(polynomial, removed) for atom, polynomial in polynomials.items()},
            sums,
        )
        for atom, terms in removed.items():
            disjuncts = defaultdict(list)
            for recursive_atoms, wire in terms:
                disjuncts[wire].append(
                    self._build_and([self._wires[dependency] for dependency in sorted(recursive_atoms)])
                )
            self._wires[atom] = self._build_or(
                [
                    self._build_and([wire, self._build_or(conjunctions)])
                    for wire, conjunctions in disjuncts.items()
                ]
            )

    def _substitute_atoms(
        self, polynomial: _Polynomial, removed: Mapping[int, list[tuple[frozenset[int], int]]]
    ) -> dict[frozenset[int], int]:
        result: _Polynomial = defaultdict(set)
        for recursive_atoms, wires in polynomial.items():
            removed_atom = next((atom for atom in recursive_atoms if atom in removed), None)
            if removed_atom is None:
                result[recursive_atoms] |= wires
                continue
            wire, remaining_atoms = self._build_or(list(wires)), recursive_atoms - {removed_atom}
            for substituted_atoms, condition in removed[removed_atom]:
                result[remaining_atoms | substituted_atoms if remaining_atoms else substituted_atoms].add(
                    condition if wire == TRUE else self._build_and([wire, condition])
                )
        return {recursive_atoms: self._build_or(list(wires)) for recursive_atoms, wires in result.items()}

    def _build_loop(
        self, terms: Mapping[int, Mapping[frozenset[int], int]], sums: list[tuple[int, _Body]]
    ) -> None:
        input_wires = [wire for polynomial in terms.values() for wire in polynomial.values()]
        input_wires += [
            self._compile_literal(literal)
            for _, body in sums
            for literal in body.literals
            if literal not in terms
        ]
        level = self._compute_level(input_wires)
        for atom in terms:
            self._wires[atom] = self._append_gate(Gate(level, GateType.LOOP_OR, ()))
        disjuncts: dict[int, list[int]] = {atom: [] for atom in terms}
        for atom, polynomial in terms.items():
            for recursive_atoms, wire in polynomial.items():
                if atom not in recursive_atoms and wire != FALSE:
                    operands = (
                        *(self._wires[dependency] for dependency in recursive_atoms),
                        *[wire] * (wire != TRUE),
                    ) or (TRUE,)
                    is_single = len(operands) == 1
                    disjuncts[atom].append(
                        operands[0]
                        if is_single
                        else self._append_gate(Gate(level, GateType.LOOP_AND, operands))
                    )
        for atom, body in sums:
            operands = tuple(map(self._compile_literal, body.literals))
            disjuncts[atom].append(
                self._append_gate(Gate(level, GateType.LOOP_SUM, operands, body.weights or (), body.bound))
            )
        for atom, wires in disjuncts.items():
            self.gates[self._wires[atom]] = Gate(level, GateType.LOOP_OR, tuple(wires) or (FALSE,))


def _select_removable_atoms(polynomials: Mapping[int, _Polynomial], pinned: set[int]) -> list[int]:
    """Return atoms with few rules and few uses, no two of which occur in one rule.

    In a causal chain these are the theory's rules, which leaves a loop over the kinds alone.
    """
    use_counts: Counter[int] = Counter()
    neighbours: dict[int, set[int]] = defaultdict(set)
    for atom, polynomial in polynomials.items():
        for recursive_atoms in polynomial:
            neighbours[atom] |= recursive_atoms
            for dependency in recursive_atoms:
                use_counts[dependency] += 1
                neighbours[dependency].add(atom)
                if len(recursive_atoms) > 1:
                    neighbours[dependency] |= recursive_atoms - {dependency}
    sizes = {atom: len(polynomial) * use_counts[atom] for atom, polynomial in polynomials.items()}
    selected, kept = [], set(pinned)
    for atom in sorted(sizes, key=sizes.__getitem__):
        if sizes[atom] <= _MAX_SUBSTITUTED_RULES and atom not in kept and atom not in neighbours[atom]:
            selected.append(atom)
            kept |= neighbours[atom]
    return selected


def _index_rules_by_head(aspif: Iterable[str]) -> dict[str, list[str]]:
    """Return the unparsed bodies of each head atom. Most rules affect no output, and are never parsed."""
    bodies = defaultdict(list)
    for line in aspif:
        if line.startswith("1 0 1 "):
            head, _, body = line[6:].partition(" ")
            bodies[head].append(body)
        elif line.startswith("1 "):
            raise InputError(_UNSUPPORTED_MESSAGE)
    return bodies


def _parse_body(text: str) -> _Body:
    if text[0] == "0":
        return _Body(tuple(map(int, text.split()[2:])))
    _, bound, _, *pairs = map(int, text.split())
    return _Body(tuple(pairs[::2]), tuple(pairs[1::2]), bound)
