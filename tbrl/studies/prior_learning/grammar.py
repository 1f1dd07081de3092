"""The grammar of learnable clauses. docs/learn-prior.md describes it.

A clause is a scope, such as "each rule", with a conjunction of literals about the scope's variables.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from tbrl.environment.cues import CUES
from tbrl.language import Theory, get_hierarchy, get_vocabulary
from tbrl.prior.effect_forms import is_basic_effect, is_resource_effect
from tbrl.prior.encoder import quote_string

Group = Literal["cues", "colours", "classes", "relations", "chains", "ungraded"]
GROUPS: tuple[Group, ...] = get_args(Group)
"""The parts that can be left out of the grammar: groups of conditions, and ungraded clauses."""
SCOPE_NAMES = ("touch", "rule", "goal", "timeout", "kind")
DEFAULT_PENALTY = 2.0
MAX_LITERALS = 4
"""The limit on the literals of a clause, of which at most one may be relational."""
KIND_VARIABLE = "X"
"""The variable of a condition on a kind. A literal replaces it with one of its scope's."""

HELPER_RULES = frozendict(
    visible="visible(K) :- cue(K, _).",
    projectile="projectile(K) :- avatar(A), behaves(A, makes(K)).",
    makes_avatar="makes_avatar(E) :-\n"
    "    line(_, _, F), form(F, E, _), acts(F, makes(_)), names(F, _, K), avatar(K).",
    deadly="deadly(K) :- avatar(A), line(A, K, F), acts(F, removes(patient)), not acts(F, makes(_)).",
    removable="removable(K) :- rule(P, A, E), would(rule(P, A, E), removes(K)).",
    movable="movable(K) :- line(K, _, F), acts(F, moves(patient)).",
    blocking="blocking(K) :- line(_, K, F), acts(F, blocks(patient)).",
    in_rule="in_rule(P; A) :- rule(P, A, _).",
    interacts="interacts(P, A; A, P) :- rule(P, A, E), not idle(rule(P, A, E)).",
    kills="kills(A, K) :- avatar(A), line(A, K, F), acts(F, removes(patient)), not acts(F, makes(_)).\n"
    "kills(A, K) :- avatar(A), line(K, A, F), acts(F, removes(agent)).\n"
    "kills(A, K) :- avatar(A), line(A, K, F), acts(F, removes(patient)), names(F, _, New), not avatar(New).",
    consumes="consumes(A, K) :- avatar(A), line(K, A, F), acts(F, removes(patient)).\n"
    "consumes(A, K) :- avatar(A), line(A, K, F), acts(F, removes(agent)).",
    pushes="pushes(A, K) :- avatar(A), line(K, A, F), acts(F, moves(patient)).",
    stops="stops(A, K) :- avatar(A), line(A, K, F), acts(F, blocks(patient)).",
    rewarded="rewarded(P, A) :- points(P, A, V), V > 0.",
    penalised="penalised(P, A) :- points(P, A, V), V < 0.",
)
"""The rule of each helper predicate that a condition uses."""

_CUE_PHRASES = frozendict(
    lone="lone",
    few="few (2 to 4)",
    several="several (5 to 19)",
    many="many (20 or more)",
    border="on the border",
    clustered="clustered",
    under="under other sprites",
    covers="covering the level",
    appeared="seen only after the start",
    moved="seen to move",
    approaches="seen to approach the avatar",
)


@dataclass(frozen=True)
class Condition:
    name: str
    atom: str
    """An ASP atom or equation."""
    phrase: str
    """Completes the sentence "It is ..."."""
    group: Group | None = None
    is_relational: bool = False
    """Whether its truth depends on the theory's other statements."""
    can_be_negated: bool = True

    @property
    def helper(self) -> str | None:
        return predicate if (predicate := self.atom.partition("(")[0]) in HELPER_RULES else None


class ClauseLiteral(NamedTuple):
    condition: Condition
    variable: str = ""
    """The kind that the condition is about, or empty if it is about the whole statement."""
    is_negated: bool = False

    def to_asp(self) -> str:
        atom = self.condition.atom
        if self.variable:
            atom = atom.replace(f"({KIND_VARIABLE}", f"({self.variable}", 1)
        if not self.is_negated:
            return atom
        return atom.replace(" = ", " != ") if " = " in atom else f"not {atom}"

    def format_name(self) -> str:
        return "_".join(filter(None, (self.variable.lower(), "not" * self.is_negated, self.condition.name)))

    def format_phrase(self) -> str:
        return f"{self.variable or 'it'} is {'not ' * self.is_negated}{self.condition.phrase}"


