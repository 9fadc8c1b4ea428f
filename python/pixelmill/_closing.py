"""What all objects that must be closed share."""

import atexit
import contextlib
import weakref
from typing import TypeVar

Self = TypeVar("Self", bound="Closing")


class Closing:
    """A context manager. One that is still open at exit is closed then, while its threads can still end properly."""

    _opened = False

    def __init__(self) -> None:
        """Call it last, once there is something to close."""
        self._opened = True
        _open.add(self)

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        if self._opened:
            self.close()


_open: "weakref.WeakSet[Closing]" = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    with contextlib.ExitStack() as stack:
        for one in list(_open):
            stack.callback(one.close)
