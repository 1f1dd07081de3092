"""Find a representation by its name, or in a user's Python file."""

import ast
import inspect
import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from random import Random
from types import ModuleType

from tbrl.environment.task_instance import Instance, Task
from tbrl.errors import InputError, format_suggestion
from tbrl.language.files import PathLike, as_list, read_text
from tbrl.tasks.generators import generate_training_instances
from tbrl.tasks.parameters import Parameters
from tbrl.tasks.representations.base import Representation, TrainingSummary
from tbrl.tasks.representations.paper_tables import Baseline, Features, Relations
from tbrl.tasks.representations.rules import RuleRepresentation

SHIPPED: dict[str, type[Representation]] = {
    model.name: model for model in (Baseline, Features, Relations, RuleRepresentation)
}
RANDOM = "random"
"""The name of the agent that has no representation."""


@dataclass(frozen=True)
class RepresentationSpec:
    """A serialisable reference to a representation. For a user's file, it includes the source text."""

    name: str
    file: str = ""
    text: str = ""

    @classmethod
    def from_name(cls, name_or_file: PathLike) -> RepresentationSpec:
        name = os.fspath(name_or_file)
        if name in SHIPPED:
            return cls(name)
        if not name.endswith(".py"):
            raise InputError(
                f"'{name}' is neither a representation nor a .py file{format_suggestion(name, SHIPPED)}"
            )
        text = read_text(name)
        return cls(_load_representation(name, text).name, name, text)

    @property
    def model(self) -> type[Representation]:
        return _load_representation(self.file, self.text) if self.file else SHIPPED[self.name]

    @contextmanager
    def train_model(
        self, task: Task, seed: int, held_out: Iterable[Instance], rng_label: str = "training"
    ) -> Iterator[tuple[Representation, TrainingSummary | None]]:
        """Yield the trained model of the player with `seed`. `rng_label` seeds its exploration.

        Inside the block, an exception from a user's file is raised as an InputError.
        """
        model_class = self.model
        with _locate_errors(self.file, self.text, model_class.__name__):
            model = model_class(task)
            yield (
                model,
                model.train(generate_training_instances(task, seed, held_out), Random(f"{rng_label} {seed}")),
            )


def get_representation_specs(added: PathLike | Iterable[PathLike] = ()) -> list[RepresentationSpec]:
    """Return the paper's four representations, and those in the files `added`."""
    specs = {name: RepresentationSpec(name) for name in SHIPPED}
    for spec in map(RepresentationSpec.from_name, as_list(added)):
        if (existing := specs.setdefault(spec.name, spec)) != spec:
            line = _find_class_line(spec.model.__name__, spec.text)
            raise InputError(f"the name '{spec.name}' is already used by {existing.file}", spec.file, line)
    return list(specs.values())


@cache
def _load_representation(file: str, text: str) -> type[Representation]:
    """Execute `text`, and return the one concrete representation that it defines."""
    module = ModuleType(f"tbrl_representation_{abs(hash((file, text)))}")
    module.__file__, sys.modules[module.__name__] = file, module
    with _locate_errors(file, text):
        exec(compile(text, file, "exec", dont_inherit=True), vars(module))
    defined_classes = [
        value
        for value in vars(module).values()
        if inspect.isclass(value)
        and issubclass(value, Representation)
        and value.__module__ == module.__name__
    ]
    leaves = [candidate for candidate in dict.fromkeys(defined_classes) if not candidate.__subclasses__()]
    if not leaves:
        raise InputError("define a subclass of tbrl.tasks.ObjectTable, Tabular or Representation", file, 1)
    model = leaves[-1]
    if len(leaves) > 1:
        reason = f"the file already defines {leaves[0].__name__}: give each representation its own file"
    elif inspect.isabstract(model):
        reason = f"{model.__name__} must define {', '.join(sorted(model.__abstractmethods__))}"
    elif not isinstance(model.name, str) or model.name in ("", RANDOM, *SHIPPED):
        reason = f'{model.__name__} needs a name of its own, such as: name = "mine"'
    elif not isinstance(model.parameters, Parameters):
        reason = "`parameters` must be a tbrl.tasks.Parameters"
    else:
        return model
    raise InputError(reason, file, _find_class_line(model.__name__, text))


@contextmanager
def _locate_errors(file: str, text: str, class_name: str = "") -> Iterator[None]:
    """Raise an exception as an InputError at the last line of `file` in the traceback, or at the class."""
    try:
        yield
    except Exception as error:
        if not file or (isinstance(error, InputError) and error.file) or isinstance(error, BrokenPipeError):
            raise
        if isinstance(error, SyntaxError) and error.filename == file:
            raise InputError(error.msg, file, error.lineno, error.offset, error.text or "") from None
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == file]
        reason = error.reason if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        if lines or not class_name:
            raise InputError(reason, file, lines[-1] if lines else 1) from None
        reason = f"{class_name} returned an invalid value ({reason})"
        raise InputError(reason, file, _find_class_line(class_name, text)) from None


def _find_class_line(class_name: str, text: str) -> int:
    classes = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.ClassDef))
    return next((node.lineno for node in classes if node.name == class_name), 1)
