"""Celery, set up to lose nothing and hang on nothing when Redis fails."""

import ssl
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Semaphore

import structlog
from celery import Celery

from synthgate.errors import SynthgateError

TASK_NAME = "synthgate.work"
TIMEOUT_SECONDS = 2

log = structlog.get_logger()


def celery_app(broker_url: str) -> Celery:
    if not broker_url.startswith(("redis://", "rediss://")):  # Celery takes the rest for RabbitMQ
        message = "SYNTHGATE_BROKER_URL must be a URL such as redis://:password@host:6379/0."
        raise SynthgateError("bad_setting", message)
    app = Celery("synthgate", broker=broker_url, set_as_current=False)
    app.conf.update(
        task_default_queue="synthgate",
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        broker_transport_options={
            "socket_timeout": TIMEOUT_SECONDS,
            "socket_connect_timeout": TIMEOUT_SECONDS,
        },
        # A busy worker leaves messages for an idle one.
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=True,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    if broker_url.startswith("rediss://"):  # by default, it would trust any certificate
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
    return app


def announcer(broker_url: str) -> Callable[[], None]:
    """Publish from a thread of its own, so that a dead or frozen Redis delays no request."""
    app = celery_app(broker_url)
    app.conf.broker_transport_options["max_retries"] = 0
    thread, backlog = ThreadPoolExecutor(1), Semaphore(4)

    def publish() -> None:
        try:
            app.send_task(TASK_NAME)
        except Exception:
            log.warning("the broker is out of reach; workers will find the task by themselves")
        finally:
            backlog.release()

    def announce() -> None:
        if backlog.acquire(blocking=False):  # a woken worker goes on until the queue is empty
            thread.submit(publish)

    return announce
