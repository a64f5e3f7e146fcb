"""The variables that a generation gives to programs."""

from collections.abc import Mapping
from dataclasses import dataclass

from edgeprov.board import layout
from edgeprov.board.records import Manifest
from edgeprov.board_tools import adapter


@dataclass(frozen=True)
class Environment:
    root: str
    """The path of the live generation."""
    search_paths: Mapping[str, list[str]]
    """For each variable, the generation's folders that go in front of its earlier value."""
    variables: Mapping[str, str]
    """The user's own, and the settings of the engines and of the OpenCL driver."""
    service_user: str = ""
    """The user that the generation's services run as, if it has any."""

    @classmethod
    def of(cls, prefix: str, manifest: Manifest) -> "Environment":
        search_paths = {"LD_LIBRARY_PATH": ["opencl"]}
        if manifest.adapter:
            search_paths["LD_LIBRARY_PATH"].insert(0, adapter.NAME)
        for engine in manifest.engines.values():
            for name, folders in engine.search_paths.items():
                search_paths.setdefault(name, []).extend(folders)
        return cls(layout.current(prefix), search_paths, manifest.variables, manifest.service_user)

    def flat(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """Return final values, for files that no shell reads and that cannot extend a variable."""
        values = {"EDGEPROV_ROOT": self.root, **self.variables}
        for name, folders in self.search_paths.items():
            ours = [f"{self.root}/{folder}" for folder in folders]
            values[name] = ":".join(filter(None, [*ours, values.get(name), inherited.get(name)]))
        return values
