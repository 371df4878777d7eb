"""Finding the settings with which a host leaves out our hooks or our server."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from th_memory_cli.wiring import entries, files, programs
from th_memory_cli.wiring.files import UneditableError
from th_memory_cli.wiring.settings import Settings, dotted
from th_memory_hooks.hosts import HookSlot, Host, OffSwitch


def faults(host: Host) -> Iterator[str]:
    for switch in host.off_switches:
        try:
            value = Settings(switch.file, files.read(Path(switch.file.path))).get(switch.path)
        except UneditableError:
            continue
        if _is_off(switch, value):
            subject = "hooks are" if switch.stops == "hooks" else "the server is"
            fix = {"omits us": f'add "{programs.SERVER_NAME}" to it', "names us": "take th-memory out of it"}
            where = f"{dotted(switch.path)} in {switch.file.path}"
            yield f"{subject} turned off by {where}; {fix.get(switch.when, 'remove that setting')}"


def trust_faults(host: Host, slot: HookSlot, hooks: Settings, server: Settings) -> Iterator[str]:
    """A key is <file>:<event_in_snake_case>:<group>:<hook>. Whether its hash still fits, only the host can tell."""
    if slot.trust_table is None:
        return
    table = server.get(slot.trust_table)
    file_name = Path(slot.file.path).name
    states = {
        key.rpartition(file_name)[2]: state
        for key, state in (table if isinstance(table, dict) else {}).items()
        if isinstance(state, dict)
    }
    ours = {
        str(place[1]): states.get(f":{re.sub('(?<=.)(?=[A-Z])', '_', str(place[1])).lower()}:{place[2]}:{place[4]}", {})
        for place, _ in entries.own_hooks(hooks, host)
    }
    if not all("trusted_hash" in state for state in ours.values()):
        yield f"the hooks are not trusted yet. {host.advice}"
    if disabled := [event for event, state in ours.items() if state.get("enabled") is False]:
        yield f"the hook for {', '.join(disabled)} has enabled = false in {server.file.path}; turn it on in /hooks"


def _is_off(switch: OffSwitch, value: object) -> bool:
    if switch.when in ("true", "false"):
        return value is (switch.when == "true")
    if not isinstance(value, list) or not value:  # An empty list of allowed servers allows all.
        return False
    return any(_names_us(str(item), switch) for item in value) == (switch.when == "names us")


def _names_us(item: str, switch: OffSwitch) -> bool:
    if switch.stops == "hooks":
        return programs.HOOK in item
    if switch.path[0] == "permissions":  # A list of tools.
        return fnmatchcase(f"mcp__{programs.SERVER_NAME}", item.removesuffix("__*"))
    return fnmatchcase(programs.SERVER_NAME, item.lower())
