"""A reader of the shared format. The tests and the benchmarks share it."""

import contextlib
import io
import json
import mmap
import os
import socket
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from serving import HEADER, Frame, connect, read_frame

TRAILER = struct.Struct("<4sI")


@dataclass(frozen=True)
class Loan:
    header: bytes
    number: bytes
    results_length: int
    buffer: mmap.mmap

    def frame(self) -> Frame:
        """With the pixels that the buffer holds now."""
        return read_frame(io.BytesIO(self.header + self.buffer[:]).read)

    def results(self) -> Any:
        return json.loads(self.buffer[len(self.frame().pixels):][:self.results_length])


class Borrower(contextlib.AbstractContextManager["Borrower"]):
    def __init__(self, address: Path) -> None:
        self.connection = connect(address)
        self.by_number: dict[bytes, mmap.mmap] = {}
        self.descriptors: list[int] = []  # Of every buffer that it has been sent.

    def __exit__(self, *_: object) -> None:
        self.connection.close()
        for descriptor in self.descriptors:
            os.close(descriptor)

    def borrow(self) -> Loan:
        """Raises EOFError once the daemon has closed the connection."""
        message, descriptors, _, _ = socket.recv_fds(self.connection, HEADER.size + TRAILER.size, 1)
        if not message:
            raise EOFError
        number, results_length = TRAILER.unpack(message[HEADER.size:])
        for descriptor in descriptors:
            self.descriptors.append(descriptor)
            self.by_number[number] = mmap.mmap(descriptor, 0, prot=mmap.PROT_READ)
        return Loan(message[:HEADER.size], number, results_length, self.by_number[number])

    def give_back(self, loan: Loan) -> None:
        self.connection.sendall(loan.number)

    def borrow_live(self) -> Loan:
        while (loan := self.borrow()).frame().placeholder:
            self.give_back(loan)
        return loan

    def next(self) -> Frame:
        """A copy of the next frame of the camera."""
        loan = self.borrow_live()
        frame = loan.frame()
        self.give_back(loan)
        return frame
