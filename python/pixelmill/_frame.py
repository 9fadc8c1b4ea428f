"""Frames, and batches of them."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from . import _native
from ._arguments import Array, box_array
from ._errors import UsageError


class Placement(NamedTuple):
    """Where a frame shows the whole of its source, in fractions of the frame, and that source's size in pixels.

    It reaches over the edges after a crop, and a side is negative after a flip.
    """

    x: float
    y: float
    width: float
    height: float
    source_width: int
    source_height: int


class _Exported:
    """Hands `array` to other libraries through DLPack."""

    array: Array

    def __dlpack__(self, **options: Any) -> Any:
        array: Any = self.array
        # DLPack before 1.0 cannot mark memory as read-only. A shared frame's is copy-on-write, so that does no harm.
        if not array.flags.writeable and options.get("max_version") is None:
            array = array.view()
            array.flags.writeable = True
        return array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        cpu = 1
        return cpu, 0


class Frame(_native.BufferOwner, _Exported):
    """A picture with its time and results. `numpy.asarray`, `memoryview` and DLPack get its pixels with no copy.

    Attributes:
        array: The pixels. They, and any view of them, stay valid for as long as they are held.
        index: The frame's number.
        pts: Its time in nanoseconds.
        width, height: In pixels.
        sample_aspect: The width of a pixel over its height.
    """

    def __init__(self, array: Array, form: _native.Format, timing: tuple[int, int, int],
                 native: _native.Frame | None = None) -> None:
        _native.BufferOwner.__init__(self, array)
        self.array = array
        self.index, self.pts, self._duration = timing
        self.width, self.height = form.size
        self._format, self._native = form, native
        self._line: str | bytes | None = None
        self._placement = native.placement() if native else None

    @classmethod
    def _of(cls, native: _native.Frame) -> "Frame":
        return cls(np.asarray(native), native.format, native.timing(), native)

    def _with_array(self, array: Array) -> "Frame":
        """This frame with its pixels in another array. It does not keep the first one's memory."""
        frame = Frame(array, self._format, (self.index, self.pts, self._duration))
        frame._line, frame._placement = self._results_line(), self._placement
        return frame

    def _results_line(self) -> str | bytes:
        return self._native.results() if self._native else self._line or "{}"

    def __repr__(self) -> str:
        return f"<pixelmill.Frame {self.index} at {self.time:.3f} s: {self.array.shape} {self.array.dtype}>"

    @property
    def time(self) -> float:
        """In seconds."""
        return self.pts / 1e9

    @property
    def sample_aspect(self) -> float:
        return self._format.sample_aspect

    @cached_property
    def results(self) -> dict[str, Any]:
        """What the filters have measured, by name: numbers and lists of them, as in `run --results`."""
        line = json.loads(self._results_line())
        return {name: value for name, value in line.items() if name not in ("index", "time")}

    @property
    def placement(self) -> Placement | None:
        """None if anything but `scale`, `pad`, `crop` and `flip` has changed the geometry, and for shared frames."""
        return Placement(*self._placement) if self._placement else None

    def to_source(self, boxes: npt.ArrayLike, *, in_pixels: bool = False) -> Array:
        """Maps boxes in this frame to the picture that it was made from, undoing a letterbox or a crop.

        Each box is [x, y, width, height], in fractions of its picture, or else `in_pixels`. None is cut at the edges.
        """
        if not (place := self.placement):
            raise UsageError("where this frame shows its source is not known")
        given = box_array(boxes)
        if in_pixels:
            given = given / ((self.width, self.height) * 2)
        corner = (given[:, :2] - (place.x, place.y)) / (place.width, place.height)
        size = given[:, 2:] / (place.width, place.height)
        mapped: Array = np.hstack([np.minimum(corner, corner + size), abs(size)])
        return mapped * ((place.source_width, place.source_height) * 2) if in_pixels else mapped


@dataclass(eq=False, repr=False)
class Batch(_native.BufferOwner, _Exported):
    """Consecutive frames of one size. Like a frame, it offers the buffer protocol and DLPack.

    Attributes:
        array: All their pixels, with the frames along the first axis.
        frames: The frames, whose arrays are views of that.
    """

    array: Array
    frames: list[Frame]

    def __post_init__(self) -> None:
        _native.BufferOwner.__init__(self, self.array)

    def __len__(self) -> int:
        return len(self.frames)
