"""Validate games and evaluate each bias on them."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tbrl.display import Displayable
from tbrl.environment.level_cues import attach_cues
from tbrl.errors import InputError, InputWarning
from tbrl.language import Dialect, Theory, read_theory
from tbrl.language.diagnostics import diagnose_theory
from tbrl.language.files import PathLike, as_list, bundled_games, get_game_name
from tbrl.language.game_objects import GameSource, list_game_sources
from tbrl.language.layout import is_level_file, list_games, list_survey_paths
from tbrl.prior import Preset, Prior, Violation, evaluate_theory
from tbrl.workbench.evidence_parser import resolve_leaves

_DESCRIPTION_SUFFIX_PATTERN = re.compile(r"_desc_[0-9]+(?=\.txt$)")


@dataclass(frozen=True)
class BiasResult:
    holds: bool
    weight: float
    violations: list[Violation]
    penalties: int
    """How many times it costs `weight`: at most once, unless it `is_graded`."""
    is_graded: bool


@dataclass(frozen=True)
class CheckResult(Displayable):
    game: str
    dialect: Dialect
    log_prior: float
    biases: Mapping[str, BiasResult]
    warnings: tuple[InputWarning, ...]
    error: InputError | None
    """The validation error that prevents play, if any. The biases are evaluated regardless."""

    def as_json(self) -> dict[str, Any]:
        return {
            "game": self.game,
            "dialect": self.dialect,
            "log_prior": self.log_prior,
            "biases": {
                name: {
                    "holds": bias.holds,
                    "weight": bias.weight,
                    "violations": list(map(str, bias.violations)),
                }
                | ({"penalties": bias.penalties} if bias.is_graded else {})
                for name, bias in self.biases.items()
            },
            "warnings": [warning.headline for warning in self.warnings],
            "error": self.error.headline if self.error else None,
        }


@dataclass(frozen=True)
class Survey(Displayable):
    """How often each bias holds, as in section 2.5 of Pouncy & Gershman (2022)."""

    games: list[CheckResult]
    weights: Mapping[str, float]
    unread: list[InputError]

    def list_violating_games(self, bias: str) -> list[str]:
        return [result.game for result in self.games if not result.biases[bias].holds]

    def as_json(self) -> dict[str, Any]:
        game_count = len(self.games)
        return {
            "biases": {
                name: {
                    "weight": weight,
                    "holds": game_count - len(self.list_violating_games(name)),
                    "of": game_count,
                }
                for name, weight in self.weights.items()
            },
            "games": [result.as_json() for result in self.games],
            "unread": [error.headline for error in self.unread],
        }


def check(
    game: GameSource | Iterable[GameSource],
    *,
    dialect: Dialect | None = None,
    obstacle: str | Iterable[str] = (),
    prior: Preset = "semantic",
    bias: PathLike | Iterable[PathLike] = (),
    weight: Mapping[str, float] | None = None,
) -> CheckResult | Survey:
    """Check a game, or survey a list or a directory of several. The arguments are those of `tbrl check`."""
    loaded_prior = Prior.load(prior, bias, weight)
    obstacles = as_list(obstacle)

    def check_game(source: GameSource) -> CheckResult:
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else get_game_name(source)
        return check_theory(read_theory(source, dialect, validated=False), loaded_prior, obstacles, name)

    sources = list_game_sources(game)
    if sources and sources[0] is game and not _is_collection(sources[0]):
        return check_game(sources[0])
    survey = Survey([], loaded_prior.weights, [])
    for source in _expand_directories(sources):
        try:
            survey.games.append(check_game(source))
        except InputError as error:
            survey.unread.append(error)
    if not survey.games:
        raise survey.unread[0] if survey.unread else InputError("no game to check: every file is a level")
    return survey


def check_theory(theory: Theory, prior: Prior, obstacles: Iterable[str] = (), name: str = "") -> CheckResult:
    warnings, error = diagnose_theory(theory)
    verdict = evaluate_theory(
        attach_cues(theory, prior),
        prior,
        [leaf for kind in obstacles for leaf in resolve_leaves(kind, theory)],
    )
    biases = {
        bias: BiasResult(
            not violations,
            prior.weights[bias],
            violations,
            verdict.penalties.get(bias, 0),
            bias in prior.graded,
        )
        for bias, violations in verdict.violations.items()
    }
    return CheckResult(name, theory.dialect, verdict.log_prior, biases, warnings, error)


def _is_collection(game: GameSource) -> bool:
    """Return whether `game` is a directory to survey, rather than one that denotes a single game."""
    if not isinstance(game, str | os.PathLike) or not os.path.isdir(game):
        return False
    game_count = len(list_games(Path(game)))
    return game_count > 1 or (game_count == 0 and os.fspath(game) not in bundled_games())


def _expand_directories(arguments: list[GameSource]) -> Iterator[GameSource]:
    """Expand directories and skip levels. A game with a description for each level is yielded once."""
    visited = set()
    for argument in arguments:
        if not isinstance(argument, str | os.PathLike):
            yield argument
            continue
        paths = [argument]
        if os.path.isdir(argument):
            paths = [*list_survey_paths(Path(argument))]
            if not paths:
                raise InputError("the directory contains no .vgdl or .txt file", os.fspath(argument))
        for path in paths:
            name = _DESCRIPTION_SUFFIX_PATTERN.sub("", os.fspath(path))
            if not is_level_file(Path(path)) and name not in visited:
                visited.add(name)
                yield path
