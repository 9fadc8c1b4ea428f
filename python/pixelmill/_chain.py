"""Filters arrays."""

from fractions import Fraction
from typing import Iterable, Iterator, Literal

import numpy as np
import numpy.typing as npt

from . import _native
from ._arguments import Array, Filters, filter_texts, frame_rate, texts_of
from ._errors import UsageError
from ._frame import Frame
from ._input import Inputs, Layout, Picture
from ._reader import Pixels


class Chain:
    """Filters arrays: `Chain(["blur sigma=4"])(array)`.

    A picture is height x width, with or without an axis of 1, 3 or 4 channels. It holds uint8, uint16, or floats from
    0 to 1, with any strides. The pictures of successive calls are a video to filters that keep state.

    Args:
        filters: Each is a text as for `run -f`, a kernel's source, or a pair of either and a dict of values.
        pixels: The format of the results. By default each has that of its input.
        layout: Of the arrays' channels: last, as "rgb" or "bgr", or first, as "planar". A Frame knows its own.
        fps: It gives the arrays their times.
        device, storage: As for `run`.
    """

    def __init__(self, filters: Filters, *, pixels: Pixels | None = None, layout: Layout = "rgb",
                 fps: float | Fraction = 30, device: str | int = "auto",
                 storage: Literal["auto", "image", "buffer"] = "auto") -> None:
        rate = frame_rate(fps)
        self._inputs, self._converts = Inputs(layout, rate), pixels is not None
        self._native = _native.Chain(texts_of({"device": device, "storage": storage}), filter_texts(filters), pixels,
                                     rate.as_integer_ratio())

    def __call__(self, picture: Picture, /, *, boxes: npt.ArrayLike | None = None, time: float | None = None,
                 **values: object) -> Array:
        """Returns the filtered picture as a new array. It takes the same as `process`."""
        given = picture.array if isinstance(picture, Frame) else np.asarray(picture)
        array = self.process(picture if isinstance(picture, Frame) else given, boxes=boxes, time=time, **values).array
        if self._converts:
            return array
        if array.ndim < given.ndim:
            array = array[None] if self._inputs.layout == _native.Layout.planar else array[..., None]
        return array.astype(given.dtype, copy=False)

    def process(self, picture: Picture, /, *, boxes: npt.ArrayLike | None = None, time: float | None = None,
                **values: object) -> Frame:
        """Returns the filtered picture as a Frame, which also has the results.

        Args:
            boxes: What `mask boxes=posted` hides: a list of [x, y, width, height], in fractions of the picture.
            time: In seconds. By default a Frame keeps its own, and an array comes 1/fps after the one before.
            values: For this call alone. Each goes to the filters that have a parameter of its name.
        """
        frames = self._filter(picture, boxes, time, values)
        if len(frames) != 1:
            self.reset()
            raise UsageError("a filter looks at later frames, or changes their number; use Chain.map")
        return Frame._of(frames[0])

    def map(self, pictures: Iterable[Picture], /, **values: object) -> Iterator[Frame]:
        """Filters the pictures as one video, from its start to its end. Filters may then look at later frames."""
        self.reset()
        for picture in pictures:
            yield from map(Frame._of, self._filter(picture, None, None, values))
        yield from map(Frame._of, self._native.drain())
        self.reset()

    def reset(self) -> None:
        """Forgets all earlier pictures, so that the next is the first of a video."""
        self._native.drain()
        self._inputs.restart()

    def _filter(self, picture: Picture, boxes: npt.ArrayLike | None, time: float | None,
                values: dict[str, object]) -> list[_native.Frame]:
        timing = self._inputs.timing_of(picture, time)
        frames = self._native.filter(self._inputs.prepare(picture, timing, boxes), texts_of(values))
        self._inputs.advance(timing)
        return frames
