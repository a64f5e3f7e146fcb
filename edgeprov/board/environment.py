"""The variables that a generation gives to programs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from edgeprov.board.records import Installed


@dataclass(frozen=True)
class Environment:
    root: str
    """The live generation."""
    search_paths: Mapping[str, list[str]]
    """Folders of the generation, which go ahead of whatever the variable holds."""
    variables: Mapping[str, str]
    """The user's own, and the engines' settings."""

    @classmethod
    def of(
        cls, prefix: str, engines: Iterable[Installed], variables: Mapping[str, str]
    ) -> "Environment":
        search_paths = {"LD_LIBRARY_PATH": ["opencl"]}
        for engine in engines:
            variables = {**engine.variables, **variables}
            for name, folders in engine.search_paths.items():
                search_paths.setdefault(name, []).extend(folders)
        return cls(f"{prefix}/current", search_paths, dict(sorted(variables.items())))

    def flat(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """Finished values, for readers that are not shells and cannot extend a variable."""
        values = {"EDGEPROV_ROOT": self.root, **self.variables}
        for name, folders in self.search_paths.items():
            ours = [f"{self.root}/{folder}" for folder in folders]
            values[name] = ":".join(filter(None, [*ours, values.get(name), inherited.get(name)]))
        return values
