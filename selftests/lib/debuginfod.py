# SPDX-License-Identifier: GPL-2.0
"""A debuginfod server on the loopback address."""

import http.server
import threading


def serve(case, files):
    """Serves a dict from URL paths to files until the test case ends.

    Returns the server's URL, and the list to which it adds each path that it is asked for."""
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def translate_path(self, path):
            asked.append(path)
            return str(files.get(path, "/nowhere"))

        def log_message(self, *arguments):
            pass

    server = case.enterContext(http.server.HTTPServer(("127.0.0.1", 0), Handler))
    threading.Thread(target=server.serve_forever).start()
    case.addCleanup(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}", asked
