"""Theory-based reinforcement learning for VGDL games.

>>> import tbrl
>>> game = tbrl.load("fill_the_gaps")
>>> game.step(game.reset(seed=0), "right").sprites()["avatar"]
[[2, 2]]

The imports are lazy, so that importing the package starts neither Prolog nor clingo.
"""

from tbrl.display import Displayable
lazy from tbrl.agent.agent import Agent
lazy from tbrl.agent.episode_runner import Watcher
lazy from tbrl.agent.result import Result
lazy from tbrl.agent.solve import solve
lazy from tbrl.engine import Game, State
lazy from tbrl.environment.adapters.adapter import Adapter
lazy from tbrl.environment.observation import Observation
lazy from tbrl.errors import InputError
lazy from tbrl.interfaces.notebook import render_html
lazy from tbrl.interfaces.replay.show import show
lazy from tbrl.interfaces.web.play import experiment, play
lazy from tbrl.language import Dialect, Theory, bundled_games, read_game
lazy from tbrl.language.game_objects import GameSource, LevelSelector
lazy from tbrl.records import read_record
lazy from tbrl.records.importer import import_play
lazy from tbrl.studies.biases.fitting import fit_biases
lazy from tbrl.studies.biases.study import study_biases
lazy from tbrl.studies.comparison.comparison import compare
lazy from tbrl.studies.moves.analysis import analyze
lazy from tbrl.studies.moves.fitting import fit_moves
lazy from tbrl.studies.prior_learning.study import learn_prior
lazy from tbrl.studies.ratings.study import study_ratings
lazy from tbrl.studies.representations.fitting import fit_planner
lazy from tbrl.studies.representations.study import study_representations
lazy from tbrl.tasks.task_runner import task
lazy from tbrl.workbench.ask import ask
lazy from tbrl.workbench.chains import chains
lazy from tbrl.workbench.check import check
lazy from tbrl.workbench.theories import theories

__all__ = [
    "Adapter",
    "Agent",
    "Game",
    "InputError",
    "Observation",
    "Result",
    "State",
    "Theory",
    "Watcher",
    "analyze",
    "ask",
    "bundled_games",
    "chains",
    "check",
    "compare",
    "experiment",
    "fit_biases",
    "fit_moves",
    "fit_planner",
    "import_play",
    "learn_prior",
    "load",
    "play",
    "read_record",
    "show",
    "solve",
    "study_biases",
    "study_ratings",
    "study_representations",
    "task",
    "theories",
]

# The lambda defers the lazy import until Jupyter displays a result.
Displayable.render_html = lambda result: render_html(result)


def load(game: GameSource, level: LevelSelector | None = None, dialect: Dialect | None = None) -> Game:
    """Load `game`, a VGDL file, a bundled name or a `Theory`, on `level` or else on its first level."""
    return Game(*read_game(game, level, dialect)[0])
