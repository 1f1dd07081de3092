"""Beam search over single actions, and the risk of an action, which run in prolog/agent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tbrl.engine import Predicate, Rules, State
from tbrl.engine.terms import RawTerm, format_compound

_find_best_plan = Predicate("beam", "find_best_plan", "agent/beam.pl")
_estimate_risk = Predicate("risk", "estimate_risk", "agent/risk.pl", brief=True)
_check_survival = Predicate("risk", "check_survival", "agent/risk.pl", brief=True)


@dataclass(frozen=True, kw_only=True)
class BeamObjective:
    """The fields are documented in prolog/agent/beam.pl."""

    actions: Sequence[str]
    distances: Sequence[int]
    count_values: Mapping[str, float] = field(default_factory=dict)
    resource_values: Mapping[str, float] = field(default_factory=dict)
    point_value: float = 0
    collision_rewards: Mapping[tuple[str, str], float] = field(default_factory=dict)
    accepts_loss: bool = False
    target_kinds: Sequence[str] = ()
    converging_kinds: Sequence[str] = ()
    threats: Sequence[str] = ()
    proximity_cost: float = 0
    projectiles: Sequence[str] = ()
    first_action_risks: Mapping[str, float] = field(default_factory=dict)
    suspendable_kinds: Sequence[str] = ()


class BeamPlan(NamedTuple):
    actions: list[str]
    reward_depth: int
    """The number of actions up to the first that earns a reward, or 0 if none does."""
    final_distance: float


def search_beam(
    rules: Rules, state: State, seed: int, objective: BeamObjective, width: int, depth: int
) -> BeamPlan:
    """Return the best sequence of at most `depth` actions, with the random choices that `seed` gives."""
    fields = vars(objective) | {
        "distances": RawTerm(f"distances({','.join(map(str, objective.distances))})"),
        "rewarded_movers": sorted({mover for mover, _ in objective.collision_rewards}),
        "count_values": _format_pairs(objective.count_values),
        "resource_values": _format_pairs(objective.resource_values),
        "first_action_risks": _format_pairs(objective.first_action_risks),
        "collision_rewards": [
            format_compound("-", format_compound("pair", *pair), reward)
            for pair, reward in objective.collision_rewards.items()
        ],
    }
    return BeamPlan(*_find_best_plan(rules, state, seed, fields, format_compound("-", width, depth)))


def estimate_risk(
    theories: Sequence[Rules],
    state: State,
    seed: int,
    plan: Sequence[str],
    actions: Sequence[str],
    depth: int,
    suspendable_kinds: Sequence[str] = (),
) -> float:
    """Return the fraction of rollouts in which, after `plan[0]`, no `actions` avoid a loss for `depth` ticks.

    Each of `theories` has one rollout, with its own random choices. The rest of `plan` is tried first.
    """
    query = format_compound("query", plan, actions, depth, suspendable_kinds)
    return float(_estimate_risk(theories, state, seed, query))


def is_survivable(
    rules: Rules,
    state: State,
    seed: int,
    plan: Sequence[str],
    actions: Sequence[str],
    depth: int,
    suspendable_kinds: Sequence[str] = (),
) -> bool:
    """Return whether, in one rollout of all of `plan`, some `actions` avoid a loss for `depth` more ticks."""
    query = format_compound("query", plan, actions, depth, suspendable_kinds)
    return bool(_check_survival(rules, state, seed, query))


def _format_pairs(values: Mapping[str, float]) -> list[RawTerm]:
    return [format_compound("-", *pair) for pair in sorted(values.items()) if pair[1]]
