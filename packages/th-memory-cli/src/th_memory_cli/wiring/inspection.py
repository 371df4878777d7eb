"""Reading back how a host is wired, and what is wrong with that."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from th_memory_cli.wiring import command_lines, entries, files, node_entries, plugin, programs, switches
from th_memory_cli.wiring.files import UneditableError
from th_memory_cli.wiring.settings import Settings
from th_memory_hooks import hosts
from th_memory_hooks.hosts import HookSlot, Host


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
        wiring.faults += [*_launch_faults(wiring, host), *switches.faults(host)]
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
    if content and (argv := plugin.hook_argv_in(content)):
        wiring.hooks.append(argv)
        wiring.hook_processes.append(tuple(argv))
        if content != plugin.render(argv):
            wiring.faults.append(f"the plugin is from another version; {_run_setup(host)}")


def _hook_faults(host: Host, slot: HookSlot, settings: Settings, server_settings: Settings | None) -> list[str]:
    faults = []
    if missing := entries.missing_events(settings, host):
        faults.append(f"there is no hook for {', '.join(missing)}; {_run_setup(host)}")
    if server_settings:
        faults += switches.trust_faults(host, slot, settings, server_settings)
    return faults


def _launch_faults(wiring: Wiring, host: Host) -> list[str]:
    gone = dict.fromkeys(argv[0] for argv in wiring.commands if not shutil.which(argv[0]))
    faults = [f"{program} is missing or not executable; {_run_setup(host)}" for program in gone]
    if not wiring.hooks:
        faults.append(f"the {'plugin is' if host.plugin else 'hooks are'} missing; {_run_setup(host)}")
    if not wiring.server:
        faults.append(f"the server is not registered; if need be install {programs.SERVER}, then {_run_setup(host)}")
    return faults


def _run_setup(host: Host) -> str:
    return f"run `th-memory setup {host.name}`"
