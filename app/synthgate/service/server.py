"""Running the web application."""

import socket

import uvicorn

from synthgate.service.api import create_app
from synthgate.service.context import Context


class Server(uvicorn.Server):
    def __init__(self, context: Context, host: str, port: int) -> None:
        self.app = create_app(context)
        super().__init__(
            uvicorn.Config(
                self.app,
                host=host,
                port=port,
                log_config=None,
                access_log=False,
                server_header=False,
                forwarded_allow_ips=context.settings.trusted_proxies,
                timeout_keep_alive=75,  # past the idle time of common proxies and clients
                timeout_graceful_shutdown=20,
            )
        )

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        print(f"Synthgate is at http://{self.config.host}:{self.config.port}", flush=True)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.app.state.watcher.closing = True
        await super().shutdown(sockets)
