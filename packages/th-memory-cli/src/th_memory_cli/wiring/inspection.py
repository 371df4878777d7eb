"""Reading back how a host is wired, and what is wrong with that."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from th_memory_cli.wiring import command_lines, entries, files, node_entries, plan, programs
from th_memory_cli.wiring.files import UneditableError
from th_memory_cli.wiring.settings import Settings, dotted
from th_memory_hooks import hosts
from th_memory_hooks.hosts import HookSlot, Host, OffSwitch


@dataclass
class Wiring:
    server: list[str] | None = None
    hooks: list[list[str]] = field(default_factory=list)
    """The command lines of our hooks, or of our plugin."""
    hook_processes: list[tuple[str, ...] | str] = field(default_factory=list)
    """What the host starts for them. Commands that the user chained to ours are left out."""
    faults: list[str] = field(default_factory=list)
    """Each says what is wrong and what to do."""
    missing_events: list[str] = field(default_factory=list)
    has_node_entries: bool = False
    old_databases: list[str] = field(default_factory=list)

    @property
    def commands(self) -> list[list[str]]:
        return [*self.hooks, *([self.server] if self.server else [])]


def all_hosts() -> list[Host]:
    return [hosts.load(name) for name in hosts.names()]


def is_installed(host: Host) -> bool:
    return Path(host.folder).is_dir() or Path(host.server.file.path).exists() or bool(shutil.which(host.name))


def inspect(host: Host) -> Wiring:
    wiring = Wiring(has_node_entries=bool(node_entries.plugin_files(host)))
    opened = {}
    for file in entries.settings_files(host):
        try:
            settings = opened[file.path] = Settings(file, files.read(Path(file.path)))
            _collect(wiring, settings, host)
            settings.require_dialect()
        except UneditableError as error:
            wiring.faults.append(f"{file.path} is unusable, because {error}; correct it")
    if host.plugin:
        _inspect_plugin(wiring, Path(host.plugin), host)
    if host.hooks and wiring.hooks:
        wiring.faults += _hook_faults(host, host.hooks, opened[host.hooks.file.path], opened.get(host.server.file.path))
    if wiring.commands:
        wiring.faults += [*_launch_faults(wiring, host), *_switch_faults(host)]
        if plan.is_outdated(host):
            wiring.faults.append(f"our entries are from an earlier version; {setup_advice(host)}")
    return wiring


def _collect(wiring: Wiring, settings: Settings, host: Host) -> None:
    for place in node_entries.places(settings, host):
        wiring.has_node_entries = True
        wiring.old_databases += filter(None, [node_entries.database(settings, place)])
    if server := entries.own_server(settings, host):
        wiring.server = server[1]
    wiring.missing_events += entries.missing_events(settings, host)
    for place, argv in entries.own_hooks(settings, host):
        wiring.hooks.append(argv)
        if host.hooks and not command_lines.is_chained(entry := settings.get(place)):
            wiring.hook_processes.append(command_lines.as_the_host_runs(entry, host.hooks))


def _inspect_plugin(wiring: Wiring, path: Path, host: Host) -> None:
    try:
        content = files.read(path)
    except UneditableError as error:
        wiring.faults.append(f"{path} is unusable, because {error}; correct it")
        return
    if content and (argv := programs.hook_argv_in_plugin(content)):
        wiring.hooks.append(argv)
        wiring.hook_processes.append(tuple(argv))
        if content != programs.render_plugin(argv):
            wiring.faults.append(f"the plugin is from another version; {setup_advice(host)}")


def _hook_faults(host: Host, slot: HookSlot, settings: Settings, server_settings: Settings | None) -> list[str]:
    faults = []
    if missing := entries.missing_events(settings, host):
        faults.append(f"there is no hook for {', '.join(missing)}; {setup_advice(host)}")
    for tools in entries.unguarded_tools(settings, host).values():
        faults.append(f"guards do not see its {', '.join(tools)} calls; {setup_advice(host)}")
    if server_settings:
        faults += _trust_faults(host, slot, settings, server_settings)
    return faults


def _launch_faults(wiring: Wiring, host: Host) -> list[str]:
    gone = dict.fromkeys(argv[0] for argv in wiring.commands if not shutil.which(argv[0]))
    faults = [f"{program} is missing or not executable; {setup_advice(host)}" for program in gone]
    if not wiring.hooks:
        faults.append(f"the {'plugin is' if host.plugin else 'hooks are'} missing; {setup_advice(host)}")
    if not wiring.server:
        faults.append(f"the server is not registered; if need be install {programs.SERVER}, then {setup_advice(host)}")
    return faults


def setup_advice(host: Host) -> str:
    return f"run `th-memory setup {host.name}`"


def _switch_faults(host: Host) -> Iterator[str]:
    """Find the settings with which the host leaves out our hooks or our server."""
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


def _trust_faults(host: Host, slot: HookSlot, hooks: Settings, server: Settings) -> Iterator[str]:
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
