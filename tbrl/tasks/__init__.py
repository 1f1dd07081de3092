"""The four tasks and four representations of Pouncy, Tsividis & Gershman (2021). See docs/tasks.md.

>>> game = TaskGame(generate("onvt", seed=0))
>>> state = game.step(game.reset(), "up")
>>> state.outcome is None
True
"""

from tbrl.environment.task_game import ObjectKind, TaskGame, TaskState
from tbrl.environment.task_instance import Instance, TaskObject
from tbrl.tasks.generators import TASKS, generate, generate_protocol
from tbrl.tasks.navigator import Navigator
from tbrl.tasks.parameters import Parameters
from tbrl.tasks.representations.base import Prediction, Representation
from tbrl.tasks.representations.paper_tables import Baseline, Features, Relations
from tbrl.tasks.representations.rules import RuleRepresentation
from tbrl.tasks.representations.tabular import ObjectTable, Tabular

__all__ = [
    "TASKS",
    "Baseline",
    "Features",
    "Instance",
    "Navigator",
    "ObjectKind",
    "ObjectTable",
    "Parameters",
    "Prediction",
    "Relations",
    "Representation",
    "RuleRepresentation",
    "Tabular",
    "TaskGame",
    "TaskObject",
    "TaskState",
    "generate",
    "generate_protocol",
]
