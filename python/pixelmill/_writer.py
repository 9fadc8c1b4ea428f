"""Encodes arrays."""

import os
from fractions import Fraction
from typing import Literal, Mapping

import numpy.typing as npt

from . import _native
from ._arguments import Filters, Location, filter_texts, frame_rate, texts_of
from ._closing import Closing
from ._errors import BrokenInput, UsageError
from ._frame import Frame
from ._input import Inputs, Layout, Picture, Timing
from ._reader import Reader


class Writer(Closing):
    """Filters and encodes pictures, with the defaults of `run`. It takes the same pictures as a Chain.

    The file appears when the writer is closed. An exception that ends its `with` block leaves no file, unless the
    source is a camera or has broken off.

    Args:
        output: A file or a URL.
        filters: As for a Chain.
        source: The reader whose frames are written. The output gets their times, and its audio, subtitles and tags.
        fps: The frame rate without a source; by default 30.
        layout: Of the arrays' channels. By default it is that of the source's frames, or else "rgb".
        codec, format, encoder_options: FFmpeg's encoder, its muxer, and options such as {"crf": 18}.
        audio: False leaves out the source's audio.
        overwrite, device, storage: As for `run`.
    """

    def __init__(self, output: Location, filters: Filters = (), *, source: Reader | None = None,
                 fps: float | Fraction | None = None, layout: Layout | None = None, codec: str | None = None,
                 format: str | None = None, encoder_options: Mapping[str, object] | None = None, audio: bool = True,
                 overwrite: bool = False, device: str | int = "auto",
                 storage: Literal["auto", "image", "buffer"] = "auto") -> None:
        if source and fps is not None:
            raise UsageError("a writer with a source has that source's rate; give fps= to `open`")
        origin = source._origin if source else None
        rate = frame_rate(fps if fps is not None else source and source.fps or 30)
        self._inputs = Inputs(layout or "rgb", rate, origin.format if origin else None)
        if origin and origin.format and not layout:
            self._inputs.layout = origin.format.layout
        self._source, self._last_pts = source, -1
        self._owner: int | None = os.getpid()  # None once it is closed.
        options = texts_of({"output": output, "codec": codec, "format": format, "encoder_options": encoder_options,
                            "audio": bool(audio), "overwrite": bool(overwrite), "device": device, "storage": storage})
        self._native = _native.Writer(options, filter_texts(filters), origin, rate.as_integer_ratio())
        super().__init__()

    def write(self, picture: Picture, /, *, boxes: npt.ArrayLike | None = None, time: float | None = None,
              **values: object) -> None:
        """Adds a frame. The array may be changed as soon as this returns. It takes the same as `Chain.process`.

        With a source, an array without `time` gets that of the frame that was read last, or of the next frame of the
        latest batch.
        """
        if self._source and time is None and not isinstance(picture, Frame):
            timing = self._next_of(self._source)
        else:
            timing = self._inputs.timing_of(picture, time)
        self._native.write(self._inputs.prepare(picture, timing, boxes), texts_of(values))
        self._inputs.advance(timing)
        self._last_pts = timing[1]

    def _next_of(self, source: Reader) -> Timing:
        for timing in source._latest:
            if timing[1] > self._last_pts:
                return timing
        raise UsageError("the source has no new frame whose time this array could take; give time=frame.time")

    def close(self) -> None:
        """Finishes the output."""
        owner, self._owner = self._owner, None
        try:
            if owner == os.getpid():
                source = self._source
                whole = source and source._ended and source._latest and source._latest[-1][1] <= self._last_pts
                self._native.finish(bool(whole))
        finally:
            self._native.close()

    def discard(self) -> None:
        """Closes it, and leaves no file."""
        self._owner = None
        self.close()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        keeps_part = self._last_pts >= 0 and (kind is BrokenInput or self._source and self._source.live)
        if kind is None or keeps_part:
            self.close()
        else:
            self.discard()
