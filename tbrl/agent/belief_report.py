"""The agent's beliefs in the game's own names, for the result of `solve` and for its record."""

from collections.abc import Iterable, Mapping

from tbrl.agent.agent import Agent
from tbrl.agent.result import FailureReason, Result, Run, format_hypothesis
from tbrl.inference.predictive import get_guess_position
from tbrl.inference.protocol import Beliefs
from tbrl.language import (
    Kind,
    Termination,
    Theory,
    format_statement,
    get_hierarchy,
    rename_kinds,
    resolve_settings,
)
from tbrl.language.settings import normalize_statement
from tbrl.prior import Hypothesis, Statement, replace_statements
from tbrl.prior.hypothesis_space import find_mobile_kinds
from tbrl.records import BeliefsEntry, ParticleEntry

MIN_GUESS_PROBABILITY = 0.5
"""A statement that no observation requires is in the learned theory only if it is more probable than this."""


class BeliefReporter:
    def __init__(self, agent: Agent) -> None:
        self._agent, self._posterior = agent, agent.posterior
        self.revealed_statements: set[Statement] = set()
        """The statements that some step has revealed in full."""

    def build_result(
        self, runs: list[Run], failures: Mapping[str, FailureReason], beliefs: Beliefs | None
    ) -> Result:
        """Return the learned theory under `beliefs`, or the working theory with no probabilities."""
        evidence, names = self._agent.evidence, self._agent.anonymizer.names
        theory = _add_probable_guesses(beliefs) if beliefs else evidence.seen
        learned = self._posterior.rename_theory(theory)
        guesses = self._select_unobserved(learned.statements)
        probabilities = self._rename_probabilities(beliefs) if beliefs else {}
        class_probabilities = {each.name: p for each, p in probabilities.items() if isinstance(each, Kind)}
        presumed = evidence.list_presumed()
        presumed_names = {names[each.name] for each in presumed if isinstance(each, Kind)}
        assumed = frozenset[Hypothesis](
            (
                *(self._posterior.rename_statement(each) for each in presumed if not isinstance(each, Kind)),
                *(kind for kind in learned.kinds if kind.name in presumed_names),
            )
        )
        mobile_kinds = find_mobile_kinds(theory)
        leaves = [name for name in get_hierarchy(theory).leaves if name in names]
        untested_pairs = {
            frozenset((kind, other_kind)): (names[kind], names[other_kind])
            for kind in reversed(leaves)
            for other_kind in leaves
            if kind in mobile_kinds
            and (kind, other_kind) not in evidence.inventories
            and self._can_collide(kind, other_kind)
        }
        return Result(
            runs,
            learned,
            guesses,
            failures,
            frozenset(names[kind] for kind in evidence.sprite_classes.list_given_kinds()),
            {each: probabilities[each] for each in guesses if each in probabilities and each not in assumed}
            | {
                kind: class_probabilities[kind.name]
                for kind in learned.kinds
                if kind.name in class_probabilities and kind not in assumed
            },
            tuple(sorted(untested_pairs.values())),
            assumed,
        )

    def build_entry(self, beliefs: Beliefs) -> BeliefsEntry:
        dialect, rename = self._posterior.game.dialect, self._posterior.rename_statement
        entries = []
        for particle in beliefs.particles:
            inferred_statements = self._select_unobserved(map(rename, particle.explanation.statements))
            texts = [
                format_statement(each, dialect)
                for each in (*inferred_statements, *map(rename, particle.guesses))
            ]
            entries.append(ParticleEntry(particle.weight, texts, sorted(particle.broken)))
        probabilities = {
            format_hypothesis(each, dialect): round(p, 3)
            for each, p in self._rename_probabilities(beliefs).items()
            if isinstance(each, Kind) or self._select_unobserved([each])
        }
        return BeliefsEntry(entries, probabilities)

    def get_winning_terminations(self, beliefs: Beliefs | None) -> dict[Termination, float]:
        """Return the working theory's winning terminations or, if it has none, those of `beliefs`."""
        seen = self._agent.evidence.seen
        probabilities = beliefs.termination_probabilities if beliefs else {}
        for terminations in (seen.terminations, probabilities):
            if wins := [each for each in terminations if resolve_settings(each, seen.dialect)["win"]]:
                return {
                    self._posterior.rename_statement(each): probabilities.get(each, 1.0)
                    if terminations is probabilities
                    else 1.0
                    for each in wins
                }
        return {}

    def _can_collide(self, kind: str, other_kind: str) -> bool:
        kinds = get_hierarchy(self._agent.evidence.seen)
        has_peers = self._agent.evidence.evidence.count_ranges.get(kind, (0, 0))[1] > 1
        return (
            has_peers if kind == other_kind else not (kinds[kind].is_avatar and kinds[other_kind].is_avatar)
        )

    def _rename_probabilities(self, beliefs: Beliefs) -> dict[Hypothesis, float]:
        seen, game = self._agent.evidence.seen, self._posterior.game
        return {
            self._agent.anonymizer.deanonymize_kind(each, seen, game)
            if isinstance(each, Kind)
            else self._posterior.rename_statement(each): p
            for each, p in beliefs.probabilities.items()
        }

    def _select_unobserved(self, statements: Iterable[Statement]) -> tuple[Statement, ...]:
        """Return those of `statements`, in the game's names, that no step has revealed in full."""
        revealed = set(map(self._normalize_statement, self.revealed_statements))
        return tuple(each for each in statements if self._normalize_statement(each) not in revealed)

    def _normalize_statement(self, statement: Statement) -> Statement:
        """Replace each name by its leaf kinds. For a termination, omit the kinds that never appeared."""
        game = self._posterior.game
        kinds = get_hierarchy(game)

        def expand_name(name: str) -> str:
            leaves = kinds.get_leaves(name)
            if isinstance(statement, Termination):
                leaves = tuple(leaf for leaf in leaves if leaf in self._agent.anonymizer.ids)
            return ",".join(leaves) or name

        return normalize_statement(rename_kinds(statement, game, expand_name), game.dialect)


def _add_probable_guesses(beliefs: Beliefs) -> Theory:
    """Return the best particle's explanation, with each other statement that is probably true."""
    explanation = beliefs.particles[0].explanation
    alternatives = {each for particle in beliefs.particles for each in particle.explanation.statements}
    guesses = [
        each
        for each, probability in beliefs.probabilities.items()
        if probability > MIN_GUESS_PROBABILITY and not isinstance(each, Kind) and each not in alternatives
    ]
    first_guesses = [guess for guess in guesses if get_guess_position(guess, explanation) < 0]
    return replace_statements(explanation, dict.fromkeys((*first_guesses, *explanation.statements, *guesses)))
