"""The planning task: an agent's three runs of a game, and the measures of any player's runs (section 4.3)."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from tbrl.agent.episode_runner import EpisodeRunner
from tbrl.agent.registry import AGENT_SPECS
from tbrl.engine import Game
from tbrl.language import Theory, get_hierarchy, get_vocabulary_entry, resolve_settings
from tbrl.prior import Prior
from tbrl.records import BeliefsEntry, Header, RecordedRun
from tbrl.records.writer import BufferedRecorder
from tbrl.studies.biases.questions import Block, get_question_rows

RUNS, MAX_STEPS = 3, 250
INTERACTIONS = (
    "avatar/reward",
    "avatar/hazard",
    "avatar/blocker",
    "tool/target",
    "tool/tool",
    "tool/blocker",
)
"""The collision categories of Figure 5b. The avatar pushing a tool only enables them, and is not counted."""


def play_block(block: Block, header: Header, prior: Prior) -> str:
    """Play `block` with the agent that `header` names, and return the text of its record."""
    recorder = BufferedRecorder(replace(header, questions=get_question_rows([block])))
    episode_runner = EpisodeRunner(
        block.theory.dialect, prior, header.seed, recorder=recorder, agent_spec=AGENT_SPECS[header.player]
    )
    episode_runner.play_levels(
        [Game(block.theory, block.level)], RUNS, keep_playing=True, max_steps=MAX_STEPS
    )
    return recorder.drain_buffer().decode()


def measure_runs(block: Block, runs: Sequence[RecordedRun]) -> Iterator[dict[str, Any]]:
    """Yield a row for each finished run. `learning` is true up to and including the first win."""
    categories, is_learning = _categorize_collisions(block.theory), True
    for run_number, run in enumerate((run for run in runs if run.outcome), 1):
        steps = run.steps
        counts = Counter(categories.get(tuple(collision)) for step in steps for collision in step.contacts)
        yield {
            "game": block.name,
            "run": run_number,
            "outcome": run.outcome,
            "steps": len(steps),
            "score": steps[-1].score if steps else 0,
            "learning": is_learning,
        } | {category: counts[category] for category in INTERACTIONS}
        is_learning = is_learning and run.outcome != "win"


def compute_perfect_shares(runs: Sequence[RecordedRun], weights: Mapping[str, float]) -> Iterator[float]:
    """Yield each posterior's share of particles that satisfy every bias of non-zero weight (Figure 7)."""
    for entry in (entry for run in runs for entry in run.entries):
        if isinstance(entry, BeliefsEntry):
            is_perfect = [not any(weights[name] for name in particle.broken) for particle in entry.particles]
            yield sum(is_perfect) / len(is_perfect)


def _categorize_collisions(theory: Theory) -> dict[tuple[str, ...], str]:
    """Return the category of each pair of a moving kind and a kind that it collides with.

    The paper does not define the categories. Here tools can be pushed, targets are changed by tools, rewards
    increase the score, hazards kill the avatar, and blockers have no other effect.
    """
    hierarchy = get_hierarchy(theory)
    avatars = set(hierarchy.avatars)
    roles: dict[str, set[str]] = defaultdict(set)
    changed_by: set[tuple[str, str]] = set()
    for rule in theory.rules:
        entry, settings = get_vocabulary_entry(rule, theory.dialect), resolve_settings(rule, theory.dialect)
        properties = entry.get_properties(settings) if entry else ()
        score_changes = [settings["scoreChange"]] if "scoreChange" in settings else []
        score_changes += [
            settings[effect_property[1]] for effect_property in properties if effect_property[0] == "pays"
        ]
        for patient in hierarchy.get_leaves(rule.patient):
            for agent in hierarchy.get_leaves(rule.agent):
                kinds_by_role = {"patient": (patient, agent), "agent": (agent, patient)}
                for verb, rule_role in (
                    effect_property
                    for effect_property in properties
                    if len(effect_property) == 2 and effect_property[1] in kinds_by_role
                ):
                    kind, cause = kinds_by_role[rule_role]
                    if verb == "moves" and cause in avatars:
                        roles["tool"].add(kind)
                    elif verb == "removes" and kind in avatars:
                        roles["hazard"].add(cause)
                    elif verb in ("moves", "removes"):
                        changed_by.add((kind, cause))
                if avatars & {patient, agent} and any(float(str(value)) > 0 for value in score_changes):
                    roles["reward"].update({patient, agent} - avatars)
    tools = roles["tool"]
    targets = {kind for kind, cause in changed_by if cause in tools}
    collected = {kind for kind, cause in changed_by if cause in avatars}
    categories: dict[tuple[str, ...], str] = {}
    for other_kind in set(hierarchy.leaves) - avatars:
        role = (
            "hazard"
            if other_kind in roles["hazard"]
            else "reward"
            if other_kind in roles["reward"] | collected
            else "blocker"
        )
        categories |= {
            (avatar, other_kind): f"avatar/{role}" for avatar in avatars if other_kind not in tools
        }
        for tool in tools:
            is_target = (other_kind, tool) in changed_by or (
                other_kind in targets and other_kind not in tools
            )
            categories[tool, other_kind] = (
                f"tool/{'target' if is_target else 'tool' if other_kind in tools else 'blocker'}"
            )
    return categories
