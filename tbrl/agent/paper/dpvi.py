"""The posterior of the paper's agent: the top particle of each of N_A runs of Algorithm 3."""

from dataclasses import replace

import numpy as np

from tbrl.agent.paper.coordinate_ascent import DISTRIBUTION_COUNT, AscentStart, CoordinateAscent
from tbrl.agent.paper.particle import PaperParticle
from tbrl.agent.paper.posterior import ParticlePosterior
from tbrl.errors import InputError
from tbrl.language import Theory, get_hierarchy, rename_kinds
from tbrl.language.validation import validate_statement
from tbrl.prior import EvidenceSummary, Proposal, Statement, replace_statements


class CoordinateAscentDpvi(ParticlePosterior):
    """Restarts the search on new evidence, then weights the theories by replay in the engine."""

    _searched_version: object = None

    def _search_particles(self, previous_particles: list[PaperParticle]) -> list[PaperParticle]:
        evidence, seen = self.evidence, self.evidence.seen
        if self._searched_version == evidence.version and all(
            self._log.compute_log_likelihood(particle) == 0 for particle in previous_particles[:1]
        ):
            return self._rank_particles(previous_particles)
        self._searched_version = evidence.version
        slot_names = _assign_slot_names(seen)
        kind_ids = {name: kind for kind, name in slot_names.items()}
        evidence_summary = EvidenceSummary(_rename_theory(slot_names, seen))
        evidence_summary.merge_summary(evidence, slot_names)
        ascent = CoordinateAscent(
            evidence_summary,
            self.prior,
            np.random.default_rng(self._rng.getrandbits(64)),
            self._particle_count,
        )
        optima = ascent.find_local_optima([AscentStart(self.prior)] * DISTRIBUTION_COUNT)
        relevances = ascent.slots.compute_goal_relevance(
            np.array([optimum.statement_indices for optimum in optima])
        )
        observed_indices = set(ascent.observed_indices)
        particles = {}
        for optimum, relevance in zip(optima, relevances, strict=True):
            guesses = dict.fromkeys(
                rename_kinds(statement, seen, kind_ids.__getitem__)
                for statement in ascent.decode_guesses(optimum)
                if _is_valid(statement, evidence_summary.seen)
                and ascent.slots.find_index(statement) not in observed_indices
            )
            relevance_by_pair = {
                frozenset(map(kind_ids.get, pair, pair, strict=False)): value
                for pair, value in relevance.items()
            }
            proposal = Proposal(tuple(guesses), optimum.penalties, relevance_by_pair)
            particles[frozenset(guesses), optimum.penalties] = PaperParticle(seen, proposal)
        return self._rank_particles(particles.values())


def _assign_slot_names(theory: Theory) -> dict[str, str]:
    """Map each kind to a name that depends on its appearance, not its id, so all seeds share a grounding."""
    kinds = get_hierarchy(theory)
    ordered = sorted(
        (kind.name for kind in theory.kinds),
        key=lambda name: (len(kinds[name].ancestors), kinds[name].is_leaf, kinds[name].colour or ""),
    )
    return {name: f"s{rank:02}" for rank, name in enumerate(ordered)}


def _rename_theory(slot_names: dict[str, str], theory: Theory) -> Theory:
    kinds = (
        replace(k, name=slot_names[k.name], parent=k.parent and slot_names[k.parent]) for k in theory.kinds
    )
    kinds_only = Theory(theory.dialect, tuple(sorted(kinds, key=lambda kind: kind.name)))
    return replace_statements(
        kinds_only,
        (rename_kinds(statement, theory, slot_names.__getitem__) for statement in theory.statements),
    )


def _is_valid(statement: Statement, theory: Theory) -> bool:
    try:
        validate_statement(statement, theory)
    except InputError:
        return False
    return True
