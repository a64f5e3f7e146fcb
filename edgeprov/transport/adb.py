"""Running commands through the adb client, and telling its failures from a command's."""

import contextlib
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from edgeprov.platforms.prerequisites import Prerequisite
from edgeprov.transport.shell import printable
from edgeprov.util import streams
from edgeprov.util.errors import EdgeprovError, UnreachableError
from edgeprov.util.file_locks import locked

ADB = Prerequisite("adb", "adb")
CONNECTION = "edgeprov.lab.adb"

_HANDSHAKE_SECONDS = 3
"""adb lists a new device as offline until the handshake has finished."""
_ADVICE = {
    "unauthorized|still authorizing|failed to authenticate": (
        "is unauthorised. Unlock it, tick 'Always allow from this computer' and accept the "
        "prompt 'Allow USB debugging?'."
    ),
    "offline|still connecting": (
        "is offline: adb lists it, but it does not answer. If it is booting, wait. Otherwise plug "
        "it in again, or run `adb reconnect offline`."
    ),
    "no permissions|insufficient permissions": (
        "cannot be opened by this user. Install android-sdk-platform-tools-common for its udev "
        "rules, and join the group plugdev."
    ),
    "failed to connect|cannot connect to|unable to connect|failed to resolve": (
        "does not answer on the network. Check its address, and that adbd listens there. "
        "`adb tcpip 5555` over USB makes adbd listen until the next reboot."
    ),
    "not found": (
        "is not attached. Check its cable and that USB debugging is on. Set ansible_host to the "
        "serial that `adb devices` lists. A network address also needs ansible_port, usually 5555."
    ),
}


@dataclass(frozen=True)
class AdbDevice:
    serial: str
    """A serial number, or HOST:PORT."""
    timeout: int
    """Seconds for adb's own work. It does not limit a command on the device."""
    lock: Path

    def connect(self) -> None:
        with locked(self.lock, "starting adb's server"):  # Two that start at once both fail.
            if (started := self._adb("start-server")).returncode:
                raise UnreachableError(f"adb's server did not start: {_output(started)}")
        features, connect_output = self._adb("features"), ""
        if features.returncode and re.fullmatch(r".+:\d+", self.serial):
            self._adb("disconnect", self.serial)
            # `adb connect` hangs if the device is offline, and exits 0 even if it fails.
            with contextlib.suppress(UnreachableError):
                connect_output = _output(self._adb("connect", self.serial))
        deadline = time.monotonic() + _HANDSHAKE_SECONDS
        while features.returncode and time.monotonic() < deadline:
            time.sleep(0.2)
            features = self._adb("features")
        if features.returncode:
            raise self._unreachable(f"{_output(features)} {connect_output}")
        if b"shell_v2" not in features.stdout:
            raise UnreachableError(
                f"The adbd of {self.serial} is too old to pass on input and exit statuses. "
                "edgeprov needs the adbd of Android 7 or newer."
            )

    def shell_command(self, command: str, terminal: bool = False) -> list[str]:
        return self._command("shell", "-t" if terminal else "-T", "-e", "none", "--", command)

    def shell(self, command: str, data: streams.Stream) -> tuple[int, bytes, bytes]:
        done = streams.run(self.shell_command(command), data)
        # When the connection breaks, adb exits 255, or 0 in older releases.
        if (state := self._adb("get-state")).returncode:
            raise self._unreachable(_output(state), "was lost during a command, and now ")
        return done.returncode, done.stdout, done.stderr

    def copy(self, verb: str, source: str, destination: str) -> None:
        command = self._command(verb, source, destination)
        if (done := subprocess.run(command, input=b"", capture_output=True)).returncode:
            raise EdgeprovError(f"adb could not {verb} {source}: {_output(done)}")

    def _command(self, *arguments: str) -> list[str]:
        return [ADB.require(), "-s", self.serial, *arguments]

    def _adb(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        with contextlib.suppress(subprocess.TimeoutExpired):
            command = self._command(*arguments)
            return subprocess.run(command, input=b"", capture_output=True, timeout=self.timeout)
        raise UnreachableError(
            f"`adb {arguments[0]}` for {self.serial} gave no answer in {self.timeout} seconds. "
            "Raise ansible_timeout to wait longer."
        )

    def _unreachable(self, output: str, when: str = "") -> UnreachableError:
        known = (advice for pattern, advice in _ADVICE.items() if re.search(pattern, output))
        cause = next(known, f"cannot be reached: {output}")
        return UnreachableError(f"The device {self.serial} {when}{cause}")


def _output(done: subprocess.CompletedProcess[bytes]) -> str:
    return " ".join(printable((done.stdout + done.stderr).decode(errors="replace")).split())
