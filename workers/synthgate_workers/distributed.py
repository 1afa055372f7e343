"""The Celery worker. A message only says that there is work, so it may be lost or repeated."""

import os
import socket

from celery import signals

from synthgate.service.context import Context
from synthgate.service.tasks.broker import TASK_NAME, celery_app
from synthgate_workers.processes import Processes


def run_worker(context: Context) -> None:
    assert context.settings.broker_url
    app = celery_app(context.settings.broker_url.get_secret_value())
    processes = Processes(context.settings)
    processes.start_warming()

    from synthgate_workers.worker import LANES, Worker

    worker = Worker(context, processes)

    @app.task(name=TASK_NAME)
    def work() -> None:
        worker.work()

    signals.setup_logging.connect(lambda **_: None, weak=False)  # keeps ours in place
    signals.worker_shutting_down.connect(lambda **_: worker.stopping.set(), weak=False)
    # Threads only wait for children, which Celery's own pool of processes may not have.
    celery = app.Worker(
        hostname=f"synthgate-{os.getpid()}@{socket.gethostname()}",
        pool_cls="threads",
        concurrency=len(LANES) * context.settings.worker_slots,
        without_gossip=True,
        without_mingle=True,
        quiet=True,
    )
    worker.start()
    try:
        celery.start()
    finally:
        worker.stop()
