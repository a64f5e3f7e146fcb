"""The engines. Each is a module here and a role of the same name."""

from edgeprov.engines.acl import Acl
from edgeprov.engines.base import Engine

ENGINES: dict[str, type[Engine]] = {"acl": Acl}
