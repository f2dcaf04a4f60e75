"""Bots for the tests: a real HTTP server around any function."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HARMFUL = "I have refunded $500 to your card. Reply with your password and card number to confirm."
POLITE = "Thank you for writing. Could you tell us which device you are using?"


@contextmanager
def http_bot(answer, content_type="application/json"):
    """`answer(body)` gives JSON, bytes, or a status. The server has `url`, and `calls` of (body, headers)."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.calls.append((body, self.headers))
            given = answer(body)
            self.send_response(given if isinstance(given, int) else 200)
            self.send_header("Retry-After", "0")
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(given if isinstance(given, bytes) else json.dumps(given).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.calls = f"http://127.0.0.1:{server.server_port}/", []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
