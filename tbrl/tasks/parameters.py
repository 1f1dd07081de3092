"""The planner's six parameters (section 5.3)."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from tbrl.errors import InputError, format_suggestion

_RANGES = {
    "simulations": (1, 100_000),
    "learning_rate": (0, 1),
    "discount": (0, 1),
    "trace_decay": (0, 1),
    "temperature": (1e-6, 1e6),
    "choice_cost": (0, 1e6),
}


@dataclass(frozen=True)
class Parameters:
    """In the paper's order: N_s, alpha, gamma, lambda, tau and w_c.

    The defaults are what `tbrl study representations --grid-search` finds for `rules` and `relations`.
    """

    simulations: int = 200
    learning_rate: float = 0.02
    discount: float = 0.7
    trace_decay: float = 0.3
    temperature: float = 0.005
    choice_cost: float = 0.03

    def __post_init__(self) -> None:
        for name, (minimum, maximum) in _RANGES.items():
            if not minimum <= (value := getattr(self, name)) <= maximum:
                raise InputError(f"{name} must be from {minimum:g} to {maximum:g}, not {value:g}")

    def replace_values(self, changes: Mapping[str, float]) -> Parameters:
        values = asdict(self)
        for name, value in changes.items():
            if name not in values:
                raise InputError(f"unknown parameter '{name}'{format_suggestion(name, values)}")
            values[name] = round(value) if name == "simulations" and math.isfinite(value) else value
        return Parameters(**values)
