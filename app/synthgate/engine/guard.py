"""A measure that raises ends as failed, so that it can neither stop a job nor pass one."""

import traceback
from collections.abc import Callable
from pathlib import Path


def guarded[Result](measure: Callable[[], Result], failed: Callable[[str], Result]) -> Result:
    try:
        return measure()
    except Exception as error:
        # An error's own text may quote a cell, so only its kind and place are kept.
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(place.filename).name}, line {place.lineno}"
        return failed(f"It stopped on an internal error ({type(error).__name__} in {where}).")
