"""Values, and the operators on them."""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from condor_trace.classad.ad import Ad
from condor_trace.classad.syntax import ERROR, UNDEFINED, UNKNOWN, Scalar, Special, scalar_text

Value: TypeAlias = "Scalar | list[Value] | Ad"

_NUMBERS = (int, float)
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_BITS: dict[str, Callable[[int, int], int]] = {
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda left, right: left << (right & 63),
    ">>": lambda left, right: left >> (right & 63),
    ">>>": lambda left, right: (left % 2**64) >> (right & 63),
}


def value_text(value: Value) -> str:
    if isinstance(value, list):
        return "{" + ", ".join(map(value_text, value)) + "}"
    return "[...]" if isinstance(value, Ad) else scalar_text(value)


def wrapped(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


def truth(value: Value) -> bool | Special:
    if value is True or value is False or isinstance(value, Special):
        return value
    return bool(value) if isinstance(value, int | float) else ERROR


def first_special(*values: Value) -> Special | None:
    """What a strict operator gives for these operands, if any is not an ordinary value."""
    for special in (ERROR, UNKNOWN, UNDEFINED):
        if any(value is special for value in values):
            return special
    return None


def logical(decisive: bool, left: bool | Special, right: bool | Special) -> bool | Special:
    """`&&` has decisive false, `||` true. The left is known to be neither that nor an error."""
    if right is decisive or right is ERROR or left is (not decisive):
        return right
    return UNKNOWN if right is UNKNOWN else left


def identical(left: Value, right: Value) -> bool | Special:
    if left is UNKNOWN or right is UNKNOWN:
        return UNKNOWN
    if type(left) is not type(right):
        return False
    return ERROR if isinstance(left, list | Ad) else left == right


def binary(symbol: str, left: Value, right: Value) -> Value:
    if symbol in ("=?=", "=!="):
        same = identical(left, right)
        return same if isinstance(same, Special) else same == (symbol == "=?=")
    if isinstance(left, _NUMBERS) and isinstance(right, _NUMBERS):
        if symbol in _COMPARISONS:
            return _COMPARISONS[symbol](left, right)
        if symbol in _BITS:
            return wrapped(_BITS[symbol](left, right)) if type(left) is int and type(right) is int else ERROR
        return _arithmetic(symbol, left, right)
    if isinstance(left, str) and isinstance(right, str) and symbol in _COMPARISONS:
        return _COMPARISONS[symbol](left.encode().lower(), right.encode().lower())
    return first_special(left, right) or ERROR


def _arithmetic(symbol: str, left: float, right: float) -> Value:
    whole = isinstance(left, int) and isinstance(right, int)
    if symbol in _ARITHMETIC:
        result: float = _ARITHMETIC[symbol](left, right)
        return wrapped(int(result)) if whole else result
    if not whole:
        if symbol == "%":
            return ERROR
        if right:
            return left / right
        return -math.inf if left < 0 else ERROR  # as HTCondor does
    if not right:
        return ERROR
    quotient = int(abs(left) // abs(right)) * (1 if (left < 0) == (right < 0) else -1)
    return wrapped(quotient if symbol == "/" else int(left - quotient * right))


def unary(symbol: str, value: Value) -> Value:
    if symbol == "!":
        result = truth(value)
        return result if isinstance(result, Special) else not result
    if isinstance(value, Special):
        return value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return ERROR
    if isinstance(value, float):
        return {"+": value, "-": -value}.get(symbol, ERROR)
    return wrapped({"+": value, "-": -value, "~": ~value}[symbol])
