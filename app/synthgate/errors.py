"""Errors that Synthgate reports to its caller."""


class SynthgateError(Exception):
    """An error with a stable code. Its message names the cause and the remedy, never a cell."""

    def __init__(
        self, code: str, message: str, column: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(code, message, column, line)  # all in args, so that it pickles
        self.code = code
        self.message = message
        self.column = column
        self.line = line

    def __str__(self) -> str:
        return self.message


class InputError(SynthgateError):
    """The caller's file or settings cannot be used as they are."""


class LimitError(InputError):
    """The input is past a stated limit of size."""
