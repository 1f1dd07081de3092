"""Make a Gymnasium environment from its id, and find its adapter."""

import importlib
import pkgutil
import runpy
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeIs

from tbrl.environment.adapters.adapter import Adapter
from tbrl.environment.adapters.frozen_lake import FrozenLakeAdapter
from tbrl.environment.adapters.minigrid import MiniGridAdapter
from tbrl.environment.adapters.user_code import convert_user_errors
from tbrl.errors import InputError, InputWarning, format_suggestion, require_extra
from tbrl.language.diagnostics import emit_warnings

type AdapterFactory = Callable[[Any], Adapter]
type AdapterSource = AdapterFactory | str
"""A subclass of `Adapter`, or its name as `FILE.py:CLASS` or `MODULE:CLASS`."""

_FROZEN_LAKE = "gymnasium.envs.toy_text.frozen_lake:FrozenLakeEnv"
_ADAPTERS_BY_CLASS: frozendict[str, AdapterFactory] = frozendict(
    {"minigrid.minigrid_env:MiniGridEnv": MiniGridAdapter, _FROZEN_LAKE: FrozenLakeAdapter}
)
_MINIGRID_PREFIXES = ("minigrid-", "babyai-")
_MAX_VALUE_LENGTH = 40


class GymnasiumEnv(Protocol):
    """Stands for `gymnasium.Env` in annotations, which must resolve without that package."""

    def reset(self) -> Any: ...

    def step(self, action: Any) -> Any: ...


def is_environment(value: object) -> TypeIs[GymnasiumEnv]:
    """Return whether `value` is a Gymnasium environment, without importing Gymnasium."""
    return (gymnasium := sys.modules.get("gymnasium")) is not None and isinstance(value, gymnasium.Env)


@contextmanager
def open_adapter(env: Any, arguments: Mapping[str, Any], source: AdapterSource | None) -> Iterator[Adapter]:
    """Yield the adapter of `env`. If that is an id, the environment is made with `arguments`, and closed."""
    # A user's adapter is loaded first, because its file may register the id.
    factory = _load_factory(source) if isinstance(source, str) else source
    if isinstance(env, str):
        with _make_environment(env, arguments) as environment:
            yield _create_adapter(environment, factory)
    elif not is_environment(env):
        raise InputError(f"env must be a Gymnasium environment or an id, not {type(env).__name__}")
    elif arguments:
        raise InputError("env_args applies only to an id: pass the arguments to gymnasium.make")
    else:
        yield _create_adapter(env, factory)


def format_environment_name(env: Any) -> str:
    """Return the id of `env` and each argument that is not the id's own, or else the name of its class."""
    if not (spec := env.unwrapped.spec):
        return type(env.unwrapped).__name__
    defaults = getattr(sys.modules["gymnasium"].registry.get(spec.id), "kwargs", {})
    arguments = (
        f"{key}={textwrap.shorten(str(value), _MAX_VALUE_LENGTH, placeholder='...')}"
        for key, value in spec.kwargs.items()
        if key not in defaults or str(value) != str(defaults[key])
    )
    return " ".join([spec.id, *arguments])


def _make_environment(environment_id: str, arguments: Mapping[str, Any]) -> Any:
    if environment_id.casefold().startswith(_MINIGRID_PREFIXES):
        with require_extra("minigrid"):
            importlib.import_module("minigrid")
    with require_extra("gym"):
        import gymnasium

    def make_with(keywords: Mapping[str, Any]) -> Any:
        with convert_user_errors(f"make the environment '{environment_id}'"):
            try:
                return gymnasium.make(environment_id, **keywords)
            except gymnasium.error.UnregisteredEnv:
                suggestion = format_suggestion(environment_id, gymnasium.registry)
                raise InputError(f"unknown environment '{environment_id}'{suggestion}") from None

    environment = make_with(arguments)
    spec = environment.spec
    if spec.entry_point == _FROZEN_LAKE and not {"is_slippery", "success_rate"} & spec.kwargs.keys():
        reason = "playing with is_slippery=False, because no VGDL theory explains slipping"
        emit_warnings([InputWarning(reason, spec.id)])
        return make_with({**arguments, "is_slippery": False})
    return environment


def _load_factory(source: str) -> Any:
    location, _, class_name = source.rpartition(":")
    if not location or not class_name.isidentifier():
        raise InputError(f"expected an adapter as FILE.py:CLASS or MODULE:CLASS, not '{source}'")
    if location.endswith(".py") and not Path(location).is_file():
        raise InputError("cannot read the adapter: there is no such file", location)
    with convert_user_errors(f"load the adapter '{source}'"):
        names = runpy.run_path(location) if location.endswith(".py") else vars(pkgutil.resolve_name(location))
    if class_name not in names:
        classes = (name for name, value in names.items() if isinstance(value, type))
        raise InputError(f"there is no '{class_name}'{format_suggestion(class_name, classes)}", location)
    return names[class_name]


def _create_adapter(env: Any, factory: AdapterFactory | None) -> Adapter:
    if factory is None:
        class_names = (f"{base.__module__}:{base.__name__}" for base in type(env.unwrapped).__mro__)
        factory = next(filter(None, map(_ADAPTERS_BY_CLASS.get, class_names)), None)
    if factory is None:
        raise InputError(
            f"there is no adapter for {format_environment_name(env)}: "
            "tbrl has those of MiniGrid and FrozenLake, and --adapter names a subclass of tbrl.Adapter"
        )
    if not callable(factory):
        raise InputError(f"adapter must be a subclass of tbrl.Adapter, not a {type(factory).__name__}")
    with convert_user_errors("create the adapter"):
        adapter = factory(env)
    if not isinstance(adapter, Adapter):
        raise InputError(f"adapter must be a subclass of tbrl.Adapter, and {type(adapter).__name__} is not")
    return adapter
