"""`course book --serve`: the built book, on this computer alone."""

import webbrowser
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from course_lib.errors import CourseError

ADDRESS = "http://127.0.0.1:{}/"


class Handler(SimpleHTTPRequestHandler):
    # Windows may have other types registered, under which a browser would not run these.
    extensions_map = {".js": "text/javascript", ".wasm": "application/wasm", ".css": "text/css"}

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # a rebuilt page shows at the next visit
        super().end_headers()

    def log_message(self, *_: Any) -> None:
        """Requests are not listed."""


def listen(folder: Path, port: int) -> ThreadingHTTPServer:
    """No other port is tried, since a browser keeps a reader's work under the book's address."""
    try:
        return ThreadingHTTPServer(("127.0.0.1", port), partial(Handler, directory=str(folder)))
    except (OSError, OverflowError) as error:
        raise CourseError(
            f"Port {port} cannot be used: {error}. The book may be open already, at "
            f"{ADDRESS.format(port)}. --port chooses another, where the browser will not show the "
            "work that you did under this one."
        ) from None


def serve(server: ThreadingHTTPServer) -> None:
    address = ADDRESS.format(server.server_port)
    print(f"The book is at {address} until you press Ctrl+C.", flush=True)
    webbrowser.open(address)
    server.serve_forever()
