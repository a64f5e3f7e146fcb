"""Which parts of a board a run manages. A role that is used alone manages only its own part."""

from dataclasses import dataclass

from edgeprov.engines.registry import ENGINES


@dataclass(frozen=True)
class Scope:
    engines: tuple[str, ...] | None = ()
    """The engines to install. None means exactly those of edgeprov_engines."""
    governors: bool = False
    environment: bool = False
    apps: bool = False

    @property
    def is_full(self) -> bool:
        return self == FULL


FULL = Scope(engines=None, governors=True, environment=True, apps=True)

ROLE_SCOPES = {
    "provision": FULL,
    **{name: Scope(engines=(name,)) for name in ENGINES},
    "governors": Scope(governors=True),
    "environment": Scope(environment=True),
    "apps": Scope(apps=True),
    "smoke": Scope(),
}
"""The collection's roles, each with what it manages."""
