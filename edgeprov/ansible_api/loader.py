"""Ansible's loader of files, with edgeprov's limits."""

import contextlib
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader

from edgeprov.util import documents, limits
from edgeprov.util.documents import Budget, OversizedError

_RANGE = re.compile(r"\[([0-9]{0,20}):([0-9]{1,20})(?::([1-9][0-9]{0,20}))?\]")
_HOST_PATTERN = re.compile(r"^[ \t'\"]*([\w.-]*\[[^\s=]*)", re.MULTILINE)
"""A host with a range, such as board-[01:20], at the start of a line."""


class _Refusal(BaseException):
    """Carries an error out of Ansible, which tries its next plugin after any Exception."""

    def __init__(self, error: OversizedError) -> None:
        self.error = error


class Loader(DataLoader):
    def __init__(self) -> None:
        super().__init__()
        self._is_reading_hosts = False

    def read_inventory(self, inventory: Path) -> InventoryManager:
        self._is_reading_hosts = True
        try:
            manager = InventoryManager(self, [str(inventory.absolute())])
        except _Refusal as refusal:
            raise refusal.error from None
        finally:
            self._is_reading_hosts = False
        _require_host_count(len(manager.hosts), inventory)
        return manager

    def load_from_file(
        self, file_name: str, cache: str = "all", unsafe: bool = False, *more: Any, **named: Any
    ) -> Any:
        """Load a file, and copy only a cached one. Ansible's copy takes longer than the parsing."""
        with self._refusing_at_once():
            _require_size(self.path_dwim(file_name))
        return super().load_from_file(file_name, cache, unsafe or cache == "none", *more, **named)

    def load(self, data: str, file_name: str | None = None, *more: Any, **named: Any) -> Any:
        place = file_name or "The inventory"
        with self._refusing_at_once():
            documents.check_yaml(str.__str__(data)[:], place)  # libyaml takes no subclass of str.
            value = super().load(data, file_name, *more, **named)
            documents.check_value(value, Budget(place))
        return value

    def _get_file_contents(self, file_name: str) -> tuple[bytes, bool]:
        """Check an inventory in any format. A template's lookup may read a file of any size."""
        if not self._is_reading_hosts:
            return super()._get_file_contents(file_name)  # type: ignore[no-any-return]
        with self._refusing_at_once():
            _require_size(file_name)
            content, is_plain = super()._get_file_contents(file_name)
            Budget(file_name).spend(values=content.count(b"\n"))
            _require_host_count(_hosts_in_ranges(content.decode(errors="replace")), file_name)
        return content, is_plain

    @contextlib.contextmanager
    def _refusing_at_once(self) -> Iterator[None]:
        try:
            yield
        except OversizedError as error:
            if self._is_reading_hosts:
                raise _Refusal(error) from error
            raise


def _require_size(file_name: str) -> None:
    if (file := Path(file_name)).is_file():
        documents.require_size(file, file.stat().st_size)


def _hosts_in_ranges(text: str) -> int:
    """Count the hosts of the largest pattern, before Ansible makes each of them."""
    counts = [0]
    for pattern in _HOST_PATTERN.findall(text):
        ranges = _RANGE.findall(pattern)
        lengths = ((int(last) - int(first or 0)) // int(step or 1) for first, last, step in ranges)
        counts.append(math.prod(length + 1 for length in lengths))
    return max(counts)


def _require_host_count(hosts: int, place: object) -> None:
    if hosts > limits.HOSTS:
        raise OversizedError(
            place,
            f"The inventory has more than {limits.HOSTS:,} hosts, which is the limit. Check its "
            "ranges, or split it.",
        )
