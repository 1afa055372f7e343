"""Hash a release format by format, number the signing keys, and name approvals' common makers."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # The files are kept, so a worker hashes them again if another certificate is wanted.
    op.drop_table("release_hashes")
    op.execute("DELETE FROM tasks WHERE subject_id LIKE 'hashes%'")
    op.create_table(
        "release_files",
        sa.Column("job_id", sa.String(), nullable=False),
        sa.Column("format", sa.String(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_release_files_job_id")),
        sa.PrimaryKeyConstraint("job_id", "format", name=op.f("pk_release_files")),
    )
    op.add_column(
        "signing_key", sa.Column("generation", sa.Integer(), server_default="1", nullable=False)
    )
    op.add_column("approvals", sa.Column("common_maker", sa.String(), nullable=True))
