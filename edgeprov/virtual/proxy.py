"""ssh's ProxyCommand for a virtual board: start its server on a socket pair, and give ssh one end.

So the board needs no daemon and no port, and lives only as long as the connection.
"""

import socket
import subprocess
import sys

if __name__ == "__main__":
    client, server = socket.socketpair()
    subprocess.Popen(sys.argv[1:], stdin=server.fileno(), stdout=server.fileno())
    socket.send_fds(socket.socket(fileno=sys.stdout.fileno()), [b"\0"], [client.fileno()])
