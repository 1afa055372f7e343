"""The worker of `synthgate serve`. See `synthgate.service.tasks.embedded` for its other end."""

import os
import signal
import sys

from synthgate.service.context import Context
from synthgate.service.logs import configure_logs
from synthgate.service.settings import Settings
from synthgate_workers.worker import Worker


def main() -> None:
    settings = Settings()
    configure_logs(settings.log_level)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    worker = Worker(Context(settings))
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
