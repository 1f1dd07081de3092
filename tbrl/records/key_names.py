"""Translate the keys in a table of play to actions."""

import shlex
from collections.abc import Mapping
from difflib import get_close_matches
from functools import lru_cache

from tbrl.engine.game import ACTIONS
from tbrl.errors import InputError, SourceLocation, format_suggestion
from tbrl.language.tables import normalize_label

NO_RESPONSE_KEYS = frozenset(("null", "none"))
"""What jsPsych and PsychoPy write for a trial that timed out."""

_ARROW_KEY_CODES = {"left": "37", "up": "38", "right": "39", "down": "40"}
_DEFAULT_ACTIONS = {
    **{action: action for action in ACTIONS},
    **{
        name: direction
        for direction, code in _ARROW_KEY_CODES.items()
        for name in (f"arrow{direction}", f"{direction}arrow", f"k_{direction}", code)
    },
    **dict.fromkeys((" ", "space", "spacebar", "k_space", "32"), "use"),
    **dict.fromkeys(NO_RESPONSE_KEYS, "wait"),
}
_WASD_ACTIONS = {"w": "up", "a": "left", "s": "down", "d": "right"}


class KeyMap:
    def __init__(self, keys: Mapping[str, str]) -> None:
        """`keys` adds to the default names, or overrides them."""
        for key, action in keys.items():
            if action not in ACTIONS:
                raise InputError(
                    f"--key {key}: unknown action '{action}'{format_suggestion(action, ACTIONS)}"
                )
        self._actions = _DEFAULT_ACTIONS | {normalize_key(key): action for key, action in keys.items()}

    def parse_action(self, key: str, column: str, source: SourceLocation) -> str:
        """Return the action of `key`, which is a cell of `column`."""
        if action := self._actions.get(normalize_key(key)):
            return action
        raise source.make_error(_describe_unknown_key(key, column))


@lru_cache(maxsize=1024)
def _describe_unknown_key(key: str, column: str) -> str:
    name, skip_advice = normalize_key(key), f"or {format_option('skip', column, key)} to skip such rows"
    if not key:
        advice = f"pass --key =wait if an empty cell is a tick without a key, {skip_advice}"
        return f"a row needs an action, or an answer: {advice}"
    similar_actions = get_close_matches(name[:40], ACTIONS, n=1)
    suggestion = f" (did you mean '{similar_actions[0]}'?)" if similar_actions else ""
    guess = next(iter(similar_actions), _WASD_ACTIONS.get(name.removeprefix("key")))
    option = format_option("key", key, guess or "ACTION")
    choices = "" if guess else f" with one of {', '.join(ACTIONS)}"
    return f"unknown action '{key}'{suggestion}: pass {option}{choices}, {skip_advice}"


@lru_cache(maxsize=1024)
def normalize_key(key: str) -> str:
    return normalize_label(key).casefold()


def format_option(option: str, name: str, value: str) -> str:
    """Return `--option name=value`, quoted for a POSIX shell."""
    return f"--{option}{'=' if name.startswith('-') else ' '}{shlex.quote(f'{name}={value}')}"
