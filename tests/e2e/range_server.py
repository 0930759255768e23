"""A loopback HTTP server that serves one file by ranges, and logs each request."""
import contextlib
import http.server
import re
import threading


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self, status, length):
        self.send_response(status)
        self.send_header("Accept-Ranges", "bytes")
        self.send_header("Content-Length", str(length))
        self.end_headers()

    def do_HEAD(self):
        self.answer(200, len(self.server.content))

    def do_GET(self):
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        start, end = (int(asked[1]), int(asked[2]) + 1) if asked else (0, None)
        body = self.server.content[start:end]
        self.server.requests.append((start, len(body)))
        self.answer(206 if asked else 200, len(body))
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(path):
    """Yield the file's URL, and the list that its requests are added to as (offset, length)."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.content, server.requests = path.read_bytes(), []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{path.name}", server.requests
        finally:
            server.shutdown()
