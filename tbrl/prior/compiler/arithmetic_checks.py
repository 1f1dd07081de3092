"""Rules that derive an error atom when the arithmetic in a user's rule is undefined or overflows.

clingo's warnings are insufficient. They miss overflow, depend on the order in which it evaluates a body, and
in a space of theories cover instances that no theory makes true. Here an arithmetic term is an error only in
a theory where the rest of its rule's body holds, so `M > 0` guards `N / M` wherever it is written.
`tbrl.prior.solver` implements the functions that these rules call, and reads the atoms that they derive.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from tbrl.prior.compiler.arithmetic import INTERVAL, MAX_INTEGER, SUM_WEIGHT
from tbrl.prior.compiler.clause_parser import ClauseList, format_operation_node
from tbrl.prior.compiler.clauses import (
    Aggregate,
    AggregateElement,
    AspLiteral,
    AspTerm,
    Clause,
    PredicateRenames,
)
from tbrl.prior.compiler.source_validation import collect_safety_messages
from tbrl.prior.solver import ERROR_PREDICATE, MAX_SPACE_INSTANCES, WEIGHT_PREDICATE

_PARTIAL_OPERATORS = frozenset(("/", "\\", "**", SUM_WEIGHT))
_NEGATED_SIGNS = {"": "not ", "not ": "", "not not ": "not "}
_REASON = "_Reason'check"

type Conjunct = AspLiteral | Aggregate


class _Target(NamedTuple):
    """An arithmetic term, and the indices of the aggregate and element that it is local to, if any."""

    term: AspTerm
    scope: tuple[int, int] | None


def build_arithmetic_checks(clauses: ClauseList, renames: PredicateRenames) -> Iterator[str]:
    """Yield the checks of every clause. `renames` is as in `Clause.to_asp`."""
    for clause_index, clause in enumerate(clauses.all):
        checker = _ClauseChecker(clause, clause_index, renames)
        for target_index, (target, guards, tests) in enumerate(checker.order_targets()):
            check_id = f"({clauses.format_location(target.term.node)},{clause_index},{target_index})"
            yield from checker.build_error_rules(target.term, guards, tests, check_id)
            if target.scope and target.term.operator == SUM_WEIGHT:
                yield checker.build_weight_rule(target.scope, guards)


class _ClauseChecker:
    def __init__(self, clause: Clause, clause_index: int, renames: PredicateRenames) -> None:
        self._clause, self._clause_index, self._renames = clause, clause_index, renames
        self._global_variables = clause.get_global_variables()

    def order_targets(self) -> Iterator[tuple[_Target, list[Conjunct], list[AspLiteral]]]:
        """Yield each term in an order of evaluation, with its guards and tests: see `_restrict_body`.

        A term that binds its variable, as in `p(X + 1)`, is a pattern, and is not evaluated.
        """
        pending = [target for target in self._find_targets() if self._restrict_body(target, [target])]
        while pending:
            for target in pending:
                if restricted := self._restrict_body(target, pending):
                    yield target, *restricted
                    break
            else:  # Several patterns bind one variable, as in `p(X + 1), q(X + 2)`.
                target = pending[0]
            pending.remove(target)

    def build_error_rules(
        self, term: AspTerm, guards: list[Conjunct], tests: list[AspLiteral], check_id: str
    ) -> Iterator[str]:
        """Yield rules that find invalid operands first, and only then join the unrelated guards."""
        variables = set(term.iterate_variables())
        connected: list[Conjunct] = []
        for _ in guards:
            connected = [guard for guard in guards if self._get_variables([guard]) & variables]
            variables |= self._get_variables(connected)
        fault = f"_fault({check_id},{_REASON},({','.join(sorted(variables))}))"
        diagnosis = f"{_REASON}=@diagnose_operation({check_id},{_format_tree(term)})"
        yield self._format_rule(fault, [_make_literal(diagnosis), *connected])
        remaining_guards = [guard for guard in guards if guard not in connected]
        remaining_guards += [_defer_test(test, check_id) for test in tests]
        error = f"{ERROR_PREDICATE}({check_id},{_REASON})"
        yield self._format_rule(error, [_make_literal(fault), *remaining_guards], counted=True)

    def build_weight_rule(self, scope: tuple[int, int], guards: list[Conjunct]) -> str:
        """Return a rule that lists the tuples of each ground #sum, whose total `ground_program` checks."""
        aggregate = self._clause.aggregates[scope[0]]
        shared = self._get_variables([replace(aggregate, guards=())]) & self._get_variables(guards)
        sum_id = f"({self._clause.location},{self._clause_index},{scope[0]},({','.join(sorted(shared))}))"
        terms = (self._rename_locals(term).to_asp() for term in aggregate.elements[scope[1]].terms)
        return self._format_rule(f"{WEIGHT_PREDICATE}({sum_id},({','.join(terms)},))", guards)

    def _find_targets(self) -> list[_Target]:
        """Return the terms to check. Those defined for all small integers come first, to guard the others."""
        clause = self._clause
        targets = [_Target(term, None) for term in _find_operations(clause.get_global_terms())]
        for aggregate_index, aggregate in enumerate(clause.aggregates):
            for element_index, element in enumerate(aggregate.elements):
                terms = [*(term for literal in element.literals for term in literal.terms), *element.terms]
                operations = list(_find_operations(terms))
                if "#sum" in aggregate.opening and element.terms and not _is_small_number(element.terms[0]):
                    weight = element.terms[0]
                    operations.append(AspTerm("operation", "{}", (weight,), weight.node, SUM_WEIGHT))
                targets += [
                    _Target(self._rename_locals(item), (aggregate_index, element_index))
                    for item in operations
                ]
        targets.sort(
            key=lambda item: any(
                subterm.operator in _PARTIAL_OPERATORS for subterm in item.term.iterate_subterms()
            )
        )
        targets += [_Target(term, None) for term in _find_operations(clause.head.arguments)]
        return list(dict.fromkeys(targets))

    def _restrict_body(
        self, target: _Target, pending: Collection[_Target]
    ) -> tuple[list[Conjunct], list[AspLiteral]] | None:
        """Return the guards and tests of `target`, or None if its variables are unbound without `pending`.

        Guards are the conjuncts that can be evaluated without the pending terms. Tests are the literals with
        other pending terms. They may be undefined too, so they cannot be guards: each would hide the other.
        """
        clause = self._clause
        terms = {
            pending_target.term for pending_target in pending if pending_target.scope in (None, target.scope)
        }
        literals = list(clause.literals)
        if target.scope:
            aggregate = clause.aggregates[target.scope[0]]
            element = aggregate.elements[target.scope[1]]
            condition = element.literals if aggregate.opening else element.condition
            literals += [literal.replace_terms(self._rename_locals) for literal in condition]
        pending_aggregates = {pending_target.scope[0] for pending_target in pending if pending_target.scope}
        guards: list[Conjunct] = [
            aggregate
            for index, aggregate in enumerate(clause.aggregates)
            if index not in pending_aggregates and terms.isdisjoint(_find_operations(aggregate.guards))
        ]
        tests = []
        for literal in literals:
            if terms.isdisjoint(operations := list(_find_operations(literal.terms))):
                guards.append(literal)
                continue
            if literal.atom and not literal.sign:
                guards.append(literal.replace_terms(lambda term: _anonymize_terms(term, terms)))
            if target.term not in operations and _is_single_valued(literal):
                tests.append(literal)
        while unsafe := self._find_unsafe_variables(guards):
            guards = [guard for guard in guards if not self._get_variables([guard]) & unsafe]
        bound = self._get_variables(guards)
        if not bound.issuperset(target.term.iterate_variables()):
            return None
        return guards, [test for test in tests if test.variables <= bound]

    def _find_unsafe_variables(self, conjuncts: list[Conjunct]) -> set[str]:
        variables = self._get_variables(conjuncts)
        messages = collect_safety_messages(self._format_rule(f"head(({','.join(variables)}))", conjuncts))
        return variables.intersection(re.findall(r"'(\S+)' is unsafe", "\n".join(messages)))

    def _get_variables(self, conjuncts: Iterable[Conjunct]) -> set[str]:
        """Return the variables that `conjuncts` can share, which excludes an aggregate's local variables."""
        variables: set[str] = set()
        for conjunct in conjuncts:
            if isinstance(conjunct, AspLiteral):
                variables |= conjunct.variables
            else:
                variable_names = (
                    name for term in conjunct.iterate_terms() for name in term.iterate_variables()
                )
                variables |= self._global_variables.intersection(variable_names)
        return variables

    def _rename_locals(self, term: AspTerm) -> AspTerm:
        return term.rename_local_variables(self._global_variables)

    def _format_rule(self, head: str, body: list[Conjunct], counted: bool = False) -> str:
        literals = tuple(conjunct for conjunct in body if isinstance(conjunct, AspLiteral))
        aggregates = tuple(conjunct for conjunct in body if isinstance(conjunct, Aggregate))
        head_term = replace(self._clause.head, name=head, arguments=())
        return Clause(head_term, literals, aggregates, self._clause.location).to_asp(self._renames, counted)


