"""The worker of `synthgate serve`. See `synthgate.service.tasks.embedded` for its other end."""

import os
import signal
import sys

from synthgate.service.settings import Settings
from synthgate_workers.processes import Processes


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    settings = Settings()
    processes = Processes(settings)
    processes.start_warming()

    from synthgate.service.context import Context
    from synthgate.service.logs import configure_logs
    from synthgate_workers.worker import Worker

    configure_logs(settings.log_level)
    worker = Worker(Context(settings), processes)
    worker.start()
    try:
        while os.read(sys.stdin.fileno(), 4096):
            worker.sweep()
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        worker.stop()


if __name__ == "__main__":
    main()
