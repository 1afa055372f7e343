"""The subgroups and rows that attribution and membership each name as the most exposed."""

from synthgate.engine.frozen import Frozen

MOST_SUBGROUPS, MOST_ROWS = 10, 20


class Subgroup(Frozen):
    """Ten or more people who share a value or a range, and their mean risk."""

    column: str
    group: str
    people: int
    risk: float


class ExposedRow(Frozen):
    row: int
    """Its number in the uploaded table, from 1, not counting the header."""
    risk: float
