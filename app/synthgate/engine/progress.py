"""How long-running work tells its caller where it stands."""

from collections.abc import Callable, Iterator

Progress = Callable[[float, str], None]
"""Called with the share done, from 0 to 1, and the stage in a few plain words."""


def silent(share: float, stage: str) -> None:
    """The progress of a caller that does not want it."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Report one step's 0 to 1 as `start` to `end` of the whole."""
    return lambda share, stage: progress(start + share * (end - start), stage)


def portions(progress: Progress, steps: int) -> Iterator[Progress]:
    """The progress of each of some equal steps."""
    return (portion(progress, step / steps, (step + 1) / steps) for step in range(steps))
