"""ssh's ProxyCommand for a virtual board: start its server on a socket pair, and give ssh one end.

So the board needs no daemon and no port. It lives only as long as the connection, or a service.
"""

import os
import socket
import subprocess
import sys


def serve(connection: socket.socket) -> None:
    """Run the server. A service keeps the sandbox's files open, so those must not be ssh's."""
    end = connection.fileno()
    with os.fdopen(os.memfd_create("stderr"), "w+b") as errors:
        subprocess.run(sys.argv[1:], stdin=end, stdout=end, stderr=errors)
        errors.seek(0)
        sys.stderr.buffer.write(errors.read())
        sys.stderr.flush()
    connection.shutdown(socket.SHUT_RDWR)


if __name__ == "__main__":
    client, server = socket.socketpair()
    if os.fork():
        socket.send_fds(socket.socket(fileno=sys.stdout.fileno()), [b"\0"], [client.fileno()])
    else:
        client.close()
        serve(server)
