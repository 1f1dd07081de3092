"""One side of a replay: the selected runs of one record, and their title."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from tbrl.errors import InputError, SourceLocation
from tbrl.interfaces.replay.belief_timeline import BeliefTimeline, TimelineEntry, build_belief_timeline
from tbrl.interfaces.replay.frames import Animation, build_animation
from tbrl.language.files import PathLike
from tbrl.prior import Prior
from tbrl.records import Record
from tbrl.records.entries import FILE_NAME
lazy from tbrl.interfaces.replay.inferred_beliefs import infer_entries


class ReplayPanel:
    """`run_numbers` count from 1, and default to all runs. Errors name `path`, or else `title`.

    With a `prior`, a player whose record holds no beliefs is shown with those that `tbrl analyze` infers.
    """

    def __init__(
        self,
        record: Record,
        title: str,
        run_numbers: Iterable[int] = (),
        path: str = "",
        prior: Prior | None = None,
        seed: int = 0,
    ) -> None:
        self.header, self.title, self.path = record.header, title, path or title
        episodes = record.episodes
        if not episodes:
            raise InputError("the record has no run to show", self.path)
        self.run_numbers = sorted(set(run_numbers) or range(1, len(episodes) + 1))
        if invalid := [number for number in self.run_numbers if not 1 <= number <= len(episodes)]:
            raise InputError(f"the record has runs 1 to {len(episodes)}, and no run {invalid[0]}", self.path)
        self.runs = [episodes[number - 1] for number in self.run_numbers]
        self._record, self._prior, self._seed = record, prior, seed
        self.timeline = self._build_timeline({})

    @cached_property
    def inferred_timeline(self) -> BeliefTimeline | None:
        """`timeline` with inferred beliefs, or None if there are none to add."""
        if not self._prior or self.header.weights or self.timeline.posteriors or not self._record.runs:
            return None
        entries = infer_entries(self._record, {run.source for run in self.runs}, self._prior, self._seed)
        return self._build_timeline(entries) if entries else None

    @property
    def bias_weights(self) -> Mapping[str, float]:
        return self._prior.weights if self._prior and self.inferred_timeline else self.header.weights

    def _build_timeline(self, entries: Mapping[SourceLocation, Sequence[TimelineEntry]]) -> BeliefTimeline:
        is_agent = bool(self.header.weights)
        return build_belief_timeline(self._record.episodes, self.run_numbers, is_agent, entries)

    @cached_property
    def animations(self) -> list[Animation]:
        return [build_animation(run) for run in self.runs]


def choose_titles(paths: Sequence[PathLike]) -> list[str]:
    """Return a distinct title for each of one or two record paths: the shortest suffix that differs."""
    absolute_paths = [Path(os.path.abspath(path)) for path in paths]
    parts = [(path.parent if path.name == FILE_NAME else path).parts for path in absolute_paths]
    for length in range(1, max(map(len, parts)) + 1):
        titles = [Path(*components[-length:]).as_posix() for components in parts]
        if len(set(titles)) == len(titles):
            return titles
    return [f"{parts[0][-1]} ({side})" for side in ("left", "right")]