def _find_operations(terms: Iterable[AspTerm]) -> Iterator[AspTerm]:
    """Yield the outermost operations, and those in the leaves of `_format_tree`, innermost first.

    `ClauseList` has already evaluated the constant ones.
    """
    for term in terms:
        if term.operator == INTERVAL or not term.is_constant:
            yield from _find_operations(
                leaf for argument in term.arguments for leaf in _find_leaves(argument, term)
            )
            if term.operator and not (
                term.operator == INTERVAL and all(argument.is_constant for argument in term.arguments)
            ):
                yield term


def _find_leaves(argument: AspTerm, parent: AspTerm) -> Iterator[AspTerm]:
    if parent.operator and argument.operator not in ("", INTERVAL):
        for operand in argument.arguments:
            yield from _find_leaves(operand, argument)
    else:
        yield argument


def _format_tree(term: AspTerm) -> str:
    """Return `term` unevaluated, for `@diagnose_operation`. clingo still expands inner intervals."""
    operands = (
        argument.to_asp() if argument.operator in ("", INTERVAL) else _format_tree(argument)
        for argument in term.arguments
    )
    return format_operation_node(term.operator, operands)


def _defer_test(test: AspLiteral, check_id: str) -> Aggregate:
    """Return a conditional literal that holds unless `test` is defined and false."""

    def wrap_operations(term: AspTerm) -> AspTerm:
        if not term.operator:
            return replace(term, arguments=tuple(map(wrap_operations, term.arguments)))
        return AspTerm("function", f"@evaluate_operation({check_id},{_format_tree(term)})", (), term.node)

    negation = replace(test.replace_terms(wrap_operations), sign=_NEGATED_SIGNS[test.sign])
    return Aggregate(
        "", (AggregateElement((), _make_literal("#false"), (negation,)),), "", (), is_monotone=False
    )


def _anonymize_terms(term: AspTerm, terms: Collection[AspTerm]) -> AspTerm:
    if term.operator:
        is_pending = any(operation in terms for operation in _find_operations([term]))
        return AspTerm("variable", "_", (), term.node) if is_pending else term
    return replace(term, arguments=tuple(_anonymize_terms(argument, terms) for argument in term.arguments))


def _is_single_valued(literal: AspLiteral) -> bool:
    """Return whether `not` negates the truth of `literal`: it has no interval and no unsafe wildcard."""
    subterms = [subterm for term in literal.terms for subterm in term.iterate_subterms()]
    has_wildcard = not literal.atom and any(
        subterm.shape == "variable" and subterm.name == "_" for subterm in subterms
    )
    return not has_wildcard and all(subterm.operator != INTERVAL for subterm in subterms)


def _is_small_number(term: AspTerm) -> bool:
    """Return whether `term` can be added once per ground instance without overflow."""
    return term.name.isdigit() and int(term.name) <= MAX_INTEGER // MAX_SPACE_INSTANCES


def _make_literal(text: str) -> AspLiteral:
    return AspLiteral("", None, (), text.replace("{", "{{").replace("}", "}}"))
