"""The cues of a game that nobody has played: its levels' first frames, and a short rollout of each.

>>> from tbrl.language import read_theory
>>> sorted(cue for kind, cue in compute_cues(read_theory("fill_the_gaps")) if kind == "type5")
['clustered', 'several']
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from tbrl.environment.cues import CueTracker
from tbrl.environment.observation import Observation
from tbrl.language import Cues, Level, Theory, get_hierarchy
from tbrl.language.diagnostics import diagnose_theory
from tbrl.prior import Prior
from tbrl.prior.bias_inputs import reads_cues
lazy from tbrl.engine import Game

ROLLOUT_TICKS = 40
"""The ticks for which the avatar waits in a level. An episode that ends restarts with another seed."""
MAX_ROLLOUT_LEVELS = 10
"""Later levels give only their first frame."""


def attach_cues(theory: Theory, prior: Prior) -> Theory:
    """Return `theory` with the cues of its levels, if it has none yet and a bias of `prior` reads them."""
    return replace(theory, cues=compute_cues(theory)) if not theory.cues and reads_cues(prior) else theory


def compute_cues(theory: Theory, levels: Iterable[Level] | None = None) -> Cues:
    """Return the cues of `levels`, by default those of `theory`. An unplayable theory shows no motion."""
    return _compute_cues(theory, theory.levels if levels is None else tuple(levels))


@lru_cache(maxsize=8)
def _compute_cues(theory: Theory, levels: tuple[Level, ...]) -> Cues:
    tracker, avatars = CueTracker(), get_hierarchy(theory).avatars

    def build_frame(level: Level, sprites: Mapping[str, list[list[float]]]) -> Observation:
        avatar = next((kind for kind in sprites if kind in avatars), None)
        return Observation(level.width, level.height, sprites, avatar)

    can_move = theory.dialect != "paper" and diagnose_theory(theory)[1] is None
    for index, level in enumerate(levels):
        first_frame = build_frame(level, _group_positions(level))
        tracker.start_episode(first_frame)
        if not can_move or index >= MAX_ROLLOUT_LEVELS:
            continue
        game = Game(theory, level)
        state = game.reset(seed=0)
        for tick in range(1, ROLLOUT_TICKS + 1):
            state = game.step(state, "wait")
            tracker.observe_frame(build_frame(level, state.sprites()))
            if state.outcome:
                state = game.reset(seed=tick)
                tracker.start_episode(first_frame)
    return tracker.get_cues()


def _group_positions(level: Level) -> dict[str, list[list[float]]]:
    positions: dict[str, list[list[float]]] = defaultdict(list)
    for kind, x, y, _ in sorted(level.placements):
        positions[kind].append([x, y])
    return dict(positions)
