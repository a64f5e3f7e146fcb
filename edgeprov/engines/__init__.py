"""The engines. Each is a module here and a role of the same name."""

from edgeprov.engines.acl import Acl
from edgeprov.engines.base import Engine
from edgeprov.engines.megengine_lite import MegengineLite
from edgeprov.engines.paddle_lite import PaddleLite
from edgeprov.engines.rknn import Rknn
from edgeprov.engines.tengine import Tengine
from edgeprov.engines.tengine_lite import TengineLite
from edgeprov.engines.tflite import Tflite

ENGINES: dict[str, type[Engine]] = {
    "acl": Acl,
    "tengine": Tengine,
    "tengine_lite": TengineLite,
    "paddle_lite": PaddleLite,
    "tflite": Tflite,
    "rknn": Rknn,
    "megengine_lite": MegengineLite,
}
