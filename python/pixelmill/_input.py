"""Prepares arrays for the pipeline, and gives them their numbers and times."""

from fractions import Fraction
from typing import Literal, Union

import numpy as np
import numpy.typing as npt

from . import _native
from ._arguments import Array, box_array, nanoseconds
from ._errors import UsageError
from ._frame import Frame

Layout = Literal["rgb", "bgr", "planar"]
Picture = Union[Frame, npt.ArrayLike]
Timing = tuple[int, int, int]  # The index, and the time and duration in nanoseconds.


def rows_of(array: Array, planar: bool) -> Array:
    """The array as height x width x channels. It is copied only if its rows are not runs of native numbers."""
    if array.dtype.kind != "f" and not (array.dtype.kind == "u" and array.itemsize <= 2):
        raise UsageError(f"a picture holds uint8, uint16 or floats, not {array.dtype}")
    if array.ndim not in (2, 3):
        raise UsageError(f"a picture has 2 or 3 dimensions, not the shape {array.shape}")
    if array.ndim == 2:
        array = array[None] if planar else array[..., None]
    item = np.dtype(np.float32) if array.dtype.kind == "f" else array.dtype.newbyteorder("=")
    first_row, stride = (array[:1, :1], array.strides[1]) if planar else (array[:1], array.strides[0])
    if not (array.dtype == item and array.flags.aligned and first_row.flags.c_contiguous
            and first_row.nbytes <= stride < 1 << 20):
        array = np.array(array, item, order="C")
    return array.transpose(1, 2, 0) if planar else array


class Inputs:
    """Counts the pictures that go into one chain. A frame keeps its own time; an array follows the one before."""

    def __init__(self, layout: Layout, rate: Fraction, like: _native.Format | None = None) -> None:
        if layout not in _native.Layout.__members__:
            raise UsageError(f"layout: '{layout}' is not rgb, bgr or planar")
        self.layout, self.like = _native.Layout.__members__[layout], like
        self.period = float(1e9 / rate)
        self.restart()

    def restart(self) -> None:
        self.count = 0
        self.next_time = 0.0

    def timing_of(self, picture: Picture, time: float | None) -> Timing:
        index, pts, duration = self.count, round(self.next_time), 0
        if isinstance(picture, Frame):
            index, pts, duration = picture.index, picture.pts, picture._duration
        return index, pts if time is None else nanoseconds(time), duration or round(self.period)

    def prepare(self, picture: Picture, timing: Timing, boxes: npt.ArrayLike | None) -> _native.Input:
        if isinstance(picture, Frame):
            array, native, like, layout = picture.array, picture._native, picture._format, picture._format.layout
            if array.shape[-2:] != (picture.height, picture.width) and array.ndim < 3:
                raise UsageError("a YU12 frame cannot be filtered or written; let the socket send RGB3")
            rows = rows_of(array, layout == _native.Layout.planar)
            return _native.Input(rows, layout, native, like, *timing, self.listed(boxes))
        rows = rows_of(np.asarray(picture), self.layout == _native.Layout.planar)
        return _native.Input(rows, self.layout, None, self.like, *timing, self.listed(boxes))

    @staticmethod
    def listed(boxes: npt.ArrayLike | None) -> list[list[float]] | None:
        return None if boxes is None else list(box_array(boxes).tolist())

    def advance(self, timing: Timing) -> None:
        """Call it once the picture has been taken."""
        self.count += 1
        self.next_time = (self.next_time if timing[1] == round(self.next_time) else timing[1]) + self.period
