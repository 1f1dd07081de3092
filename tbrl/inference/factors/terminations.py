"""The hypothesis factor for terminations: every one that explains an episode's end and no state refutes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice

from tbrl.engine import Rules
from tbrl.environment.observation import PLAYER, UNION_SEPARATOR, Observation
from tbrl.environment.observation_modes import ObservationMode
from tbrl.inference.belief_state import get_count_termination, is_timeout
from tbrl.inference.evidence import Evidence, TerminalStep
from tbrl.inference.factors.protocol import Choice, HypothesisFactor
from tbrl.inference.learning_table import is_order_ignored
from tbrl.inference.transition import Transition
from tbrl.language import (
    Dialect,
    Level,
    Params,
    Termination,
    Theory,
    Value,
    get_hierarchy,
    get_vocabulary,
    resolve_settings,
)
from tbrl.prior import Hypothesis
from tbrl.prior.base_rates import TERMINATION_LIMITS, BaseRates

_MAX_GROUPS, _MAX_GROUP_EXPANSIONS = 6, 200


class TerminationFactor(HypothesisFactor):
    """Groups the terminal steps that one termination can explain. Each group is a choice."""

    def __init__(self, evidence: Evidence, mode: ObservationMode, dialect: Dialect) -> None:
        self._evidence, self._mode, self._dialect = evidence, mode, dialect
        self._groups: list[list[Termination]] = []
        self._presumed: dict[Termination, None] = {}
        self._open_steps: list[TerminalStep] = []
        """The terminal steps whose terminations were neither revealed nor presumed."""
        self.unexplained_count = 0
        """The number of terminal steps that no termination explains."""
        self.inferred_parents: dict[str, tuple[str, ...]] = {}
        """The leaves of each parent kind that exists only because `terminations` counts them together."""

    @property
    def terminations(self) -> tuple[Termination, ...]:
        """Those that are presumed or revealed, and the adopted one of each group."""
        adopted = (group[0] for group in self._groups)
        return tuple(dict.fromkeys((*self._presumed, *self._evidence.revealed_terminations, *adopted)))

    def list_presumed(self) -> list[Termination]:
        return list(self._presumed)

    def presume_terminations(self, terminations: Iterable[Termination]) -> None:
        self._presumed = dict.fromkeys(terminations)

    def observe_transition(self, transition: Transition, theory: Theory, rates: BaseRates) -> None:
        """Record the counts, and retract each termination that a non-terminal state satisfies."""
        evidence, observation, tick_count = self._evidence, transition.observation, transition.tracker.tick
        satisfied = [
            termination
            for termination in (*self._presumed, *evidence.revealed_terminations)
            if _is_satisfied(termination, observation, tick_count, theory)
        ]
        for termination in () if observation.outcome else satisfied:
            self._presumed.pop(termination, None)
            evidence.revealed_terminations.pop(termination, None)
        causes = self._find_known_causes(observation, satisfied)
        for termination in causes:
            self._presumed.pop(termination, None)
            evidence.revealed_terminations[termination] = None
        previous_counts, counts = _count_sprites(transition.previous_observation), _count_sprites(observation)
        has_changed = evidence.add_counts(previous_counts, counts, tick_count, observation.outcome)
        if observation.outcome and not causes and not self._mode.reveals_terminations:
            self._open_steps.append(evidence.terminal_steps[-1])
        if has_changed and self._open_steps:
            self._explain_by_parents(self._update_groups(rates), theory)

    def record_min_counts(self, observation: Observation, theory: Theory) -> None:
        """Record the counts that refute terminations, which would have been observed if they existed.

        When an episode ends, a dialect that ignores order reports every termination with that outcome, and a
        loss masks a win. The other dialects report only the first termination, which may mask any other.
        """
        if observation.outcome and not (is_order_ignored(self._dialect) and self._mode.reveals_terminations):
            return
        counts = _count_sprites(observation)
        leaves = (kind for kind in theory.kinds if kind.sprite_class)
        self._evidence.add_min_counts(
            {kind.name: counts.get(PLAYER if kind.parent == PLAYER else kind.name, 0) for kind in leaves},
            (False,) if observation.outcome == "loss" else (True, False),
        )

    def list_choices(self) -> list[Choice]:
        return [dict.fromkeys(group, 0.0) for group in self._groups if len(group) > 1]

    def adopt_hypothesis(self, choice: Choice, hypothesis: Hypothesis) -> None:
        for group in self._groups:
            if group[0] in choice:
                group.sort(key=lambda termination: termination != hypothesis)

    def _find_known_causes(
        self, observation: Observation, satisfied: Sequence[Termination]
    ) -> Sequence[Termination]:
        """Return the revealed terminations, or else the first of `satisfied` that has the outcome."""
        if self._mode.reveals_terminations or not observation.outcome:
            return observation.terminations
        is_win = observation.outcome == "win"
        return [each for each in satisfied if resolve_settings(each, self._dialect)["win"] == is_win][:1]

    def _update_groups(self, rates: BaseRates) -> list[TerminalStep]:
        """Explain the open steps, and return those that no termination on the known kinds explains.

        A step joins a group unless their common causes are far less probable.
        """
        self._groups, unexplained_steps = [], []
        for step in self._open_steps:
            probabilities = {
                each: rates.compute_probability(each) for each in self._generate_terminations(step)
            }
            candidates = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
            unexplained_steps += [step] * (not candidates)
            for group in self._groups if candidates else ():
                shared = [termination for termination in group if termination in probabilities]
                if (
                    shared
                    and probabilities[shared[0]]
                    >= rates.compute_probability(group[0]) * probabilities[candidates[0]]
                ):
                    group[:] = shared
                    break
            else:
                self._groups += [candidates] * bool(candidates)
        return unexplained_steps

    def _explain_by_parents(self, steps: Iterable[TerminalStep], theory: Theory) -> None:
        """Count a new parent kind, for each step whose absent kinds are more than a termination can name."""
        parents = {
            frozenset(kind.leaves): name
            for name, kind in get_hierarchy(theory).items()
            if not (kind.is_leaf or name == PLAYER or name in self.inferred_parents)
        }
        self.inferred_parents, self.unexplained_count = {}, 0
        for step in steps:
            if not (leaves := self._find_parent_leaves(step, parents)):
                self.unexplained_count += 1
                continue
            if leaves not in parents:
                parents[leaves] = UNION_SEPARATOR.join(sorted(leaves))
                self.inferred_parents[parents[leaves]] = tuple(sorted(leaves))
            group = list(self._build_counter([parents[leaves]], 0, step.is_win, "at_most"))
            self._groups += [group] * (group not in self._groups)

    def _find_parent_leaves(
        self, step: TerminalStep, parents: Collection[frozenset[str]]
    ) -> frozenset[str] | None:
        """Return kinds that were all absent only after `step`, and that form a tree with `parents`."""
        for kind in sorted(step.previous_counts.keys() - {*step.counts, PLAYER}):
            for group in self._find_absent_groups(kind, step):
                leaves = frozenset(group).union(*(each for each in parents if not each.isdisjoint(group)))
                if len(leaves) > 1 and leaves.isdisjoint(step.counts):
                    return leaves
        return None

    def _generate_terminations(self, step: TerminalStep) -> Iterator[Termination]:
        """Yield the terminations that hold after `step` and in no non-terminal state, the avatar's first."""
        is_win, counts, previous_counts, tick_count = step
        ranges = self._evidence.count_ranges
        for kind in sorted({*counts, *previous_counts}, key=lambda kind: (kind != PLAYER, kind)):
            count, previous_count = counts.get(kind, 0), previous_counts.get(kind, 0)
            min_count, max_count = ranges.get(kind, (previous_count, previous_count))
            if any(kind not in kinds for kinds in self._evidence.nonterminal_kind_sets):
                min_count = 0
            limits = [count, *TERMINATION_LIMITS[count + 1 :]]
            for limit in (limit for limit in limits if limit < min(min_count, previous_count)):
                yield from self._build_counter([kind], limit, is_win, "at_most")
            if count > max(max_count, previous_count):
                yield from self._build_counter([kind], count, is_win, "at_least")
            for group in (
                self._find_absent_groups(kind, step) if count == min_count == 0 < previous_count else ()
            ):
                yield from self._build_counter(group, 0, is_win, "at_most")
        if tick_count > self._evidence.max_ticks:
            for entry in get_vocabulary(self._dialect).terminations.values():
                if ("times",) in entry.properties:
                    limit = tick_count - _measure_timeout_delay(entry.name, self._dialect)
                    yield Termination(entry.name, Params(limit=limit, win=is_win))

    def _find_absent_groups(self, kind: str, step: TerminalStep) -> list[list[str]]:
        """Return small sets with `kind` that are absent after `step`, and in no non-terminal state.

        The search is breadth-first, and tries the kinds with the fewest sprites first.
        """
        evidence, groups, queue = self._evidence, list[frozenset[str]](), [frozenset([kind])]
        for group in islice(queue, _MAX_GROUP_EXPANSIONS):
            uncovered_sets = (kinds for kinds in evidence.nonterminal_kind_sets if group.isdisjoint(kinds))
            if (uncovered := min(uncovered_sets, key=len, default=None)) is None:
                groups += [group] * (not any(other <= group for other in groups))
                continue
            names = sorted(sorted(uncovered - {*step.counts, PLAYER}), key=evidence.get_max_count)
            queue += (group | {name} for name in names if group | {name} not in queue)
        return [sorted(group) for group in groups[:_MAX_GROUPS]]

    def _build_counter(
        self, kinds: Sequence[str], limit: int, is_win: bool, bound: str
    ) -> Iterator[Termination]:
        """Yield the dialect's first termination that can count `kinds` with `bound`, or else exactly."""
        entries = get_vocabulary(self._dialect).terminations.values()
        for comparison in (bound, "exactly") if limit == 0 or bound == "at_least" else (bound,):
            for entry in (entry for entry in entries if entry.properties[:1] == (("counts", comparison),)):
                names = [name for name, parameter in entry.parameters.items() if parameter.refers_to_kinds]
                if entry.numbered:
                    names = [f"{entry.numbered}{number}" for number in range(1, len(kinds) + 1)]
                if len(names) >= len(kinds) and ("distinguishes",) not in entry.properties:
                    params: dict[str, Value] = dict(zip(names, kinds, strict=False))
                    yield Termination(entry.name, Params(params, limit=limit, win=is_win))
                    return


def _count_sprites(observation: Observation) -> dict[str, int]:
    return {
        PLAYER if kind == observation.avatar else kind: len(positions)
        for kind, positions in observation.sprites.items()
    }


def _is_satisfied(
    termination: Termination, observation: Observation, tick_count: int, theory: Theory
) -> bool:
    if counter := get_count_termination(termination, theory):
        return counter.is_satisfied(sum(len(observation.sprites.get(kind, ())) for kind in counter.kinds))
    if not is_timeout(termination, theory.dialect):
        return False
    limit = int(str(resolve_settings(termination, theory.dialect)["limit"]))
    return tick_count >= limit + _measure_timeout_delay(termination.condition, theory.dialect)


@cache
def _measure_timeout_delay(condition: str, dialect: Dialect) -> int:
    """Return by how many ticks a timeout ends an episode later than its limit, by playing one."""
    rules = Rules(Theory(dialect, terminations=(Termination(condition, Params(limit=2, win=True)),)))
    state, tick_count = rules.start(Level(1, 1, ())), 0
    while state.outcome is None:
        state, tick_count = rules.step(state, "wait"), tick_count + 1
    return tick_count - 2
