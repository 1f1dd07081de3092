"""The candidate statements over a set of kinds, and which of them the evidence refutes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from random import Random

import clingo

from tbrl.language import (
    EDGE,
    TIME,
    Params,
    Rule,
    Termination,
    Theory,
    get_effect_properties,
    get_hierarchy,
)
from tbrl.prior.base_rates import TERMINATION_LIMITS
from tbrl.prior.disjunctive_evidence import encode_explanations
from tbrl.prior.effect_forms import Form
from tbrl.prior.encoder import TheoryEncoder, get_declared_leaves, quote_string
from tbrl.prior.evidence_summary import EvidenceSummary, Statement
from tbrl.prior.offers import FormSampler, generate_offers
from tbrl.prior.solver import (
    EVIDENCE,
    MAX_SPACE_INSTANCES,
    SPACE,
    TABLES,
    THEORY,
    find_models,
    ground_program,
)

MAX_EXHAUSTIVE_KINDS = 12
"""Above this number of kinds, only a sample of the space is searched. Its size is cubic in the kinds."""
MAX_CANDIDATE_RULES = 100_000
"""The maximum number of candidate rules in a space that is not sampled."""

_SHOW_REFUTED = (
    "#show refuted(line(P,A,F)) : would_have_fired(P,A,F). #show refuted(goal(K,L,O)) : count_reached(K,L,O)."
)


@dataclass(frozen=True)
class SpaceExtension:
    """Candidates in addition to the basic ones."""

    forms: tuple[Form, ...] = ()
    """Added to every pair of kinds, in this order, until there are MAX_CANDIDATE_RULES rules."""
    termination_limits: tuple[int, ...] = ()
    statements: tuple[Statement, ...] = ()
    """Single statements, each about leaf kinds."""


class HypothesisSpace:
    """asp/core/space.lp and evidence.lp, grounded for the kinds of `evidence_summary`.

    Candidates use the smallest numbers that distinguish their behaviour. A statement with other numbers is a
    candidate if it has been observed or is in `include`. An effect that names a third kind has one form per
    kind. With `rng`, each pair gets only the sample of those forms that a `sampler_type` draws.
    `files` and `program` are grounded with the space, and `options` are passed to clingo.
    With `listed_rules_only`, no rule is a candidate unless it has been observed or is in `include`.
    `sampled_static_count` static kinds have rules with the other static kinds in a sampled large space.
    """

    def __init__(
        self,
        evidence_summary: EvidenceSummary,
        include: Iterable[Statement] = (),
        rng: Random | None = None,
        files: Sequence[Path] = (*TABLES, THEORY),
        program: Sequence[str] = (_SHOW_REFUTED,),
        options: Sequence[str] = (),
        extension: SpaceExtension | None = None,
        *,
        listed_rules_only: bool = False,
        sampled_static_count: int = 2,
        sampler_type: type[FormSampler] = FormSampler,
    ) -> None:
        self._encoder = encoder = TheoryEncoder(evidence_summary.seen)
        self.kinds = get_declared_leaves(evidence_summary.seen)
        self._avatar_parent = self._find_avatar_parent()
        extension = extension or SpaceExtension()
        self.sampler = sampler_type(evidence_summary.seen, rng) if rng else None
        offers = list(generate_offers(evidence_summary, encoder, self.sampler))
        pair_count = max(1, len(self.kinds)) ** 2
        if not (rng or listed_rules_only) and (rule_count := len(offers) * pair_count) > MAX_CANDIDATE_RULES:
            reason = (
                f"{len(self.kinds)} kinds give {rule_count:,} candidate rules, "
                f"more than the limit of {MAX_CANDIDATE_RULES:,}"
            )
            raise evidence_summary.seen.source.make_error(reason)
        self.is_truncated = False
        """Whether MAX_CANDIDATE_RULES excluded some forms of the extension."""
        distinct_offers = set(offers)
        for form in extension.forms:
            if len(distinct_offers) >= MAX_CANDIDATE_RULES // pair_count:
                self.is_truncated = True
                break
            offers.append(f"guessable({encoder.get_form_index(Rule('', '', *form))}).")
            distinct_offers.add(offers[-1])
        facts = [
            *offers,
            *program,
            *(f"limit({limit})." for limit in (*TERMINATION_LIMITS, *extension.termination_limits)),
        ]
        facts += [
            f"assumed_static({quote_string(kind)})."
            for kind in self._sample_static_kinds(evidence_summary.seen, rng, sampled_static_count)
        ]
        facts += ["listed_rules_only."] * listed_rules_only
        facts += ["has_avatar_parent."] * (self._avatar_parent is not None)
        for index, statement in enumerate(evidence_summary.seen.statements):
            facts += encoder.encode_candidate(statement)
            if isinstance(statement, Termination) or len(encoder.encode_statement(statement)) > 1:
                facts += encoder.encode_provenance(statement, index)
        facts += [
            f"observed({term})."
            for rule in evidence_summary.seen.rules
            for term in encoder.encode_rule_terms(rule)
        ]
        facts += [
            fact
            for statement in (*include, *extension.statements)
            for fact in encoder.encode_candidate(statement)
        ]
        self._extension_statements = {
            atom: statement
            for statement in extension.statements
            for atom in encoder.encode_statement(statement)
        }
        facts += encode_explanations(evidence_summary, encoder)
        facts += encoder.encode_kinds(self.kinds)
        self._control = ground_program(
            (*files, SPACE, EVIDENCE), facts, options, max_instances=MAX_SPACE_INSTANCES
        )
        self._rule_literals = self._index_literals("line", 3)
        self._literals = self._rule_literals | self._index_literals("goal", 3)
        self._literals |= {atom: self._get_literal(atom) for atom in self._extension_statements}
        self._conditions = sorted(
            {tuple(atom.symbol.arguments[2:]) for atom in self._iterate_atoms("condition", 5)}
        )
        self._limits = {atom.symbol.arguments[1].number for atom in self._iterate_atoms("goal", 3)}
        self._true_externals: set[str] = set()
        self._forms = list(encoder.forms)
        self._decode_refuted_atom = cache(
            lambda symbol: str(symbol.arguments[0]) if symbol.name == "refuted" else ""
        )

    @cached_property
    def statements(self) -> list[Statement]:
        """Every candidate rule on two leaves, and termination on a leaf or on the avatar's parent kind."""
        atoms = (*self._iterate_atoms("line", 3), *self._iterate_atoms("goal", 3))
        return list(
            dict.fromkeys(self._decode_statement(symbol) for symbol in sorted(atom.symbol for atom in atoms))
        )

    def get_atoms(self, statement: Statement) -> list[str]:
        """Return the atoms of `statement`, which are equal for equivalent statements."""
        return self._encoder.encode_statement(statement)

    def list_offered_patients(self) -> dict[Form, set[str]]:
        """Return each form of the whole space, with the kinds that can be its patient."""
        patients = {
            atom.symbol.arguments[0].number: set(self.kinds) for atom in self._iterate_atoms("guessable", 1)
        }
        for patient, form in (atom.symbol.arguments for atom in self._iterate_atoms("guessable_on", 2)):
            patients.setdefault(form.number, set()).add(patient.string)
        for patient, form in (atom.symbol.arguments for atom in self._iterate_atoms("invalid_product", 2)):
            patients.get(form.number, set()).discard(patient.string)
        return {self._forms[form]: patients[form] for form in sorted(patients) if patients[form]}

    def list_exclusive_pairs(self) -> set[tuple[str, ...]]:
        """Return the pairs of kinds that never collide."""
        atoms = self._iterate_atoms("never_collide", 2)
        return {tuple(kind.string for kind in atom.symbol.arguments) for atom in atoms}

    def find_refuted(self, evidence_summary: EvidenceSummary) -> set[str]:
        """Return the atoms of the statements that are false unless they have been observed."""
        self._assign_evidence(
            atom for atom in self._encode_evidence(evidence_summary) if not atom.startswith("seen(")
        )
        return {
            self._decode_refuted_atom(symbol) for model in find_models(self._control) for symbol in model
        } - {""}

    def _assign_evidence(self, evidence: Iterable[str]) -> None:
        """Make the external atoms in `evidence` true, and all others false."""
        facts = set(evidence)
        for atom in sorted(facts ^ self._true_externals):
            if literal := self._get_literal(atom):
                self._control.assign_external(literal, atom in facts)
        self._true_externals = facts

    def _find_avatar_parent(self) -> str | None:
        """Return the kind whose leaves are exactly the avatar's kinds, or None."""
        kinds = self._encoder.kinds
        avatars = tuple(name for name in self.kinds if kinds[name].is_avatar)
        ancestors = kinds[avatars[0]].ancestors if avatars else ()
        return next((name for name in ancestors if kinds[name].leaves == avatars), None)

    def _sample_static_kinds(self, theory: Theory, rng: Random | None, omitted_count: int) -> list[str]:
        """In a sampled large space, return the kinds not known to move, less `omitted_count` random ones."""
        if not rng or len(self.kinds) <= MAX_EXHAUSTIVE_KINDS:
            return []
        mobile_kinds = find_mobile_kinds(theory)
        static = [name for name in self.kinds if name not in mobile_kinds]
        return rng.sample(static, max(0, len(static) - omitted_count))

    def _encode_evidence(self, evidence_summary: EvidenceSummary) -> Iterator[str]:
        """Yield the external atoms of asp/core/evidence.lp that `evidence_summary` makes true."""
        for rule in evidence_summary.seen.rules:
            yield from (f"seen({term})" for term in self._encoder.encode_rule_terms(rule))
        for termination in evidence_summary.seen.terminations:
            yield from (f"seen({term})" for term in self._encoder.encode_termination_terms(termination))
        for holder, other_kind in evidence_summary.inventories:
            pair = f"{quote_string(holder)},{quote_string(other_kind)}"
            yield f"collided({pair})"
            for resource, bound, limit in self._conditions:
                min_count, max_count = evidence_summary.get_resource_range(
                    holder, other_kind, resource.string
                )
                if max_count >= limit.number if bound.name == "at_least" else min_count <= limit.number:
                    yield f"condition_observed({pair},{resource},{bound},{limit})"
        for (kind, wins), count in evidence_summary.min_counts.items():
            outcome = "win" if wins else "loss"
            for termination_limit in self._limits:
                if termination_limit >= count:
                    yield f"count_reached({quote_string(kind)},{termination_limit},{outcome})"
        yield from (f"obstacle({quote_string(kind)})" for kind in evidence_summary.obstacles)

    def _decode_statement(self, symbol: clingo.Symbol) -> Statement:
        if self._extension_statements and (statement := self._extension_statements.get(str(symbol))):
            return statement
        first, second, third = symbol.arguments
        name = first.string
        if symbol.name == "goal":
            stype = (
                self._avatar_parent if self._avatar_parent and self._encoder.kinds[name].is_avatar else name
            )
            return Termination(
                "SpriteCounter", Params(stype=stype, limit=second.number, win=third.name == "win")
            )
        is_kind = second.type == clingo.SymbolType.String
        agent = second.string if is_kind else {"eos": EDGE, "time": TIME}[second.name]
        return Rule(name, agent, *self._forms[third.number])

    def _iterate_atoms(self, name: str, arity: int) -> Iterator[clingo.SymbolicAtom]:
        return self._control.symbolic_atoms.by_signature(name, arity)

    def _index_literals(self, name: str, arity: int) -> dict[str, int]:
        return dict(sorted((str(atom.symbol), atom.literal) for atom in self._iterate_atoms(name, arity)))

    def _get_literal(self, atom: str) -> int:
        """Return the program literal of `atom`, or 0 if the program has no such atom."""
        if atom in self._literals:
            return self._literals[atom]
        symbolic_atom = self._control.symbolic_atoms[clingo.parse_term(atom)]
        return symbolic_atom.literal if symbolic_atom else 0


def find_mobile_kinds(theory: Theory) -> set[str]:
    """Return the kinds that are known to move, or that the avatar fires."""
    kinds = get_hierarchy(theory)
    mobile_kinds = {
        effect_property[1]
        for rule in theory.rules
        for effect_property in get_effect_properties(rule, theory.dialect)
        if effect_property[0] == "moves"
    }
    mobile_kinds.update(
        name for name, kind in kinds.items() if kind.is_avatar or ("moves", "itself") in kind.properties
    )
    return mobile_kinds | {str(kinds[name].declared_params.get("stype")) for name in kinds.avatars}
