"""Android's native development kit, which the user has installed on the controller."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Ndk:
    folder: Path
    revision: str

    @classmethod
    def at(cls, folder: Path) -> "Ndk":
        properties = folder / "source.properties"
        text = properties.read_text() if properties.is_file() else ""
        if not (found := re.search(r"^Pkg\.Revision *= *(\d+(\.\d+)*)", text, re.MULTILINE)):
            raise ValueError(f"{folder} is not an NDK; name the folder that has source.properties")
        return cls(folder, found[1])

    def __str__(self) -> str:
        return f"NDK {self.revision}"

    @property
    def major(self) -> int:
        return int(self.revision.partition(".")[0])

    @property
    def link(self) -> str:
        """Its name in a workshop. Build scripts read the release from the folder's name."""
        return f"android-ndk-r{self.major}"

    def link_into(self, workshop: Path) -> None:
        (workshop / self.link).unlink(missing_ok=True)
        (workshop / self.link).symlink_to(self.folder)
