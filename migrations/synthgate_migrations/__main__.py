"""Draft the next revision from what the models have and the revisions lack.

python -m synthgate_migrations "Add approvals"
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from alembic import command

from synthgate.service.context import Context
from synthgate.service.installation import alembic_config, stored_revision, upgrade
from synthgate.service.models import all_tables
from synthgate.service.settings import Settings

with TemporaryDirectory() as folder:
    context = Context(Settings(data_dir=Path(folder), database_url=None, s3_bucket=None))
    with context.transaction() as tx:
        upgrade(tx)
        number = f"{int(stored_revision(tx) or 0) + 1:04}"
        config = alembic_config(tx)
        config.attributes["models"] = all_tables()
        command.revision(config, sys.argv[1], autogenerate=True, rev_id=number)
