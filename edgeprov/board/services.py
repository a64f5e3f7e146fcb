"""The state of the apps' services, as their supervisors report it. See scripts/lib/services.sh."""

from pydantic import BaseModel

from edgeprov.board.records import InstalledApp
from edgeprov.transport.shell import Reply


class Service(BaseModel):
    state: str
    """`running`, `exited` until its next start, or `paused` for a test."""
    seconds: int
    """How long it has been in that state."""
    generation: str
    exits: int
    """How often the program has exited since the boot or the last switch."""
    last_status: int


def parse(reply: Reply) -> dict[str, Service]:
    services = {}
    for name, seconds, line in reply.rows("service", 3):
        match line.split():
            case [state, generation, exits, status] if f"{seconds}{exits}{status}".isdecimal():
                services[name] = Service(
                    state=state,
                    seconds=int(seconds or 0),
                    generation=generation,
                    exits=int(exits),
                    last_status=int(status),
                )
    return services


def problem(name: str, app: InstalledApp, found: Service | None, live: str | None) -> str | None:
    """Explain why a service is not as it should be. One that has recovered has no problem."""
    if not found:
        return f"The service {name} is not running."
    if found.generation != live:
        return f"The service {name} still runs generation {found.generation}."
    is_new = found.state == "running" and found.exits and found.seconds < app.stay_up
    if found.state == "exited" or is_new:
        return f"The service {name} has exited with status {found.last_status}."
    return None
