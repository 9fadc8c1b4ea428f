"""Turns Python's values into the texts and numbers that the pipeline takes."""

import math
import os
from fractions import Fraction
from typing import Any, Iterable, Mapping, Union

import numpy as np
import numpy.typing as npt

from ._errors import UsageError

Location = Union[str, "os.PathLike[str]"]
Filter = Union[str, tuple[str, Mapping[str, object]]]
Filters = Union[str, Iterable[Filter]]
Array = npt.NDArray[Any]


def text_of(value: object) -> bytes:
    """As on the command line. Numbers are joined by commas, and lists of them by semicolons."""
    if isinstance(value, (str, os.PathLike)):
        if b"\0" in (text := os.fsencode(value)):
            raise UsageError("a name or value holds a null character")
        return text
    if isinstance(value, (bool, np.bool_)):
        return b"true" if value else b"false"
    if isinstance(value, (list, tuple)) or np.ndim(value) > 0:  # type: ignore[arg-type]
        parts: list[Any] = list(value)  # type: ignore[call-overload]
        return (b";" if parts and np.ndim(parts[0]) > 0 else b",").join(map(text_of, parts))
    if isinstance(value, (float, np.floating)):
        return np.format_float_positional(value, trim="-").encode()
    return str(value).encode()


def texts_of(values: Mapping[str, object]) -> dict[bytes, bytes]:
    """Leaves out those that are None. The entries of a mapping become NAME.KEY."""
    texts = {}
    for name, value in values.items():
        if isinstance(value, Mapping):
            texts.update(texts_of({f"{name}.{key}": entry for key, entry in value.items()}))
        elif value is not None:
            texts[text_of(name)] = text_of(value)
    return texts


def filter_texts(filters: Filters) -> list[tuple[bytes, dict[bytes, bytes]]]:
    return [(text_of(one[0]), texts_of(one[1])) if isinstance(one, tuple) else (text_of(one), {})
            for one in ([filters] if isinstance(filters, str) else filters)]


def nanoseconds(seconds: float) -> int:
    if not math.isfinite(seconds) or abs(seconds) > 3e9:
        raise UsageError(f"{seconds} is not a time in seconds")
    return round(float(seconds) * 1e9)


def frame_rate(fps: float | Fraction) -> Fraction:
    if not 0.001 <= fps <= 60_000:
        raise UsageError(f"fps: {fps} is not a number from 0.001 to 60000")
    return Fraction(float(fps)).limit_denominator(1001)


def box_array(boxes: npt.ArrayLike) -> Array:
    array = np.asarray(boxes, float)
    if array.size > 0 and (array.ndim != 2 or array.shape[1] != 4):
        raise UsageError("boxes are a list of [x, y, width, height]")
    return array.reshape(-1, 4)
