"""clingo's integer arithmetic, with an error wherever clingo would drop a rule instance or wrap around."""

import operator
from collections.abc import Callable, Sequence

MIN_INTEGER, MAX_INTEGER = -(2**31), 2**31 - 1
INTEGER_RANGE = f"integers run from {MIN_INTEGER:,} to {MAX_INTEGER:,}"

INTERVAL, SUM_WEIGHT = "..", "#sum"
"""Pseudo-operators, which only require that their operands are numbers."""

type Operand = int | str
"""A `str` is the text of a term that is not a number."""


class UndefinedArithmeticError(ArithmeticError):
    """An operation has no result among the 32-bit integers."""


def _compute_quotient(dividend: int, divisor: int) -> int:
    """Round towards zero, as clingo does."""
    quotient = abs(dividend) // abs(divisor)
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


def _raise_to_power(base: int, exponent: int) -> int:
    """clingo's result for a negative exponent is 0. Capping the exponent cannot hide an overflow."""
    if exponent < 0:
        return 0 // base
    return int(base ** min(exponent, 32 + exponent % 2))


_OPERATIONS: dict[tuple[str, int], Callable[..., int]] = {
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    ("/", 2): _compute_quotient,
    ("\\", 2): lambda dividend, divisor: dividend - divisor * _compute_quotient(dividend, divisor),
    ("**", 2): _raise_to_power,
    ("&", 2): operator.and_,
    ("?", 2): operator.or_,
    ("^", 2): operator.xor,
    ("-", 1): operator.neg,
    ("~", 1): operator.invert,
    ("|", 1): abs,
    (INTERVAL, 2): min,
    (SUM_WEIGHT, 1): int,
}


def apply_operator(symbol: str, operands: Sequence[Operand]) -> int:
    """Return the result of the operator that ASP writes as `symbol`, or raise UndefinedArithmeticError."""
    for operand in operands:
        if isinstance(operand, str):
            reason = f"arithmetic on a non-number: {operand} in {_format_operation(symbol, operands)}"
            raise UndefinedArithmeticError(reason)
    try:
        result = _OPERATIONS[symbol, len(operands)](*operands)
    except ZeroDivisionError:
        name = "modulo" if symbol == "\\" else "division"
        raise UndefinedArithmeticError(f"{name} by zero in {_format_operation(symbol, operands)}") from None
    if not MIN_INTEGER <= result <= MAX_INTEGER:
        reason = f"integer overflow in {_format_operation(symbol, operands)}: {INTEGER_RANGE}"
        raise UndefinedArithmeticError(reason)
    return result


def _format_operation(symbol: str, operands: Sequence[Operand]) -> str:
    if len(operands) == 2:
        return f"{operands[0]} {symbol} {operands[1]}"
    return {"|": "|{1}|", SUM_WEIGHT: "the weights of a {0}"}.get(symbol, "{0}({1})").format(
        symbol, *operands
    )
