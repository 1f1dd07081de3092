"""Report the warnings of a game through Python's `warnings`, or reject a game that has ignored input."""

import os
import warnings
from collections.abc import Iterable

from tbrl.errors import IgnoredInputWarning, InputError, InputWarning
from tbrl.language.level import Level
from tbrl.language.theory import Theory
from tbrl.language.validation import validate

_PACKAGE_DIRECTORY = os.path.dirname(os.path.dirname(__file__)) + os.sep


class ReadingHint(InputWarning):
    """Advice on another way to read a game's file, in which its error or ignored input does not occur."""


def append_hint(error: InputError, hint: str | None) -> InputError:
    reason, *position = error.args
    return InputError(f"{reason}; {hint}", *position) if hint else error


def get_hint(theory: Theory) -> str | None:
    return next((warning.reason for warning in theory.warnings if isinstance(warning, ReadingHint)), None)


def diagnose_theory(theory: Theory) -> tuple[tuple[InputWarning, ...], InputError | None]:
    """Return the theory's warnings, and the error that makes it unplayable if there is one."""
    try:
        return validate(theory), None
    except InputError as error:
        others = tuple(warning for warning in theory.warnings if not isinstance(warning, ReadingHint))
        return others, append_hint(error, get_hint(theory))


def emit_warnings(input_warnings: Iterable[InputWarning]) -> None:
    """Issue each warning, attributed to the first caller outside tbrl."""
    for warning in input_warnings:
        warnings.warn(warning, skip_file_prefixes=(_PACKAGE_DIRECTORY,))


def reject_ignored_input(theory: Theory, level: Level) -> None:
    """Raise InputError at the first ignored statement, parameter or cell that might change play."""
    for warning in (*validate(theory), *level.warnings):
        if isinstance(warning, IgnoredInputWarning):
            reason, *position = warning.args
            error = InputError(
                f"{reason}; an experiment cannot start until it is corrected or removed", *position
            )
            raise append_hint(error, get_hint(theory))
