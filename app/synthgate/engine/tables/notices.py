"""Wording for what was guessed or left out in reading."""

from typing import SupportsInt

MOST_NOTICES = 40


def counted(count: SupportsInt, noun: str) -> str:
    return f"{int(count):,} {noun}{'s' * (int(count) != 1)}"


def shortened(notices: list[str]) -> tuple[str, ...]:
    if len(notices) <= MOST_NOTICES + 1:
        return tuple(notices)
    return (*notices[:MOST_NOTICES], f"{len(notices) - MOST_NOTICES:,} more notices are left out.")
