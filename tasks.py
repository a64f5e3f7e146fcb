"""The tasks of `invoke`. Once the package is installed, `edgeprov` has the same ones."""

from edgeprov.cli.tasks import namespace

__all__ = ["namespace"]
