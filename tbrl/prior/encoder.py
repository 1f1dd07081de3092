"""Encoding of a theory as the input facts of asp/core/theory.lp."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import permutations, product

from tbrl.language import (
    EDGE,
    TIME,
    Kind,
    Params,
    ResolvedKind,
    Rule,
    Termination,
    Theory,
    Value,
    get_dialect_constant,
    get_hierarchy,
    get_named_kinds,
    get_parameters,
    get_vocabulary,
    get_vocabulary_entry,
    limits,
    resolve_settings,
)
from tbrl.prior.evidence_summary import Statement


def quote_string(text: str) -> str:
    """Return `text` as an ASP string. Kind names are always strings, so that none is parsed as code."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


class TheoryEncoder:
    """Encodes statements over one SpriteSet as ASP terms, and assigns an index to each new form."""

    def __init__(self, theory: Theory) -> None:
        self.dialect = theory.dialect
        self.kinds = get_hierarchy(theory)
        cells = theory.level_cells or [names for _, names in theory.mapping]
        self._cells = [[leaf for name in names for leaf in self.kinds.get_leaves(name)] for names in cells]
        self._placed_kinds = {leaf for cell in self._cells for leaf in cell}
        self._implicit_kinds = () if theory.level_cells else get_vocabulary(self.dialect).implicit_classes
        self.forms: dict[tuple[str, Params], int] = {}
        self._form_facts: list[str] = []
        self._distinguishing_terminations: set[str] = set()
        self._cues = theory.cues
        self._check_size(theory)

    def encode_kinds(self, leaves: Collection[str], open_classes: Collection[str] = ()) -> Iterator[str]:
        """Yield the facts for the dialect, the kinds `leaves`, and every form that has been encoded so far.

        A kind is present if a level places it. With no levels, the LevelMapping and the dialect's implicit
        characters decide. With no LevelMapping either, every kind is present. The classes of
        `open_classes` are left out.
        """
        present = {*self._placed_kinds, *self._implicit_kinds} if self._placed_kinds else leaves
        yield f"dialect({get_dialect_constant(self.dialect)})."
        for name in leaves:
            kind, quoted_name = self.kinds[name], quote_string(name)
            yield f"kind({quoted_name})."
            if name in present:
                yield f"present({quoted_name})."
            if kind.is_avatar:
                yield f"avatar({quoted_name})."
            if kind.colour:
                yield f"colour({quoted_name},{quote_string(kind.colour.lower())})."
            if name not in open_classes:
                yield from (f"{atom}." for atom in self._encode_class_atoms(kind))
        for first, second in dict.fromkeys(pair for cell in self._cells for pair in permutations(cell, 2)):
            yield f"placed_together({quote_string(first)},{quote_string(second)})."
        yield from (f"cue({quote_string(name)},{cue})." for name, cue in sorted(self._cues) if name in leaves)
        yield from self._form_facts
        yield from (f"distinguishes({term})." for term in sorted(self._distinguishing_terminations))

    def encode_class(self, kind: Kind) -> list[str]:
        """Return the atoms that hold in a theory that declares `kind`."""
        return list(self._encode_class_atoms(get_hierarchy(Theory(self.dialect, (kind,)))[kind.name]))

    def encode_statement(self, statement: Statement) -> list[str]:
        """Return the atoms that hold in a theory that has `statement`."""
        if isinstance(statement, Termination):
            return self.encode_termination_terms(statement)
        return [f"line({term})" for term in self.encode_rule_terms(statement)]

    def encode_candidate(self, statement: Statement) -> list[str]:
        """Return the facts that make `statement` a candidate."""
        if isinstance(statement, Termination):
            return [f"candidate_termination({term})." for term in self.encode_termination_terms(statement)]
        return [f"candidate({term})." for term in self.encode_rule_terms(statement)]

    def encode_provenance(self, statement: Statement, index: int) -> list[str]:
        """Return the facts that map the atoms of `statement` to its `index` in the theory."""
        if isinstance(statement, Termination):
            return [f"source({term},{index})." for term in self.encode_termination_terms(statement)]
        return [f"rule_source({term},{index})." for term in self.encode_rule_terms(statement)]

    def encode_rule_terms(self, rule: Rule) -> list[str]:
        """Return `Patient,Agent,Form` for each pair of leaves that `rule` covers."""
        reserved = {} if self.dialect == "paper" else {EDGE: ["eos"], TIME: ["time"]}
        agents = reserved.get(rule.agent) or self._encode_leaves(rule.agent)
        form = self.get_form_index(rule)
        return [
            f"{patient},{agent},{form}"
            for patient, agent in product(self._encode_leaves(rule.patient), agents)
        ]

    def encode_termination_terms(self, termination: Termination) -> list[str]:
        """Return a `timeout` term, or a `goal` or `goal_above` term for each counted leaf."""
        entry, settings = (
            get_vocabulary_entry(termination, self.dialect),
            resolve_settings(termination, self.dialect),
        )
        properties = entry.get_properties(settings) if entry else ()
        limit, outcome = _encode_value(settings.get("limit", 0)), "win" if settings.get("win") else "loss"
        if ("times",) in properties:
            return [f"timeout({limit},{outcome})"]
        counted = self._encode_leaves(get_named_kinds(termination, self.dialect))
        # An exact count of kinds that no level places starts at 0, so it can only be reached from below.
        starts_empty = self._placed_kinds and set(counted).isdisjoint(map(quote_string, self._placed_kinds))
        is_rising = ("counts", "at_least") in properties or (
            ("counts", "exactly") in properties and limit != "0" and starts_empty
        )
        terms = [f"{'goal_above' if is_rising else 'goal'}({kind},{limit},{outcome})" for kind in counted]
        if ("distinguishes",) in properties:
            self._distinguishing_terminations.update(terms)
        return terms

    def get_form_index(self, rule: Rule) -> int:
        """Return the index of the effect and parameters of `rule`, and assign one if the form is new."""
        key = rule.effect, rule.params
        if key not in self.forms:
            self.forms[key] = len(self.forms)
            self._form_facts += self._encode_form(self.forms[key], rule)
        return self.forms[key]

    def _encode_class_atoms(self, kind: ResolvedKind) -> Iterator[str]:
        quoted_name = quote_string(kind.name)
        if kind.sprite_class:
            yield f"class({quoted_name},{quote_string(kind.sprite_class)})"
        if entry := get_vocabulary(self.dialect).classes.get(kind.sprite_class or ""):
            for key, value in kind.settings.items():
                for second in self._encode_leaves(value) if entry.parameters[key].refers_to_kinds else ():
                    yield f"trait({quoted_name},{key},{second})"
                    if ("makes", key) in kind.properties:
                        yield f"behaves({quoted_name},makes({second}))"
        yield from (
            f"behaves({quoted_name},{verb})" for verb, *_ in kind.properties if verb in ("moves", "expires")
        )

    def _check_size(self, theory: Theory) -> None:
        """Raise InputError if `theory` expands to more than MAX_EXPANDED_RULES statements about leaves."""
        size = 0
        for statement in theory.statements:
            kind_groups: list[Value] = [get_named_kinds(statement, self.dialect)]
            kind_groups += [statement.patient, statement.agent] if isinstance(statement, Rule) else []
            size += math.prod([max(1, len(self._encode_leaves(names))) for names in kind_groups])
            if size > limits.MAX_EXPANDED_RULES:
                raise statement.source.make_error(
                    f"more than the limit of {limits.MAX_EXPANDED_RULES:,} statements,  "
                    "after expanding parent kinds to their leaves"
                )

    def _encode_form(self, form: int, rule: Rule) -> Iterator[str]:
        parameters = get_parameters(rule, self.dialect)
        settings = {**resolve_settings(rule, self.dialect), **rule.params}
        arguments = [
            quote_string(str(settings[key]))
            for key, parameter in parameters.items()
            if parameter.type == "kind" and key in settings
        ]
        name = _encode_name(rule.effect)
        yield (
            f"form({form},{name}({','.join(arguments)}),{name})."
            if arguments
            else f"form({form},{name},{name})."
        )
        for key, value in settings.items():
            parameter = parameters.get(key)
            if parameter and parameter.refers_to_kinds:
                values = self._encode_leaves(value)
            else:
                values = [
                    _encode_name(str(value))
                    if parameter and parameter.type == "effect"
                    else _encode_value(value)
                ]
            yield from (f"setting({form},{_encode_name(key)},{term})." for term in values)

    def _encode_leaves(self, names: Value) -> list[str]:
        """Return the quoted leaves of `names`. An undeclared name is kept, so that a bias can report it."""
        kind_names = names if isinstance(names, tuple) else (str(names),)
        return [quote_string(leaf) for name in kind_names for leaf in self.kinds.get_leaves(name) or (name,)]


