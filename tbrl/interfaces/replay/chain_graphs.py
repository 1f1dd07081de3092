"""The causal chains of the theories in a replay, reduced to their rules and terminations."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any, NamedTuple

from msgspec import Struct

from tbrl.engine import Outcome
from tbrl.environment.observation_modes import convert_to_event
from tbrl.errors import InputError
from tbrl.interfaces.replay.belief_timeline import MAX_TOP_PARTICLES, BeliefTimeline, parse_outcome
from tbrl.language import Dialect, Rule, Theory, parse_line
from tbrl.prior import replace_statements
from tbrl.records import RecordedEpisode
from tbrl.workbench.chains import Chains
from tbrl.workbench.trees import Tree, iterate_parent_indices

MAX_GRAPHS = 120
"""The number of distinct theories whose chains are computed. Each takes one clingo call."""


class Vertex(Struct):
    text: str
    is_statement: bool
    outcome: Outcome
    """Of a termination."""
    is_guess: bool
    derivation: str
    """The chain steps between `parent` and this vertex."""
    parent: int | None


class ChainGraph(Struct):
    """The chains of one theory."""

    forward: list[Vertex]
    reverse: list[list[Vertex]]
    omitted_count: int
    """The number of the theory's statements that are omitted because they are invalid in the game."""


class ChainSnapshot(Struct):
    """The player's theories at `frame`. Without a posterior, the only theory is the discovered statements."""

    frame: int
    game_index: int
    graph_indices: list[int | None]
    """For each theory by rank, an index into `ChainHistory.graphs`, or None if it is over `MAX_GRAPHS`."""


class ChainHistory(Struct):
    graphs: list[ChainGraph] = []
    snapshots: list[ChainSnapshot] = []


class _TheoryKey(NamedTuple):
    game: Theory
    observed: tuple[str, ...]
    guesses: tuple[str, ...]


def build_chain_history(runs: Sequence[RecordedEpisode[Any]], timeline: BeliefTimeline) -> ChainHistory:
    """Return a snapshot for each frame at which the player's theories change."""
    start_frames = list(accumulate((len(run.steps) + 1 for run in runs), initial=0))
    games = _merge_level_cells([run.theory for run in runs])
    snapshots: list[ChainSnapshot] = []
    rankings: list[list[_TheoryKey]] = []
    for frame, guesses_by_rank in _list_guesses(timeline, start_frames[:-1]):
        run_index = bisect_right(start_frames, frame) - 1
        observed = tuple(discovery.statement for discovery in timeline.list_discoveries(run_index, frame))
        if (game := games[run_index]) and (observed or timeline.posteriors):
            snapshots.append(ChainSnapshot(frame, timeline.game_indices[run_index], []))
            rankings.append([_TheoryKey(game, observed, guesses) for guesses in guesses_by_rank])
    graph_indices = {key: index for index, key in enumerate(_select_theories(rankings))}
    for snapshot, ranking in zip(snapshots, rankings, strict=True):
        snapshot.graph_indices = [graph_indices.get(key) for key in ranking]
    return ChainHistory([_build_graph(*key) for key in graph_indices], snapshots)


def _merge_level_cells(theories: Sequence[Theory | None]) -> list[Theory | None]:
    """Return `theories`, where equal descriptions have the level cells of all their recorded levels."""
    cells: dict[Theory, set[tuple[str, ...]]] = {}
    for theory in filter(None, theories):
        cells.setdefault(theory, set()).update(theory.level_cells or ())
    merged = {theory: replace(theory, level_cells=tuple(sorted(cells[theory])) or None) for theory in cells}
    return [theory and merged[theory] for theory in theories]


def _list_guesses(
    timeline: BeliefTimeline, start_frames: Iterable[int]
) -> list[tuple[int, list[tuple[str, ...]]]]:
    """Return each frame at which the theories may change, with the guesses of each theory by rank."""
    if timeline.posteriors:
        return [
            (posterior.frame, [tuple(particle.guesses) for particle in posterior.top_particles])
            for posterior in timeline.posteriors
        ]
    frames = {*start_frames, *(discovery.frame for discovery in timeline.discoveries)}
    return [(frame, [()]) for frame in sorted(frames)]


def _select_theories(rankings: Sequence[Sequence[_TheoryKey]]) -> list[_TheoryKey]:
    """Return at most `MAX_GRAPHS` distinct theories, in order of rank.

    The rank that exhausts the budget is sampled at even intervals, which include its last theory.
    """
    selected: list[_TheoryKey] = []
    for rank in range(MAX_TOP_PARTICLES):
        theories = dict.fromkeys(ranking[rank] for ranking in rankings if rank < len(ranking))
        candidates = [key for key in theories if key not in selected]
        count = min(len(candidates), MAX_GRAPHS - len(selected))
        stride = (len(candidates) - 1) / max(1, count - 1)
        selected += [candidates[-1 - round(index * stride)] for index in range(count)]
    return selected


def _build_graph(game: Theory, observed: tuple[str, ...], guesses: tuple[str, ...]) -> ChainGraph:
    statements = {}
    for text in (*observed, *guesses):
        with suppress(InputError):
            statements[text] = parse_line(text, game)
    guessed = [statements[text] for text in guesses if text in statements]
    # With `--observe events`, a guessed rule explains an observed event, and replaces it in the graph.
    explained = {convert_to_event(rule, game.dialect) for rule in guessed if isinstance(rule, Rule)}
    included = (
        statement for text, statement in statements.items() if text in guesses or statement not in explained
    )
    chains = Chains(replace_statements(game, dict.fromkeys(included)))
    guessed_texts = set(map(chains.links.format_statement, guessed))
    trees = [chains.build_forward_tree(), *map(chains.build_reverse_tree, chains.theory.terminations)]
    forward, *reverse = (_build_vertices(tree, guessed_texts, game.dialect) for tree in trees)
    return ChainGraph(forward, reverse, len({*observed, *guesses}) - len(statements))


def _build_vertices(tree: Tree, guessed_texts: set[str], dialect: Dialect) -> list[Vertex]:
    """Return the roots and statements of `tree`. Other nodes become the next vertex's `derivation`."""
    vertices: list[Vertex] = []
    paths: list[tuple[int | None, list[str]]] = []  # For each node: the nearest vertex, and the steps since.
    for node, parent in zip(tree, iterate_parent_indices(tree), strict=True):
        ancestor, steps = (None, []) if parent is None else paths[parent]
        is_statement = node.category in ("rule", "goal")
        if parent is None or is_statement:
            statement = node.text.partition("  [")[0]
            outcome = parse_outcome(statement, dialect) if node.category == "goal" else None
            is_guess, derivation = statement in guessed_texts, "; ".join([*steps, node.reason])
            vertices.append(Vertex(node.text, is_statement, outcome, is_guess, derivation, ancestor))
            paths.append((len(vertices) - 1, []))
        else:
            paths.append((ancestor, [*steps, node.text]))
    return vertices
