"""The connection plugin that reaches a device through the adb client."""

import contextlib
from collections.abc import Iterator
from typing import Self

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.connection import ConnectionBase

from edgeprov.transport import adb
from edgeprov.util.errors import EdgeprovError, UnreachableError
from edgeprov.util.paths import cache_folder
from edgeprov.util.streams import Stream

DOCUMENTATION = """
name: adb
author: edgeprov
short_description: Run commands on a device over adb
description:
  - Runs the adb client on the PATH, with that client's server, keys and environment variables.
  - Android has no Python, so of Ansible's own modules only raw and script work there.
options:
  host:
    description: The serial that C(adb devices) lists, or a network address. That needs a port.
    type: string
    vars: [{name: inventory_hostname}, {name: ansible_host}]
  port:
    description: The TCP port of adbd, usually 5555.
    type: integer
    vars: [{name: ansible_port}]
  timeout:
    description: Seconds that adb has to find the device.
    type: integer
    default: 10
    ini: [{section: defaults, key: timeout}]
    env: [{name: ANSIBLE_TIMEOUT}]
    cli: [{name: timeout}]
    vars: [{name: ansible_timeout}]
"""

EXAMPLES = """
# In the inventory:
phone:
  ansible_connection: edgeprov.lab.adb
  ansible_host: "0123456789ABCDEF"
  edgeprov_board: android-mali
"""


class Connection(ConnectionBase):
    transport = adb.CONNECTION
    has_pipelining = True
    allow_executable = False  # adbd gives a command to the device's own shell.
    _connected: bool

    @property
    def device(self) -> adb.AdbDevice:
        host, port = self.get_option("host"), self.get_option("port")
        serial = f"{host}:{port}" if port and not host.endswith(f":{port}") else host
        return adb.AdbDevice(serial, self.get_option("timeout"), cache_folder() / "locks/adb")

    @contextlib.contextmanager
    def _device(self) -> Iterator[adb.AdbDevice]:
        try:
            yield self.device
        except UnreachableError as error:
            self._connected = False
            raise AnsibleConnectionFailure(str(error)) from None
        except EdgeprovError as error:
            raise AnsibleError(str(error)) from None

    def _connect(self) -> Self:
        with self._device() as device:
            device.connect()
        self._connected = True
        return self

    def exec_command(
        self, cmd: str, in_data: bytes | Stream | None = None, sudoable: bool = True
    ) -> tuple[int, bytes, bytes]:
        super().exec_command(cmd, in_data=in_data, sudoable=sudoable)
        stdin = in_data if isinstance(in_data, Stream) else Stream.of_bytes(in_data or b"")
        with self._device() as device:
            return device.shell(cmd, stdin)

    def put_file(self, in_path: str, out_path: str) -> None:
        super().put_file(in_path, out_path)
        with self._device() as device:
            device.copy("push", in_path, out_path)

    def fetch_file(self, in_path: str, out_path: str) -> None:
        super().fetch_file(in_path, out_path)
        with self._device() as device:
            device.copy("pull", in_path, out_path)

    def reset(self) -> None:
        self.close()

    def close(self) -> None:
        self._connected = False
