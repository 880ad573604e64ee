"""A JSON server on loopback, for standing in for a model's endpoint or for SiYuan."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


class Loopback:
    """`answer(path, headers, body)` gives (status, data), or None to hang up without a reply."""

    def __init__(self, answer):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if reply := answer(self.path, self.headers, body):
                    data = reply[1] if isinstance(reply[1], bytes) else json.dumps(reply[1]).encode()
                    self.send_response(reply[0])
                    self.send_header("Content-Length", str(len(data)))
                    self.end_headers()
                    self.wfile.write(data)

            def log_message(self, *_):
                pass

        self._server = HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self._thread = threading.Thread(target=self._server.serve_forever, args=[0.01])
        self._thread.start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()
