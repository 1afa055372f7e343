"""Replacing the master key or the signing key, while the service runs."""

from sqlalchemy import select, update

from synthgate.errors import SynthgateError
from synthgate.service.audit.models import Head
from synthgate.service.audit.service import head_of, record, record_in
from synthgate.service.audit.signer import Signer, make_signing_key
from synthgate.service.context import MASTER_KEY_LOCK, Context
from synthgate.service.db import Wrapped
from synthgate.service.encryption import new_master_key
from synthgate.service.installation import check_installation
from synthgate.service.models import all_tables


def rotate_master_key(context: Context) -> int:
    """Wrap every secret under a new master key, and return how many there are.

    A key file gains the new key first and keeps the old ones, which earlier backups need. A key
    given as a setting is the operator's to change: its first key is taken to be the new one.
    """
    check_installation(context)
    keys, rewrapped = context.master_keys, 0
    if not keys.file and len(keys.read()) < 2:
        raise SynthgateError(
            "no_new_key",
            "SYNTHGATE_MASTER_KEY holds one key, so nothing would change. Restart every process "
            "with it set to OLD,NEW and then to NEW,OLD, and run this again.",
        )
    with context.transaction() as tx:
        tx.lock(MASTER_KEY_LOCK)
        if keys.file:
            keys.write([new_master_key(), *keys.read()])
        cipher = keys.cipher
        for table in all_tables().sorted_tables:
            for column in (c for c in table.columns if isinstance(c.type, Wrapped)):
                for *ids, old in tx.execute(select(*table.primary_key, column)).all():
                    if old is not None:
                        row = (c == id for c, id in zip(table.primary_key, ids, strict=True))
                        # The old value is in the test so that a key just destroyed stays so.
                        change = update(table).where(*row, column == old)
                        tx.execute(change.values({column: cipher.rotate(old)}))
                        rewrapped += 1
        record(tx, None, "master_key.rotated", secrets=rewrapped)
    return rewrapped


def rotate_signing_key(context: Context) -> str:
    """Sign and seal with a new key from now on, and return the `kid` of its public half."""
    check_installation(context)
    with context.transaction() as tx:
        tx.lock("projects")  # no trail begins meanwhile, and no other rotation
        if not (projects := sorted(tx.scalars(select(Head.project_id)))):
            raise SynthgateError("no_signing_key", "`synthgate serve` makes the first signing key.")
        make_signing_key(tx, len(Signer.every(tx)) + 1)
        *_, old, new = Signer.every(tx)
        kid = new.public_key.thumbprint()
        for project_id in projects:
            head = head_of(tx, project_id)
            if head.seal == old.seal_of(head):  # a forged one must stay evident
                head.seal = new.seal_of(head)
            record_in(tx, project_id, None, "signing_key.rotated", None, {"kid": kid})
    return kid
