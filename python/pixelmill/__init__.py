"""Reads, filters and writes video as NumPy arrays, with OpenCL kernels on a GPU or the CPU.

    for frame in pixelmill.open("in.mp4", ["scale width=640"]):
        print(frame.time, frame.array.mean())

`open` reads a file or camera, a `Chain` filters arrays, a `Writer` encodes them, and `connect` and `Client` talk to
the daemon. Messages go to the logger "pixelmill".
"""

import logging

from . import _native
from ._chain import Chain
from ._client import Client
from ._connection import Connection, connect
from ._errors import BrokenInput, Error, UsageError
from ._frame import Batch, Frame, Placement
from ._reader import Reader, open
from ._writer import Writer

__all__ = ["Batch", "BrokenInput", "Chain", "Client", "Connection", "Error", "Frame", "Placement", "Reader",
           "UsageError", "Writer", "connect", "open"]
__version__: str = _native.version

logging.getLogger(__name__).addHandler(logging.NullHandler())
