"""Divide the points of one tick among its scenes."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from tbrl.inference.likelihood import Replay
from tbrl.inference.scene import Scene


def assign_score(scenes: Sequence[Scene], points: int, get_replay: Callable[[Scene], Replay]) -> list[Scene]:
    """Return `scenes` with their shares of the tick's `points`, where those can be told apart."""
    if not points:
        return [replace(scene, score=0) for scene in scenes]
    scores = {scene: round(get_replay(scene).score) for scene in scenes}
    if error := points - sum(scores.values()):
        ranks = {
            scene: (
                bool(get_replay(scene).differences.error_count),
                scene.is_eventful,
                bool(scores[scene]),
                bool(scene.avatar) and not scene.is_eventful,
            )
            for scene in scenes
        }
        suspects: Collection[Scene] = [scene for scene in scenes if ranks[scene] == max(ranks.values())]
        if len({scene.kinds for scene in suspects}) != 1 or error % len(suspects):
            return list(scenes)
        scores.update({scene: scores[scene] + error // len(suspects) for scene in suspects})
    return [replace(scene, score=score) for scene, score in scores.items()]
