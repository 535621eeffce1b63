"""The Numba kernel that turns lines of decimal text into float32 rows.

Lines are read from the right, so whatever is left of the last D numbers is the word, spaces and all.
"""

import numpy as np
from numba import njit

_TAB, _CR, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E = b"\t\r +-.09e"
_LOWER_CASE = 0x20
_MAX_EXPONENT = 300
_POWERS = np.array([float(10**exponent) for exponent in range(_MAX_EXPONENT + 1)])
_FULL = 10**17  # one more digit still fits in 64 bits, and is far below float32's precision


@njit(cache=True, nogil=True)
def parse_lines(text: np.ndarray, ends: np.ndarray, separator: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fill `rows` [n, D] from the n lines that stop at `ends`.

    Returns, per line, how many finite numbers were read (-1 for a blank line) and where the last one read begins.
    """
    dim = rows.shape[1]
    counts, starts = np.zeros(len(ends), np.int64), ends.copy()
    for line in range(len(ends)):
        first = ends[line - 1] + 1 if line else 0
        at = ends[line]
        for column in range(dim - 1, -1, -1):
            while at > first and _is_gap(text[at - 1], separator):
                at -= 1
            stop = at
            while at > first and not _is_gap(text[at - 1], separator):
                at -= 1
            rows[line, column] = _number(text, at, stop)
            if not np.isfinite(rows[line, column]):
                if stop == first and counts[line] == 0:
                    counts[line] = -1
                break
            counts[line] += 1
            starts[line] = at
    return counts, starts


@njit(inline="always")
def _is_gap(byte: int, separator: int) -> bool:
    return byte == separator or (byte <= _SPACE and byte in (_SPACE, _TAB, _CR))


@njit(inline="always")
def _number(text: np.ndarray, at: int, stop: int) -> float:
    """The value of `text[at:stop]`, or NaN if that is not a decimal number."""
    sign, at = _sign(text, at, stop)
    mantissa = digits = exponent = 0
    after_point = False
    while at < stop:
        byte = text[at]
        if _ZERO <= byte <= _NINE:
            digits += 1
            if mantissa < _FULL:
                mantissa = 10 * mantissa + (byte - _ZERO)
                exponent -= after_point
            else:
                exponent += not after_point
        elif byte == _POINT and not after_point:
            after_point = True
        else:
            break
        at += 1
    if at + 1 < stop and text[at] | _LOWER_CASE == _E:
        direction, at = _sign(text, at + 1, stop)
        written = 0
        if at == stop:
            return np.nan
        while at < stop and _ZERO <= text[at] <= _NINE:
            written = min(10 * written + (text[at] - _ZERO), 10**9)
            at += 1
        exponent += direction * written
    if at < stop or digits == 0:
        return np.nan
    power = _POWERS[min(abs(exponent), _MAX_EXPONENT)]
    return sign * (mantissa / power if exponent < 0 else mantissa * power)


@njit(inline="always")
def _sign(text: np.ndarray, at: int, stop: int) -> tuple[int, int]:
    """The sign at `at`, and where the digits begin."""
    byte = text[at] if at < stop else _ZERO
    return 1 - 2 * (byte == _MINUS), at + (byte == _MINUS) + (byte == _PLUS)
