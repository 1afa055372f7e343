"""An HTTP server on loopback that records its requests and gives the answers that it is told to."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

HANG_UP = object()
SILENCE = object()


class Receiver:
    """It holds its port from the start, but refuses connections until `start`.

    An answer is a status, a tuple of status, JSON and headers, `HANG_UP` or `SILENCE`. The last
    one repeats.
    """

    def __init__(self, *answers):
        self.answers, self.requests, self.stopped = list(answers or [204]), [], threading.Event()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = SimpleNamespace(
                    method=self.command, path=self.path, headers=dict(self.headers), body=body
                )
                receiver.requests.append(request)
                receiver.answer(self)

            do_DELETE = do_GET = do_POST = respond

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server.server_bind()
        self.host = f"127.0.0.1:{self.server.server_port}"
        self.url = f"http://{self.host}"
        self.thread = threading.Thread(target=self.server.serve_forever, args=(0.01,))

    def answer(self, handler):
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if answer is SILENCE:
            self.stopped.wait()
        elif answer is HANG_UP:
            handler.connection.shutdown(socket.SHUT_RDWR)
        else:
            status, document, headers = answer if isinstance(answer, tuple) else (answer, None, {})
            body = b"" if document is None else json.dumps(document).encode()
            handler.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                handler.send_header(name, value)
            handler.end_headers()
            handler.wfile.write(body)

    def start(self):
        self.server.server_activate()
        self.thread.start()
        return self

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stopped.set()
        if self.thread.is_alive():
            self.server.shutdown()
        self.server.server_close()
