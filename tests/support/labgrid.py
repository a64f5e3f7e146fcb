"""A real labgrid coordinator and exporter on loopback, with a power switch that labgrid drives."""

import contextlib
import os
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import yaml

from support.apps import wait_until
from support.lab import SCRIPTS
from support.loopback import free_port

PLACE = "rack-1"


class Switch:
    """A stand-in for a power switch, with the interface of labgrid's power model `rest`."""

    def __init__(self, off=lambda: None, on=lambda: None):
        self.events = events = []

        class Handler(BaseHTTPRequestHandler):
            def do_PUT(self):
                action = on if self.rfile.read(1) == b"1" else off
                events.append("on" if action is on else "off")
                action()
                self.send_response(200)
                self.end_headers()

            def log_message(self, *message):
                pass

        self._server = HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        # One thread serves all requests, because a guest ends with the thread that started it.
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


class Labgrid:
    def __init__(self):
        self.address = f"127.0.0.1:{free_port()}"
        self.env = {"LG_COORDINATOR": self.address, "LG_USERNAME": "me", "LG_HOSTNAME": "desk"}
        self.env["no_proxy"] = "127.0.0.1"

    def client(self, *words, user="me", check=True):
        done = subprocess.run(
            [SCRIPTS / "labgrid-client", "--place", PLACE, *words],
            env=os.environ | self.env | {"LG_USERNAME": user},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout

    @property
    def holder(self):
        return re.search(r"acquired: (.*)", self.client("show"))[1]


@contextlib.contextmanager
def running(folder, switch):
    """Start labgrid, with one place whose power port is that switch."""
    labgrid = Labgrid()
    port = {"model": "rest", "host": f"{switch.url}/{{index}}", "index": 1}
    (folder / "exporter.yml").write_text(yaml.safe_dump({"board": {"NetworkPowerPort": port}}))
    with contextlib.ExitStack() as stack:

        def start(program, *words):
            command = ["setpriv", "--pdeathsig", "KILL", SCRIPTS / program, *words]
            environment = os.environ | labgrid.env
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, env=environment))
            stack.callback(process.kill)

        start("labgrid-coordinator", "--listen", labgrid.address)
        wait_until(lambda: _has_place(labgrid))
        start("labgrid-exporter", "--name", "rack", "--hostname", "127.0.0.1", "exporter.yml")
        labgrid.client("add-match", "rack/board/*")
        wait_until(lambda: "Matching resource" in labgrid.client("show"))
        yield labgrid


def _has_place(labgrid):
    labgrid.client("create", check=False)
    return PLACE in labgrid.client("places", check=False)
