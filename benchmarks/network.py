"""Servers on loopback, as inetd would start them, behind a link that may be slow."""

import contextlib
import queue
import socket
import subprocess
import threading
import time
from collections.abc import Callable


class Network:
    def __init__(self) -> None:
        self.delay = 0.0
        """Seconds that a round trip takes, for connections that are made from now on."""
        self._listeners: list[socket.socket] = []
        self._open: list[tuple[socket.socket, subprocess.Popen[bytes]]] = []

    def serve(self, command: list[str]) -> int:
        """Gives the port."""
        self._listeners.append(listener := socket.create_server(("127.0.0.1", 0)))
        _in_the_background(lambda: self._accept(listener, command))
        return int(listener.getsockname()[1])

    def _accept(self, listener: socket.socket, command: list[str]) -> None:
        while True:
            near = far = listener.accept()[0]
            near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self.delay:
                middle, far = socket.socketpair()
                _carry(near, middle, self.delay / 2)
                _carry(middle, near, self.delay / 2)
            ends = far.fileno(), far.fileno(), subprocess.DEVNULL
            self._open.append((far, subprocess.Popen(command, -1, None, *ends)))

    def hang_up(self) -> None:
        """So that no run finds the connections of the one before."""
        ended, self._open = self._open, []
        for connection, _ in ended:
            with contextlib.suppress(OSError), connection:
                connection.shutdown(socket.SHUT_RDWR)
        for _, server in ended:
            server.wait()

    def close(self) -> None:
        self.hang_up()
        for listener in self._listeners:
            with listener:
                listener.shutdown(socket.SHUT_RDWR)


def _carry(source: socket.socket, destination: socket.socket, seconds: float) -> None:
    under_way: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

    def take() -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                under_way.put((time.monotonic() + seconds, data))
        under_way.put((0, b""))

    def give() -> None:
        for due, data in iter(under_way.get, (0, b"")):
            time.sleep(max(0, due - time.monotonic()))
            destination.sendall(data)
        destination.shutdown(socket.SHUT_WR)

    _in_the_background(take)
    _in_the_background(give)


def _in_the_background(work: Callable[[], None]) -> None:
    """Until its socket is shut."""

    def quietly() -> None:
        with contextlib.suppress(OSError):
            work()

    threading.Thread(target=quietly, daemon=True).start()