def encode_theory(theory: Theory, obstacles: Collection[str] = ()) -> list[str]:
    """Return the facts for one fixed theory. `obstacles` are the kinds observed to block."""
    encoder, facts = TheoryEncoder(theory), [f"obstacle({quote_string(kind)})." for kind in obstacles]
    for index, statement in enumerate(theory.statements):
        facts += [*encoder.encode_candidate(statement), *encoder.encode_provenance(statement, index)]
        facts += [f"{atom}." for atom in encoder.encode_statement(statement)]
    return [*encoder.encode_kinds(get_used_kinds(theory)), *facts]


def get_declared_leaves(theory: Theory) -> list[str]:
    """Return the leaf kinds that `theory` declares."""
    kinds = get_hierarchy(theory)
    return [name for name in kinds.leaves if not kinds[name].implicit]


def get_used_kinds(theory: Theory) -> list[str]:
    """Return the leaf kinds, except the dialect's implicit kinds that `theory` does not use."""
    kinds = get_hierarchy(theory)
    named = {name for rule in theory.rules for name in (rule.patient, rule.agent)}
    named.update(name for _, names in theory.mapping for name in names)
    unused = {name for name in kinds.leaves if kinds[name].implicit and name not in named}
    if unused.issuperset(kinds.avatars):
        unused -= set(kinds.avatars)
    return [name for name in kinds.leaves if name not in unused]


def replace_statements(theory: Theory, statements: Iterable[Statement]) -> Theory:
    """Return a copy of `theory` whose rules and terminations are `statements`."""
    statement_list = list(statements)
    rules = tuple(statement for statement in statement_list if isinstance(statement, Rule))
    return replace(
        theory,
        rules=rules,
        terminations=tuple(statement for statement in statement_list if isinstance(statement, Termination)),
    )


def _encode_name(text: str) -> str:
    """Return the name of an effect or parameter as an ASP constant if possible, or else as a string."""
    is_constant = text.isascii() and text.isidentifier() and text[0].islower() and text != "not"
    return text if is_constant else quote_string(text)


def _encode_value(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int) and abs(value) < 2**31 else quote_string(str(value))
