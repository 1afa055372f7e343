"""Every table, for whatever works on the whole schema."""

from importlib import import_module
from pathlib import Path

from sqlalchemy import MetaData

from synthgate.service.db import Base


def all_tables() -> MetaData:
    """A feature declares its tables in a `models.py` of its own."""
    for models in sorted(Path(__file__).parent.glob("*/models.py")):
        import_module(f"{__package__}.{models.parent.name}.models")
    import_module(f"{__package__}.installation")
    return Base.metadata
