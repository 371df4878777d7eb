"""th-memory's entries in a host's settings: the server, and a hook for each event."""

from collections.abc import Callable, Iterator
from typing import Any

from th_memory_cli.wiring import command_lines, programs, tool_lists
from th_memory_cli.wiring.files import UneditableError
from th_memory_cli.wiring.jsonc import KeyPath
from th_memory_cli.wiring.programs import SERVER_NAME, Programs
from th_memory_cli.wiring.settings import Settings
from th_memory_core.hosts import HOSTS
from th_memory_hooks.hosts import HookSlot, Host, ServerSlot, SettingsFile


def settings_files(host: Host) -> list[SettingsFile]:
    return [host.server.file, *([host.hooks.file] if host.hooks and host.hooks.file != host.server.file else [])]


def servers(settings: Settings, host: Host) -> Iterator[tuple[KeyPath, list[str]]]:
    """Yield the place and the command line of every local server in the file."""
    if settings.file != host.server.file:
        return
    for table in dict.fromkeys([(host.server.table,), _server_table(settings, host.server)]):
        for name in _keys(settings.get(table)):
            command, arguments = settings.get((*table, name, "command")), settings.get((*table, name, "args"))
            argv = (
                command if isinstance(command, list) else [command, *(arguments if isinstance(arguments, list) else [])]
            )
            if command:
                yield (*table, name), [str(word) for word in argv]


def hooks(settings: Settings, host: Host) -> Iterator[tuple[KeyPath, dict[str, Any]]]:
    """Yield the place and the entry of every command hook in the file. The event is the second key of the place."""
    if not host.hooks or settings.file != host.hooks.file:
        return
    places = [item for event in _keys(settings.get(("hooks",))) for item in _elements(settings, ("hooks", event))]
    if host.hooks.grouped:
        places = [item for group in places for item in _elements(settings, (*group, "hooks"))]
    for place in places:
        if isinstance(settings.get((*place, "command")), str):
            yield place, settings.get(place)


def own_server(settings: Settings, host: Host) -> tuple[KeyPath, list[str]] | None:
    for place, argv in servers(settings, host):
        if place[-1] == SERVER_NAME and programs.is_named(argv[0], programs.SERVER):
            return place, argv
    return None


def own_hooks(settings: Settings, host: Host) -> list[tuple[KeyPath, list[str]]]:
    return [(place, argv) for place, entry in hooks(settings, host) if (argv := command_lines.hook_argv_in(entry))]


def own_places(settings: Settings, host: Host) -> list[KeyPath]:
    server = own_server(settings, host)
    plain_hooks = [place for place, _ in own_hooks(settings, host) if not _is_chained(settings, place)]
    return ([server[0]] if server else []) + plain_hooks


def add(settings: Settings, host: Host, installed: Programs) -> None:
    """Add what is missing and correct the paths. Whatever else the user changed in our entries stays."""
    if settings.file == host.server.file and (argv := installed.server_argv(host)):
        _add_server(settings, host, argv)
        update_server(settings, host)
    if host.hooks and settings.file == host.hooks.file:
        _add_hooks(settings, host, host.hooks, command_lines.spell(installed.hook_argv(host), host.hooks))
        update_hooks(settings, host)
        widen_matchers(settings, host, lambda _: True)


def update_server(settings: Settings, host: Host) -> None:
    """Give our server's entry this version's options, whatever it runs."""
    if not (existing := own_server(settings, host)):
        return
    place, slot = existing[0], host.server
    for key, value in slot.options.items():
        if settings.get((*place, key)) is None:
            settings.put((*place, key), value)
    tool_lists.always_loaded(host).add(settings)
    for key, value in slot.former_options.items():
        if settings.get((*place, key)) == value:
            settings.drop((*place, key))


def update_hooks(settings: Settings, host: Host) -> None:
    """Give our hooks this version's options. One that the user turned off by its command gets no other name."""
    switches = [switch for switch in host.off_switches if switch.file == settings.file and switch.when == "names us"]
    off = [settings.get(place) for switch in switches for place in _elements(settings, switch.path)]
    for place, _ in own_hooks(settings, host):
        matcher = (*place[:-2], "matcher")
        if host.hooks and (place[1], settings.get(matcher)) in host.hooks.former_matchers:
            settings.put(matcher, host.hooks.matchers[str(place[1])])
        if host.hooks and not _is_chained(settings, place) and settings.get((*place, "command")) not in off:
            for key, value in host.hooks.options.items():
                if settings.get((*place, key)) is None:
                    settings.put((*place, key), value)


def missing_events(settings: Settings, host: Host) -> list[str]:
    """Return none if the file has no hook of ours at all."""
    present = {place[1] for place, _ in own_hooks(settings, host)}
    return [event for event in host.events if present and event not in present]


