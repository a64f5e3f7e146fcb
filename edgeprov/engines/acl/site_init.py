"""Run by SCons, not by edgeprov: it makes builds share their object files through ../objects."""

from pathlib import Path

from SCons.CacheDir import CacheDir
from SCons.Defaults import ConstructionEnvironment, DefaultEnvironment
from SCons.Node.FS import File


class Objects(CacheDir):
    """Upstream generates other files from inputs that it does not declare, such as git's HEAD."""

    def push(self, node: File) -> object:
        return node.suffix == ".os" and super().push(node)


# The compiler may be a script that names the build's folder. The cache's name stands for it.
ConstructionEnvironment.update(CACHEDIR_CLASS=Objects, IMPLICIT_COMMAND_DEPENDENCIES=False)
if Path("../objects").is_dir():
    DefaultEnvironment().CacheDir("../objects")
