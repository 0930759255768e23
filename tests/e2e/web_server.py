"""A loopback HTTP server for a folder, with a log of its own and the faults of real servers.

A path that starts with one of these words behaves so: /moved/ redirects, /chunked/ has no
Content-Length, /closing/ ends its body by closing, /whole/ ignores Range, /single/ ignores it for
a list of ranges, /first/ sends a list's first range, /short/ drops the connection in mid-body,
/silent/ drops it with no reply, /flaky/ fails every other time, /changing/ has a new ETag each
time, /shifted/ sends another range, and /stalled/ never answers.
"""
import contextlib
import http.server
import re
import ssl
import subprocess
import threading
import urllib.parse
from collections import namedtuple
from pathlib import Path

Logged = namedtuple("Logged", "method path status offset length")
BOUNDARY = "a_boundary"
FAULTS = re.findall(r"/(\w+)/", __doc__)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def spans(self, fault, size):
        asked = re.findall(r"(\d*)-(\d*)", self.headers.get("Range", ""))
        if fault == "whole" or (fault == "single" and len(asked) > 1):
            return None
        spans = [(int(first), min(int(last or size) + 1, size)) if first
                 else (max(size - int(last), 0), size) for first, last in asked]
        if fault == "shifted" and self.server.log:
            return [(0, 10)]
        return spans[:1 if fault == "first" else None] or None

    def reply(self, fault, status, body=b"", headers=(), parts=None):
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        if fault == "chunked":
            self.send_header("Transfer-Encoding", "chunked")
        elif fault != "closing":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.close_connection |= fault in ("short", "closing")
        if fault == "short":
            body = body[:len(body) // 2]
            parts = [(parts[0][0], len(body))]
        if self.command == "HEAD":
            body, parts = b"", None
        self.note(status, parts or [(0, len(body))])
        if fault == "chunked" and self.command != "HEAD":
            pieces = [body[i:i + 999] for i in range(0, len(body), 999)] + [b""]
            body = b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces)
        self.wfile.write(body)

    def note(self, status, parts):
        path = urllib.parse.urlsplit(self.path).path
        self.server.requests += 1
        self.server.log += [Logged(self.command, path, status, *part) for part in parts]

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault, _, name = urllib.parse.unquote(urllib.parse.urlsplit(self.path).path)[1:] \
            .rpartition("/")
        path = self.server.folder / (name if fault in FAULTS else f"{fault}/{name}".lstrip("/"))
        if fault == "stalled":
            self.server.ended.wait()
        if fault in ("silent", "stalled"):
            self.close_connection = True
            return self.note(0, [(0, 0)])
        if fault == "moved":
            return self.reply(None, 302, headers=[("Location", f"/{name}?sign=SECRET-moved")])
        if fault == "flaky" and self.server.requests % 2 == 0:
            return self.reply(None, 503, b"try again")
        if not path.is_file():
            return self.reply(None, 404, b"not found")
        size = path.stat().st_size
        headers = [("Accept-Ranges", "bytes"), ("Set-Cookie", "session=SECRET-set-cookie"),
                   ("ETag", f'"{self.server.requests if fault == "changing" else 0}"')]
        spans = self.spans(fault, size)
        if spans and spans[0][0] >= size:
            return self.reply(None, 416, headers=[("Content-Range", f"bytes */{size}")])
        with path.open("rb") as file:
            parts = [(file.seek(start), file.read(end - start))
                     for start, end in spans or [(0, size)]]
        ranges = [f"bytes {start}-{start + len(data) - 1}/{size}" for start, data in parts]
        body = parts[0][1]
        if len(parts) > 1:
            headers.append(("Content-Type", f"multipart/byteranges; boundary={BOUNDARY}"))
            body = b"".join(f"\r\n--{BOUNDARY}\r\nContent-Type: text/plain\r\n"
                            f"Content-Range: {text}\r\n\r\n".encode() + data
                            for text, (_, data) in zip(ranges, parts))
            body += f"\r\n--{BOUNDARY}--\r\n".encode()
        elif spans:
            headers.append(("Content-Range", ranges[0]))
        self.reply(fault, 206 if spans else 200, body, headers,
                   [(start, len(data)) for start, data in parts])

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        pass  # clients hang up on replies that they do not want


def make_certificate(folder):
    """Return a certificate for 127.0.0.1, and its key."""
    certificate, key = Path(folder, "certificate.pem"), Path(folder, "key.pem")
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=127.0.0.1",
                    "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
                   check=True, capture_output=True)
    return certificate.resolve(), key.resolve()


@contextlib.contextmanager
def web_server(folder, identity=None):
    """Yield a server with `url`, a count of `requests`, and a `log` with a line for each range."""
    with Server(("127.0.0.1", 0), Handler) as server:
        server.folder, server.log, server.requests = Path(folder), [], 0
        server.ended = threading.Event()
        server.url = f"http{'s' if identity else ''}://127.0.0.1:{server.server_port}"
        if identity:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*identity)
            server.socket = context.wrap_socket(server.socket, server_side=True,
                                                do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()