def add_later_events(settings: Settings, host: Host) -> None:
    """Run our hook's command at the events that an earlier version did not know. The user took out any others."""
    slot = host.hooks
    plain = [settings.get(place) for place, _ in own_hooks(settings, host) if not _is_chained(settings, place)]
    if slot and plain and set(slot.later_events) <= set(missing_events(settings, host)):
        command = {key: plain[0][key] for key in ("command", "args", "shell") if key in plain[0]}
        for event in slot.later_events:
            _append_hook(settings, slot, event, command)


def unguarded_tools(settings: Settings, host: Host) -> dict[KeyPath, list[str]]:
    """Return the place of each matcher before a tool that keeps calls from our hook, and the tools that it misses."""
    known, is_grouped = HOSTS[host.name], host.hooks and host.hooks.grouped
    hook_places = [place for place, _ in own_hooks(settings, host) if place[1] == known.guard_event]
    places = [(*(place[:-2] if is_grouped else place), "matcher") for place in hook_places]
    return {place: missed for place in places if (missed := known.unguarded_tools(settings.get(place)))}


def widen_matchers(settings: Settings, host: Host, is_wanted: Callable[[str], bool]) -> None:
    for place, missed in unguarded_tools(settings, host).items():
        if tools := list(filter(is_wanted, missed)):
            matcher = settings.get(place)
            start, end = (matcher[:-2], ")$") if matcher.endswith(")$") else (matcher, "")
            settings.put(place, "|".join((start, *tools)) + end)


def remove(settings: Settings, places: list[KeyPath], keeps: Callable[[KeyPath], bool] = lambda _: False) -> None:
    """Remove servers and hooks, given in the file's order, and the tables and lists that held nothing else."""
    for place in reversed(places):  # So that no index moves before its turn.
        alone_in_group = place[-2] == "hooks" and len(settings.get(place[:-1])) == 1
        path = place[:-2] if alone_in_group else place
        settings.drop(path)
        while (path := path[:-1]) and settings.is_bare(path) and not keeps(path):
            settings.drop(path)


def _add_server(settings: Settings, host: Host, argv: list[str]) -> None:
    slot = host.server
    launch = {"command": argv} if slot.argv_in_command else {"command": argv[0], "args": argv[1:]}
    if not (existing := own_server(settings, host)):
        place = (*_server_table(settings, slot), SERVER_NAME)
        if settings.get(place) is not None:
            raise UneditableError(f'it already has another server named "{SERVER_NAME}"')
        settings.put(place, {**launch, **slot.options})
        return
    place, _ = existing
    for key, value in launch.items():
        settings.put((*place, key), value)


def _add_hooks(settings: Settings, host: Host, slot: HookSlot, command: dict[str, Any]) -> None:
    for key, value in slot.required.items():
        if settings.get((key,)) is None:
            settings.put((key,), value)
    wanted, surplus = dict.fromkeys(host.events), []
    for place, _ in own_hooks(settings, host):
        if _is_chained(settings, place):
            wanted.pop(str(place[1]), None)
        elif place[1] in wanted:
            del wanted[str(place[1])]
            _set_command(settings, place, command)  # In place: Codex ties a user's trust to a hook's position.
        else:
            surplus.append(place)
    remove(settings, surplus)
    for event in wanted:
        _append_hook(settings, slot, event, command)


def _append_hook(settings: Settings, slot: HookSlot, event: str, command: dict[str, Any]) -> None:
    hook = {**slot.options, **command, "timeout": slot.timeouts.get(event, slot.timeout)}
    matcher = {"matcher": slot.matchers[event]} if event in slot.matchers else {}
    entry = {**matcher, "hooks": [{"type": "command", **hook}]} if slot.grouped else {**matcher, **hook}
    settings.put(("hooks", event, len(_elements(settings, ("hooks", event)))), entry)


def _set_command(settings: Settings, hook: KeyPath, command: dict[str, Any]) -> None:
    if "args" not in command and settings.get((*hook, "args")) is not None:
        settings.drop((*hook, "args"))
    for key, value in command.items():
        settings.put((*hook, key), value)


def _is_chained(settings: Settings, hook: KeyPath) -> bool:
    """Such a hook runs ours, but it is the user's: rewriting or removing it would lose their command."""
    return command_lines.is_chained(settings.get(hook))


def _server_table(settings: Settings, slot: ServerSlot) -> KeyPath:
    nested = (slot.table, slot.nested_table or "")
    is_table = isinstance(settings.get(nested), dict) and not isinstance(settings.get((*nested, "type")), str)
    return nested if slot.nested_table and is_table else (slot.table,)


def _keys(table: object) -> list[str]:
    return list(table) if isinstance(table, dict) else []


def _elements(settings: Settings, path: KeyPath) -> list[KeyPath]:
    items = settings.get(path)
    return [(*path, index) for index in range(len(items))] if isinstance(items, list) else []
