"""Find the terms of a regression that are linearly dependent, up to the rounding of their values."""

from collections.abc import Mapping
from decimal import Decimal

import numpy as np

from tbrl.errors import require_extra
from tbrl.studies.statistics import Floats

with require_extra("studies"):
    from scipy.optimize import linprog


_MIN_DECIMALS = 2
"""A value with fewer decimals, such as 0.5 or 3, is taken to have lost trailing zeros."""
_MIN_RELATIVE_ERROR = 5e-6
"""Covers six significant digits and single precision, however many digits the value shows."""
_TOLERANCE_FACTOR = 1.1
"""The tolerance is computed from least-squares coefficients, which rounding also perturbs."""


def get_rounding_error(value: float) -> float:
    """Return the largest error that rounding can have left in `value`: half a unit of its last decimal."""
    decimals = max(_MIN_DECIMALS, -int(Decimal(repr(value)).as_tuple().exponent))
    return max(0.5 * 10.0**-decimals, _MIN_RELATIVE_ERROR * abs(value))


def select_independent_terms(columns: Mapping[str, Floats], errors: Mapping[str, Floats]) -> list[str]:
    """Return the names of the `columns` that the earlier ones do not determine.

    `errors` bounds the rounding error of each value. A column that it omits is exact.
    """
    values = np.column_stack(list(columns.values()))
    bounds = np.column_stack([errors.get(name, np.zeros(len(values))) for name in columns])
    values, bounds = np.hsplit(np.unique(np.hstack([values, bounds]), axis=0), 2)
    selected: list[int] = []
    for index in range(len(columns)):
        if not _is_last_column_dependent(values[:, [*selected, index]], bounds[:, [*selected, index]]):
            selected.append(index)
    return [name for index, name in enumerate(columns) if index in selected]


def _is_last_column_dependent(values: Floats, errors: Floats) -> bool:
    """Return whether a linear combination of the other columns matches the last, within `errors`."""
    basis, column = values[:, :-1], values[:, -1]
    coefficients = np.linalg.lstsq(basis, column)[0]
    residuals = column - basis @ coefficients
    tolerances = _TOLERANCE_FACTOR * (errors @ np.append(np.abs(coefficients), 1)) + 1e-9
    if (np.abs(residuals) <= tolerances).all():
        return True
    if np.linalg.norm(residuals) > np.linalg.norm(tolerances) or not basis.size:
        return False
    # Least squares does not minimise the largest residual, so solve the feasibility problem.
    scale = tolerances.max()
    limits = np.concatenate([tolerances + residuals, tolerances - residuals]) / scale
    result = linprog(np.zeros(basis.shape[1]), np.vstack([basis, -basis]), limits, bounds=(None, None))
    return bool(result.success)
