"""The engines. Each is a module here and a role of the same name."""

from edgeprov.engines.acl import Acl
from edgeprov.engines.base import Engine
from edgeprov.engines.paddle_lite import PaddleLite
from edgeprov.engines.tengine import Tengine
from edgeprov.engines.tengine_lite import TengineLite

ENGINES: dict[str, type[Engine]] = {
    "acl": Acl,
    "tengine": Tengine,
    "tengine_lite": TengineLite,
    "paddle_lite": PaddleLite,
}