@dataclass(frozen=True, eq=False)
class Scope:
    """The instances that a clause ranges over, and the literals that it may have."""

    name: str
    noun: str
    body: str
    """The ASP literals that bind an instance."""
    reason: str
    """The second argument of `violated`."""
    variables: tuple[str, ...]
    """The variables of `reason`, which identify an instance."""
    static_literals: tuple[ClauseLiteral, ...]
    relational_literals: tuple[ClauseLiteral, ...]
    allows_ungraded: bool
    penalty: float
    """Scales the gain that its clauses need to be selected."""


class Clause(NamedTuple):
    scope: Scope
    static_indices: tuple[int, ...] = ()
    """Ascending indices into `scope.static_literals`."""
    relational_index: int | None = None
    is_graded: bool = True

    @property
    def literals(self) -> list[ClauseLiteral]:
        literals = [self.scope.static_literals[index] for index in self.static_indices]
        if self.relational_index is not None:
            literals.append(self.scope.relational_literals[self.relational_index])
        return literals

    def format_body(self) -> str:
        return ", ".join([self.scope.body, *(literal.to_asp() for literal in self.literals)])

    def format_name(self) -> str:
        return "_".join([self.scope.name, *(literal.format_name() for literal in self.literals)])

    def list_generalizations(self) -> list[Clause]:
        """Return the clauses that have one literal fewer."""
        indices = self.static_indices
        clauses = [self._replace(static_indices=indices[:n] + indices[n + 1 :]) for n in range(len(indices))]
        return clauses + [self._replace(relational_index=None)] * (self.relational_index is not None)

    def find_complement(self, parent: Clause) -> Clause | None:
        """Return the clause that matches the rest of `parent`, which is one of its generalizations."""
        (literal,) = set(self.literals) - set(parent.literals)
        negation = literal._replace(is_negated=not literal.is_negated)
        if literal.condition.is_relational:
            return parent._replace(relational_index=self.scope.relational_literals.index(negation))
        if not literal.condition.can_be_negated:
            return None
        indices = (*parent.static_indices, self.scope.static_literals.index(negation))
        return parent._replace(static_indices=tuple(sorted(indices)))


def build_grammar(
    theories: Sequence[Theory],
    excluded_groups: Collection[str] = (),
    penalties: Mapping[str, float] = frozendict(),
) -> tuple[Scope, ...]:
    """Return the scopes, with conditions for the effects, colours and classes of `theories`."""
    kind_conditions = list(_generate_kind_conditions(theories))

    def build_scope(
        name: str, noun: str, body: str, reason: str, kind_variables: str, conditions: Iterable[Condition]
    ) -> Scope:
        subjects = [(condition, "") for condition in conditions]
        subjects += [(each, kind) for kind in kind_variables for each in kind_conditions]
        literals = [
            ClauseLiteral(condition, variable, is_negated)
            for condition, variable in subjects
            if condition.group not in excluded_groups
            for is_negated in (False, True)[: 1 + condition.can_be_negated]
        ]
        return Scope(
            name,
            noun,
            body,
            reason,
            tuple(re.findall("[A-Z]", reason)),
            tuple(literal for literal in literals if not literal.condition.is_relational),
            tuple(literal for literal in literals if literal.condition.is_relational),
            "ungraded" not in excluded_groups,
            penalties.get(name, DEFAULT_PENALTY),
        )

    wins = Condition("wins", "O = win", "a win")
    goal_conditions = (
        wins,
        Condition("armed", "projectile(_)", "in a game whose avatar shoots"),
        Condition("zero", "L = 0", "at the limit 0"),
        Condition("attainable", "attainable(goal(K, L, O))", "attainable", "chains", True),
    )
    touch_conditions = [
        Condition(name, f"{name}(A, K)", phrase, is_relational=True)
        for name, phrase in (
            ("interacts", "covered by some rule"),
            ("kills", "fatal to A"),
            ("consumes", "one that removes K"),
            ("pushes", "one that moves K"),
            ("stops", "one that blocks A"),
        )
    ]
    return (
        build_scope(
            "touch",
            "collision of an avatar A with another kind K",
            "avatar(A), kind(K), not avatar(K)",
            "(A, K)",
            "K",
            [*touch_conditions, Condition("armed", "behaves(A, makes(_))", "by an avatar that shoots")],
        ),
        build_scope(
            "rule",
            "rule `P A > E`",
            "line(P, A, F), form(F, E, Name)",
            "rule(P, A, E)",
            "PA",
            _generate_rule_conditions(theories),
        ),
        build_scope(
            "goal", "termination that counts K", "goal(K, L, O)", "goal(K, L, O)", "K", goal_conditions
        ),
        build_scope("timeout", "timeout", "timeout(T, O)", "timeout(T, O)", "", [wins]),
        build_scope("kind", "kind K", "kind(K)", "K", "K", []),
    )


