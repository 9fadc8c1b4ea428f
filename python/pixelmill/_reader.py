"""Reads a file or a camera."""

import itertools
import operator
from functools import cached_property
from typing import Iterator, Literal, Mapping

import numpy as np

from . import _native
from ._arguments import Filters, Location, filter_texts, nanoseconds, texts_of
from ._closing import Closing
from ._errors import BrokenInput, UsageError
from ._frame import Batch, Frame

Pixels = Literal["rgb", "bgr", "rgba", "grey", "rgb16", "rgb_planar_f32"]


class Reader(Closing):
    """An iterator over filtered frames, which `open` makes. Like a file, it goes on from where it is.

    `len(reader)` is the number of frames, and raises TypeError where that is not known. `reader[n]` seeks to a frame
    and reads it.

    Attributes:
        fps: The nominal frame rate. Each frame has a time of its own.
        duration: In seconds, or None.
        live: Whether it is a camera, whose frames are dropped if they are not read in time.
        size: The width and height of the first frame, or None if that is not known yet.
    """

    def __init__(self, native: _native.Reader) -> None:
        self._native, self._origin = native, native.origin()
        self.fps, self.duration, self.live = self._origin.fps, self._origin.duration, self._origin.live
        self.size = self._origin.format.size if self._origin.format else None
        self._latest: list[tuple[int, int, int]] = []  # The timing of the latest frame or batch, for a Writer.
        self._ended = False
        super().__init__()

    def __iter__(self) -> "Reader":
        return self

    def __next__(self) -> Frame:
        native = self._native.read()
        self._ended = native is None
        if native is None:
            raise StopIteration
        self._latest = [native.timing()]
        return Frame._of(native)

    def __bool__(self) -> bool:
        return True

    @cached_property
    def _count(self) -> int | None:
        return self._native.count()

    def __len__(self) -> int:
        if self._count is None:
            raise TypeError("the number of frames is not known before they have been read")
        return self._count

    def __getitem__(self, index: int) -> Frame:
        position = operator.index(index) + (len(self) if index < 0 else 0)
        if 0 <= position < 1 << 62:
            self.seek(position)
            for frame in self:
                return frame
        raise IndexError(f"there is no frame {index}")

    @property
    def position(self) -> int:
        """How many frames come before the next one."""
        return self._native.position()

    def seek(self, index: int | None = None, *, time: float | None = None) -> None:
        """Makes a frame the next one: that after `index` others, or the one that is shown at `time` seconds.

        The frames are then exactly those that reading from the start gives.
        """
        if index is None and time is not None:
            self._native.seek_time(nanoseconds(time))
        elif index is not None and time is None and index >= 0:
            self._native.seek(operator.index(index))
        else:
            raise UsageError("seek takes either an index from 0, or time=")

    def batches(self, size: int) -> Iterator[Batch]:
        """Yields the remaining frames, `size` at a time. A batch is shorter at the end, and before a change of size."""
        if size < 1:
            raise UsageError("a batch has at least one frame")
        broken: list[BrokenInput] = []

        def readable() -> Iterator[Frame]:
            try:
                while (frame := next(self, None)) is not None:  # `yield from` would pass a close on to us.
                    yield frame
            except BrokenInput as error:
                broken.append(error)

        for _, run in itertools.groupby(readable(), lambda frame: frame.array.shape):
            for first in run:
                array = np.empty((size, *first.array.shape), first.array.dtype)
                frames = []
                for place, frame in zip(array, itertools.chain([first], run)):
                    place[...] = frame.array
                    frames.append(frame._with_array(place))
                self._latest = [(frame.index, frame.pts, frame._duration) for frame in frames]
                yield Batch(array[:len(frames)], frames)
        if broken:
            raise broken[0]

    def close(self) -> None:
        """Ends the reading. Frames that were read stay valid."""
        self._native.close()


def open(input: Location, filters: Filters = (), *, pixels: Pixels = "rgb", start: float | str | None = None,
         duration: float | str | None = None, fps: float | None = None, input_format: str | None = None,
         input_options: Mapping[str, object] | None = None, jobs: int | None = None,
         decoder: Literal["auto", "software", "hardware"] = "auto", device: str | int = "auto",
         storage: Literal["auto", "image", "buffer"] = "auto") -> Reader:
    """Opens a file, a URL, a camera or `test:`, and returns an iterator over its filtered frames.

    Args:
        filters: Each is a text as for `run -f`, a kernel's source, or a pair of either and a dict of values.
        pixels: The frames' format. `rgb_planar_f32` is 3 x height x width, from 0 to 1.
        start, duration: The part to read, in seconds or as "1:02:03".
        fps: Frames beyond this rate are dropped.
        input_format, input_options: FFmpeg's demuxer, and its options.
        jobs: How many decoders share a long file. By default it suits the machine.
        decoder, device, storage: As for `run`.
    """
    options = texts_of({"input": input, "start": start, "duration": duration, "fps": fps, "input_format": input_format,
                        "input_options": input_options, "jobs": jobs, "decoder": decoder, "device": device,
                        "storage": storage})
    return Reader(_native.Reader(options, filter_texts(filters), pixels))
