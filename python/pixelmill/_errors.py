"""The exceptions. Their messages are those of the program."""


class Error(Exception):
    """The work has failed. The message names the file, stream or filter."""

    __module__ = "pixelmill"


class UsageError(Error, ValueError):
    """An argument, a filter or a kernel is wrong."""

    __module__ = "pixelmill"


class BrokenInput(Error):
    """The input ended early. The frames before that were good."""

    __module__ = "pixelmill"
