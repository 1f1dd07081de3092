"""The Python interface to the game engine in SWI-Prolog, which starts when the first theory is loaded.

>>> from tbrl.language import read_game
>>> game = Game(*read_game("fill_the_gaps")[0])
>>> state = game.step(game.reset(), "up")
>>> state.score, state.outcome
(0, None)
"""

from tbrl.engine.bridge import Predicate, PrologError, PrologMissingError
from tbrl.engine.game import ACTIONS, Game, Outcome, Pose, Rules, State, get_dialect_setting
from tbrl.engine.report import Collision, Inventory, Report, RuleFiring

__all__ = [
    "ACTIONS",
    "Collision",
    "Game",
    "Inventory",
    "Outcome",
    "Pose",
    "Predicate",
    "PrologError",
    "PrologMissingError",
    "Report",
    "RuleFiring",
    "Rules",
    "State",
    "get_dialect_setting",
]
