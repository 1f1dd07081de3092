"""The information gain of a collision: Eq. 10 to 12 of Pouncy & Gershman (2022), with a relevance weight."""

import math
from collections import defaultdict

from tbrl.planning.beliefs import OutcomeDistribution
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.collision_probe import ProbeOutcome
from tbrl.planning.situation import Situation


def compute_information(situation: Situation, mover: SpriteGroup, target: SpriteGroup) -> float:
    """Return the relevance times the sum of the outcome's entropy and the probability of a new effect.

    Outcomes that differ only in points count as one. A novel collision adds `novelty_bonus`, so that it is
    tested even if the prior excludes the truth. A push that an obstacle may have hidden is worth repeating,
    however improbable it is.
    """
    beliefs = situation.beliefs
    outcomes: dict[ProbeOutcome, float] = defaultdict(float)
    for outcome, probability in beliefs.predict_outcomes(mover, target).items():
        outcomes[outcome._replace(points=0)] += probability
    information = -sum(p * math.log(p) for p in outcomes.values() if p > 0)
    if beliefs.is_novel(mover, target):
        known_outcome = beliefs.get_outcome(mover, target)._replace(points=0)
        information += situation.config.novelty_bonus + sum(
            probability
            for outcome, probability in outcomes.items()
            if outcome != known_outcome and outcome.has_effect and not _only_destroys(outcome, mover)
        )
    elif (
        information < situation.config.min_retest_entropy
        and len({each.moves_target for each in outcomes}) < 2
    ):
        information = situation.config.novelty_bonus / 2 if situation.doubts_evidence else 0.0
    return information * _compute_relevance(situation, mover, target)


def predict_test_outcomes(
    situation: Situation, mover: SpriteGroup, target: SpriteGroup
) -> OutcomeDistribution:
    """Return the posterior's outcomes, with extra weight on each harm that a tool's test may repeat.

    The weight is `hazard_aversion` times the variance of whether there is an effect, so a certain posterior
    is unchanged.
    """
    outcomes, rewards = situation.beliefs.predict_outcomes(mover, target), situation.rewards
    if mover.kind in rewards.controlled_kinds or not situation.beliefs.is_novel(mover, target):
        return outcomes
    creations = (
        ProbeOutcome(((created, 1),)) for kind, created in sorted(rewards.creations) if kind == mover.kind
    )
    harms = [outcome for outcome in creations if list_created_obstacles(situation, outcome)]
    if target.kind in rewards.hazards:
        harms.append(ProbeOutcome(((mover.kind, -1),)))
    effect_probability = sum(p for outcome, p in outcomes.items() if outcome.has_effect)
    harm_weight = situation.config.hazard_aversion * effect_probability * max(0, 1 - effect_probability)
    weights = {**outcomes, **{harm: outcomes.get(harm, 0) + harm_weight for harm in harms}}
    total = sum(weights.values())
    return {outcome: weight / total for outcome, weight in weights.items()}


def list_created_obstacles(situation: Situation, outcome: ProbeOutcome) -> list[str]:
    """Return the kinds that `outcome` creates, that are known to block the avatar and that stay."""
    beliefs, avatar = situation.beliefs, situation.avatar
    return [
        kind
        for kind, change in outcome.count_changes
        if change > 0
        and kind not in situation.rewards.clearable_kinds
        and not beliefs.is_untested(avatar.kind, kind)
        and beliefs.get_outcome(avatar, SpriteGroup(kind)) == ProbeOutcome(is_blocked=True)
    ]


def _only_destroys(outcome: ProbeOutcome, mover: SpriteGroup) -> bool:
    return outcome.count_changes == ((mover.kind, -1),)


def _compute_relevance(situation: Situation, mover: SpriteGroup, target: SpriteGroup) -> float:
    """Return a weight for what the outcome could change. It is low for a tool on a numerous kind."""
    background_count = situation.config.background_count
    rarity = background_count / max(background_count, situation.count_sprites(frozenset([target.kind])))
    if situation.beliefs.kinds[mover.kind].is_avatar:
        return (
            max(rarity, situation.config.min_avatar_relevance)
            if situation.beliefs.is_untested(mover.kind, target.kind)
            else rarity
        )
    if mover.kind in situation.rewards.controlled_kinds:
        return (
            1.0
            if target.kind in situation.beliefs.dynamic_kinds
            else situation.config.static_shot_relevance * rarity
        )
    is_removable = target.kind in situation.rewards.clearable_kinds
    outcomes = predict_test_outcomes(situation, mover, target)
    survival_probability = sum(p for outcome, p in outcomes.items() if not _only_destroys(outcome, mover))
    return float(
        survival_probability
        * rarity**2
        * (situation.config.removable_target_relevance if is_removable else 1)
    )
