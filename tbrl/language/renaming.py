"""Rename the kinds in a statement."""

from collections.abc import Callable, Mapping

from tbrl.language.settings import get_parameters
from tbrl.language.theory import Params, Rule, Termination, Theory, Value
from tbrl.language.vocabulary import Parameter


def rename_kinds[S: Rule | Termination](statement: S, theory: Theory, rename: Callable[[str], str]) -> S:
    """Return `statement` with `rename` applied to each kind, and only the parameters that affect play."""
    parameters = get_parameters(statement, theory.dialect)
    params = rename_params(
        {key: statement.params[key] for key in parameters if key in statement.params}, parameters, rename
    )
    if isinstance(statement, Rule):
        return Rule(rename(statement.patient), rename(statement.agent), statement.effect, params)  # type: ignore[return-value]
    return Termination(statement.condition, params)  # type: ignore[return-value]


def rename_params(
    params: Mapping[str, Value], parameters: Mapping[str, Parameter], rename: Callable[[str], str]
) -> Params:
    def rename_value(value: Value) -> Value:
        return tuple(map(rename, value)) if isinstance(value, tuple) else rename(str(value))

    return Params(
        {
            key: rename_value(value) if key in parameters and parameters[key].refers_to_kinds else value
            for key, value in params.items()
        }
    )
