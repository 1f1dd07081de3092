"""The agent's posterior in the user's own names for the kinds."""

from collections.abc import Mapping

from tbrl.environment.anonymizer import Anonymizer
from tbrl.environment.observation import PLAYER
from tbrl.errors import InputError, format_suggestion
from tbrl.inference.particle import Particle
from tbrl.inference.posterior import TheoryPosterior
from tbrl.inference.protocol import LearningPosterior
from tbrl.language import EDGE, TIME, Kind, Rule, Termination, Theory, get_hierarchy, parse_line, rename_kinds
from tbrl.language.validation import validate_statement
from tbrl.prior import Statement
from tbrl.prior.compiler.query_compiler import parse_query


class NamedPosterior:
    """`game` supplies the parents, the order and the LevelMapping of the theories that this returns."""

    def __init__(self, posterior: LearningPosterior, anonymizer: Anonymizer) -> None:
        self.anonymous, self._anonymizer = posterior, anonymizer
        self.game = Theory(posterior.evidence.seen.dialect)

    def get_particles(self) -> list[Particle]:
        """Return the best distinct theories, the most probable first. Their weights sum to 1."""
        self._require_observation()
        return [
            Particle(
                self.rename_theory(particle.theory),
                self.rename_theory(particle.explanation),
                tuple(map(self.rename_statement, particle.guesses)),
                particle.broken,
                particle.weight,
            )
            for particle in self.anonymous.get_beliefs().particles
        ]

    def estimate_probability(self, statement: str | Statement) -> float:
        """Return the probability that the game has `statement`, a line of VGDL about kinds seen so far."""
        self._require_observation()
        seen = self.anonymous.evidence.seen
        theory = self.rename_theory(seen)
        parsed = parse_line(statement, theory) if isinstance(statement, str) else statement
        validate_statement(parsed, theory)
        avatars = {
            self._anonymizer.deanonymize_name(name, seen, self.game)
            for name in (PLAYER, *get_hierarchy(seen).avatars)
        }

        def anonymize_name(name: str) -> str:
            if isinstance(parsed, Termination) and name in avatars:
                return PLAYER
            return name if name in (EDGE, TIME) and name not in self._anonymizer.ids else self._get_id(name)

        return self.anonymous.estimate_probability(rename_kinds(parsed, theory, anonymize_name))

    def estimate_query_probability(self, body: str, unseen: float | None = None) -> float:
        """Return the probability that the ASP rule body `body` holds, as `tbrl ask --query` defines it.

        If it names a kind that no observation has had, return `unseen`, or raise InputError if that is None.
        """
        self._require_observation()
        query, ids, hierarchy = parse_query(body), self._anonymizer.ids, get_hierarchy(self.game)
        seen_leaves = get_hierarchy(self.anonymous.evidence.seen).leaves
        leaves_by_name = {
            name: leaves
            for name in (*ids, *hierarchy)
            if (
                leaves := [
                    ids[leaf]
                    for leaf in hierarchy.get_leaves(name) or (name,)
                    if ids.get(leaf) in seen_leaves
                ]
            )
        }
        if unseen is not None and not leaves_by_name.keys() >= set(query.kind_names):
            return unseen
        return self.anonymous.estimate_query_probability(query.bind_leaves(leaves_by_name))

    def predict_collision(self, kind: str, other_kind: str) -> dict[tuple[Rule, ...], float]:
        """Return the probability of each complete set of rules on the two kinds, the most probable first."""
        posterior, ids = self._require_marginals(), (self._get_id(kind), self._get_id(other_kind))
        return {
            tuple(map(self.rename_statement, rules)): p
            for rules, p in posterior.predict_collision(*ids).items()
        }

    def get_termination_probabilities(self) -> dict[Termination, float]:
        self._require_observation()
        probabilities = self.anonymous.get_beliefs().termination_probabilities
        return {self.rename_statement(termination): p for termination, p in probabilities.items()}

    def get_class_probabilities(self, kind: str) -> dict[Kind, float]:
        """Return the probability of each candidate declaration of `kind`, the most probable first."""
        seen, kind_id = self.anonymous.evidence.seen, self._get_id(kind)
        probabilities: Mapping[Kind, float] = self.anonymous.get_class_probabilities(kind_id) or {
            declaration: 1.0 for declaration in seen.kinds if declaration.name == kind_id
        }
        return {
            self._anonymizer.deanonymize_kind(each, seen, self.game): p for each, p in probabilities.items()
        }

    def rename_theory(self, theory: Theory) -> Theory:
        return self._anonymizer.deanonymize_theory(theory, self.game)

    def rename_statement[S: Rule | Termination](self, statement: S) -> S:
        return self._anonymizer.deanonymize_statement(statement, self.anonymous.evidence.seen, self.game)

    def _get_id(self, name: str) -> str:
        if name not in self._anonymizer.ids:
            raise InputError(
                f"no observation has had the kind '{name}'{format_suggestion(name, self._anonymizer.ids)}"
            )
        return self._anonymizer.ids[name]

    def _require_observation(self) -> None:
        if not self.anonymous.evidence.seen.kinds:
            raise InputError("the agent has no beliefs until start_episode has been called")

    def _require_marginals(self) -> TheoryPosterior:
        if not isinstance(self.anonymous, TheoryPosterior):
            raise InputError("the paper's agent has only particles: use get_particles")
        return self.anonymous
