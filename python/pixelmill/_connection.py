"""Reads a daemon's stream through shared memory, in the `shared` format of docs/protocol.md."""

import contextlib
import json
import mmap
import os
import select
import socket
import struct
import time
import weakref
from typing import NamedTuple

import numpy as np

from . import _native
from ._arguments import Array, Location
from ._closing import Closing
from ._errors import Error, UsageError
from ._frame import Frame

MESSAGE = struct.Struct("<64s4sI")  # The header, the buffer's number, and the length of the results.
MOST_HELD = 2  # The daemon lends a reader four buffers. The others are for the frames on their way.


class Loan(NamedTuple):
    number: bytes
    mapping: "weakref.ref[_native.PrivateMapping]"  # It lives for as long as any array of the frame.


class Connection(Closing):
    """An iterator over the frames of a daemon's stream, which `connect` makes. It ends when the stream does."""

    def __init__(self, path: Location, latest: bool, timeout: float | None) -> None:
        self._path, self._latest, self._timeout = os.fspath(path), latest, timeout
        self._buffers: dict[bytes, int] = {}  # The descriptor of each, by its number.
        self._loans: list[Loan] = []
        self._owner = os.getpid()
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            self._socket.connect(self._path)
        except OSError as error:
            self._socket.close()
            raise Error(f"cannot connect to {self._path}: {error.strerror or error}") from None
        self._poll = select.poll()
        self._poll.register(self._socket, select.POLLIN)
        super().__init__()

    def __iter__(self) -> "Connection":
        return self

    def __next__(self) -> Frame:
        if self._socket.fileno() < 0:
            raise UsageError("it has been closed")
        if self._owner != os.getpid():
            raise Error(f"{self._path} was connected to before a fork; connect again in this process")
        self._return_buffers(keep=MOST_HELD - 1)
        deadline = None if self._timeout is None else time.monotonic() + self._timeout
        while True:
            if not self._poll.poll(None if deadline is None else 1000 * max(deadline - time.monotonic(), 0)):
                raise TimeoutError(f"{self._path} has sent no frame for {self._timeout:g} s")
            header, number, results_length = self._receive()
            is_placeholder = results_length == 0
            if not is_placeholder and not (self._latest and self._poll.poll(0)):
                return self._frame(header, number, results_length)
            self._send(number)

    def _receive(self) -> tuple[bytes, bytes, int]:
        try:
            message, descriptors, _, _ = socket.recv_fds(self._socket, MESSAGE.size, 1)
        except ConnectionResetError:
            raise StopIteration from None
        if not message:
            raise StopIteration
        header, number, results_length = MESSAGE.unpack(message.ljust(MESSAGE.size))
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
            if number in self._buffers:
                os.close(self._buffers[number])
            self._buffers[number] = descriptor
        if number not in self._buffers:
            raise Error(f'{self._path} sends no shared frames; give that output format = "shared"')
        return header, number, results_length

    def _frame(self, header: bytes, number: bytes, results_length: int) -> Frame:
        form, length, pts, is_yuv = _native.read_header(list(header))
        if os.fstat(self._buffers[number]).st_size < length + results_length:
            raise Error(f"{self._path} has sent a frame that is larger than its buffer")
        mapping = _native.PrivateMapping(self._buffers[number], length + results_length)
        self._loans.append(Loan(number, weakref.ref(mapping)))

        contents = np.asarray(mapping)
        width, height = form.size
        shape: tuple[int, ...] = (height, width) if length == width * height else (height, width, -1)
        if is_yuv:
            shape = (-1,) if width % 2 or height % 2 else (-1, width)
        array = contents[:length].reshape(shape)
        array.flags.writeable = False
        line = contents[length:].tobytes()
        frame = Frame(array, form, (json.loads(line)["index"], pts, 0))
        frame._line = line
        return frame

    def _return_buffers(self, keep: int) -> None:
        """Gives back all but `keep` of those that are in use. Their frames keep their pixels and their addresses."""
        for loan in reversed(self._loans[:]):
            if (mapping := loan.mapping()) is not None:
                if keep > 0:
                    keep -= 1
                    continue
                # Writing to a page of a private mapping makes the system copy it.
                pages: Array = np.asarray(mapping)[::mmap.PAGESIZE]
                pages |= 0
            self._loans.remove(loan)
            self._send(loan.number)

    def _send(self, number: bytes) -> None:
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):  # The next read finds the end.
            self._socket.send(number, socket.MSG_NOSIGNAL)

    def close(self) -> None:
        """Ends the connection. Frames that were read stay valid."""
        if self._owner == os.getpid():
            self._return_buffers(keep=0)
        self._socket.close()
        while self._buffers:
            os.close(self._buffers.popitem()[1])


def connect(socket: Location, *, latest: bool = False, timeout: float | None = None) -> Connection:
    """Connects to an output with `format = "shared"`, and returns an iterator over its frames, which are read-only.

    "No signal" pictures are left out. A reader that is too slow loses frames, which shows as gaps in their `index`.

    Args:
        socket: The output's socket file.
        latest: Skip the frames that have been waiting, for a reader that is slower than the camera.
        timeout: Raise TimeoutError after this many seconds without a frame.
    """
    return Connection(socket, latest, timeout)