def _generate_rule_conditions(theories: Sequence[Theory]) -> Iterator[Condition]:
    yield Condition("removes", "acts(F, removes(patient))", "one that removes P")
    yield Condition("removes_agent", "acts(F, removes(agent))", "one that removes A")
    yield Condition("blocks", "acts(F, blocks(patient))", "one that blocks P")
    yield Condition("moves", "acts(F, moves(patient))", "one that moves P")
    yield Condition("makes", "acts(F, makes(_))", "one that makes a sprite")
    # Only a kind of a resource class has candidates with these properties, so they reveal its class.
    yield Condition("gives", "acts(F, gives(_, _))", "one that changes an inventory", "classes")
    yield Condition("needs", "acts(F, needs(_, _, _))", "conditional on an inventory", "classes")
    yield Condition("destroys", "family(Name, destroy)", "in the family destroy")
    yield Condition("makes_avatar", "makes_avatar(E)", "one that makes an avatar")
    yield Condition("self", "P = A", "between two sprites of one kind")
    effects = {
        name: entry
        for dialect in {theory.dialect for theory in theories}
        for name, entry in get_vocabulary(dialect).effects.items()
        if is_basic_effect(entry)
    }
    for name, entry in sorted(effects.items()):
        group: Group | None = "classes" if is_resource_effect(entry) else None
        yield Condition(name, f"Name = {name}", f"a {name} rule", group, can_be_negated=False)
    yield Condition("reciprocal", "rule(A, P, _)", "on a pair with a rule for A", "relations", True)
    yield Condition("rewarded", "rewarded(P, A)", "on a pair that adds points", "relations", True)
    yield Condition("penalised", "penalised(P, A)", "on a pair that subtracts points", "relations", True)
    yield Condition("attainable", "attainable(rule(P, A, E))", "attainable", "chains", True)
    yield from _generate_reverse_conditions("rule(P, A, E)")


def _generate_reverse_conditions(item: str) -> Iterator[Condition]:
    for outcome, noun in (("win", "win"), ("loss", "loss"), ("_", "termination")):
        atom = f"serves({item}, {outcome})"
        yield Condition(f"serves_{noun}", atom, f"in the reverse chain of a {noun}", "chains", True)


def _generate_kind_conditions(theories: Sequence[Theory]) -> Iterator[Condition]:
    yield Condition("avatar", "avatar(X)", "an avatar")
    yield Condition("projectile", "projectile(X)", "fired by an avatar")
    yield Condition("visible", "visible(X)", "a visible kind other than an avatar", "cues")
    for cue in CUES:
        yield Condition(cue, f"cue(X, {cue})", _CUE_PHRASES[cue], "cues")
    yield Condition("present", "present(X)", "placed by a level", "classes")
    yield Condition("mover", "behaves(X, moves)", "of a class that moves", "classes")
    yield Condition("expires", "behaves(X, expires)", "of a class that expires", "classes")
    yield Condition("spawner", "behaves(X, makes(_))", "of a class that spawns", "classes")
    kinds = [kind for theory in theories for kind in get_hierarchy(theory).values() if kind.is_leaf]
    for name in sorted({kind.sprite_class for kind in kinds if kind.sprite_class}):
        yield Condition(name, f"class(X, {quote_string(name)})", f"of the class {name}", "classes")
    for colour in sorted({kind.colour.lower() for kind in kinds if kind.colour}):
        if colour.isascii() and colour.isalnum():
            yield Condition(colour, f"colour(X, {quote_string(colour)})", colour, "colours")
    for name, atom, phrase in (
        ("deadly", "deadly(X)", "deadly to an avatar"),
        ("removable", "removable(X)", "removed by some rule"),
        ("movable", "movable(X)", "moved by some rule"),
        ("blocking", "blocking(X)", "an obstacle in some rule"),
        ("in_rule", "in_rule(X)", "the patient or agent of some rule"),
        ("in_win", "goal(X, _, win)", "counted by a win"),
        ("in_loss", "goal(X, _, loss)", "counted by a loss"),
    ):
        yield Condition(name, atom, phrase, "relations", True)
    for step, phrase in (("exists", "exist"), ("moving", "move"), ("dwindling", "be removed")):
        yield Condition(step, f"forward({step}(X))", f"able to {phrase} in the forward chain", "chains", True)
    yield from _generate_reverse_conditions("kind(X)")
