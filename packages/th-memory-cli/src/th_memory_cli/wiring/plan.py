"""Working out what `setup` would change for a host, file by file, and carrying that out."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from th_memory_cli.wiring import entries, files, node_entries, policies, programs, tool_lists
from th_memory_cli.wiring.files import UneditableError
from th_memory_cli.wiring.programs import Programs
from th_memory_cli.wiring.settings import Settings, dotted
from th_memory_hooks.hosts import Host, SettingsFile

# For replaying `setup` on a backup, where only the shape of the entries matters.
_ANY_PROGRAMS = Programs(hook=programs.HOOK, server=programs.SERVER, store="store")


@dataclass
class Change:
    path: Path
    before: bytes | None = None
    after: bytes | None = None
    """None where the file does not exist."""
    steps: list[str] = field(default_factory=list)
    needs_backup: bool = True
    executable: bool = False
    refusal: str | None = None
    """Why the file is left alone."""
    snippet: str | None = None
    """What to paste into a refused file."""
    backup: Path | None = None

    @property
    def is_pending(self) -> bool:
        return self.refusal is None and (self.before != self.after or bool(self.steps and self.executable))


def to_install(host: Host, installed: Programs, *, replace_predecessor: bool, approve: bool) -> list[Change]:
    changes = []
    if programs.can_have_launcher():  # First, so that no hook ever names a program that is not there yet.
        change = _planned(programs.launcher_path(host), _set_launcher, programs.render_launcher())
        if not change.refusal:  # Otherwise the installed hook does as well.
            changes.append(change)
            installed = replace(installed, hook=str(change.path))
    changes += (policy := _policy_changes(host, approve=approve))
    for file in entries.settings_files(host):
        install = partial(_install, installed=installed, replace_predecessor=replace_predecessor, approve=approve)
        change = _planned(Path(file.path), _edit_settings, install, file, host, policy)
        if change.refusal:
            blank = Settings(file, None)
            entries.add(blank, host, installed)
            change.snippet = blank.snippet()
        changes.append(change)
    if host.plugin:
        changes.append(_planned(Path(host.plugin), _set_plugin, installed.hook_argv(host)))
    if replace_predecessor:
        changes += [_planned(path, _drop_old_plugin) for path in node_entries.plugin_files(host)]
    return changes


def to_repair(host: Host) -> list[Change]:
    """Bring the entries that there are up to date. Their commands stay, since Codex ties the user's trust to them."""
    changes = _settings_repairs(host)
    return changes + ([_planned(Path(host.plugin), _repair_plugin)] if host.plugin else [])


def is_outdated(host: Host) -> bool:
    """Whether an entry lacks one of this version's options, or has a former one. Missing hooks do not count."""
    return any(change.is_pending for change in _settings_repairs(host, adds_events=False))


def _settings_repairs(host: Host, *, adds_events: bool = True) -> list[Change]:
    policy, repair = _policy_changes(host, approve=False), partial(_repair, adds_events=adds_events)
    files_of_host = entries.settings_files(host)
    return policy + [_planned(Path(file.path), _edit_settings, repair, file, host, policy) for file in files_of_host]


def to_remove(host: Host) -> list[Change]:
    changes = [_planned(Path(file.path), _remove, file, host) for file in entries.settings_files(host)]
    if host.plugin:
        changes.append(_planned(Path(host.plugin), _set_plugin, None))
    if host.policy:
        changes.append(_planned(Path(host.policy), _drop_policy))
    # A file that was left alone, or a command that the user chained to ours, may still run it.
    if not any(change.refusal or programs.HOOK.encode() in (change.after or b"") for change in changes):
        changes.append(_planned(programs.launcher_path(host), _set_launcher, None))
    return changes


def lacks_approvals(host: Host) -> bool:
    if host.policy:
        with_all, as_it_is = (_policy_changes(host, approve=approve)[0].after for approve in (True, False))
        return with_all != as_it_is
    if not host.approvals:
        return False
    try:
        settings = Settings(host.approvals.file, files.read(Path(host.approvals.file.path)))
        return bool(tool_lists.approved(host).missing(settings))
    except UneditableError:
        return False


def apply(change: Change) -> None:
    """Write a pending change, or record in it why that failed."""
    try:
        if change.before is not None and change.needs_backup:
            change.backup = files.back_up(change.path, change.before)
        if files.read(change.path) != change.before:
            raise UneditableError("another program changed it just now; run the command again")
        files.replace(change.path, change.after, executable=change.executable)
    except UneditableError as error:
        change.refusal = str(error)


def _planned(path: Path, edit: Callable[..., None], *arguments: object) -> Change:
    change = Change(path)
    try:
        change.before = change.after = files.read(path)
        edit(change, *arguments)
        if change.is_pending and files.is_read_only(path):
            raise UneditableError("it is read-only")
    except UneditableError as error:
        return Change(path, refusal=str(error))
    return change


def _install(
    change: Change, file: SettingsFile, host: Host, installed: Programs, replace_predecessor: bool, approve: bool
) -> None:
    settings = Settings(file, change.before)
    settings.require_dialect()
    if replace_predecessor:
        old = node_entries.places(settings, host)
        change.steps += [f"remove the earlier {dotted(place[:2])}" for place in old]
        entries.remove(settings, old, keeps=lambda path: len(path) == 1)
    had_server = entries.own_server(settings, host)
    had_hooks, unedited = entries.own_hooks(settings, host), settings.content
    entries.add(settings, host, installed)
    if (server := entries.own_server(settings, host)) and server != had_server:
        change.steps.append(f"{'update' if had_server else 'add'} the server: {' '.join(server[1])}")
    if entries.own_hooks(settings, host) != had_hooks:
        change.steps.append(f"{'update' if had_hooks else 'add'} hooks for {', '.join(host.events)}")
        change.steps.append(f"  that run: {' '.join(installed.hook_argv(host))}")
    if approve and tool_lists.approved(host).missing(settings):
        tool_lists.approved(host).add(settings)
        change.steps.append(f"let the agent call without asking: {', '.join(tool_lists.HARMLESS_TOOLS)}")
    if change.steps or settings.content != unedited:
        change.steps = change.steps or ["complete our entries"]
        change.after = settings.content


def _repair(change: Change, file: SettingsFile, host: Host, adds_events: bool) -> None:
    settings = Settings(file, change.before)
    settings.require_dialect()
    unedited = settings.content
    entries.update_server(settings, host)
    entries.update_hooks(settings, host)
    if adds_events:
        entries.add_later_events(settings, host)
    # The last release did not know this tool. The user took out any others.
    entries.widen_matchers(settings, host, lambda tool: tool.lower() == "monitor")
    if settings.content != unedited:
        change.after = settings.content


def _policy_changes(host: Host, *, approve: bool) -> list[Change]:
    """It comes before the settings, so that an approval is in its new place before it leaves the old."""
    return [_planned(Path(host.policy), _set_policy, host, approve)] if host.policy else []


def _set_policy(change: Change, host: Host, approve: bool) -> None:
    if (listed := policies.tools_in(change.before)) is None:
        return
    tools = tool_lists.HARMLESS_TOOLS if approve else _formerly_approved(host)
    if added := [tool for tool in tools if tool not in listed]:
        change.after, change.needs_backup = policies.render([*listed, *added]), False
        change.steps.append(f"let the agent call without asking: {', '.join(added)}")


def _drop_policy(change: Change) -> None:
    if policies.tools_in(change.before):
        change.after, change.needs_backup = None, False
        change.steps.append("take back the approval of our tools")


def _formerly_approved(host: Host) -> list[str]:
    if not (slot := host.former_approvals):
        return []
    try:
        settings = Settings(slot.file, files.read(path := Path(slot.file.path)))
    except UneditableError:
        return []
    if not entries.own_places(settings, host):  # Then the list is all the user's.
        return []
    return tool_lists.formerly_approved(host).added(settings, Settings(slot.file, _original(path, slot.file, host)))


def _edit_settings(
    change: Change, edit: Callable[..., None], file: SettingsFile, host: Host, policy: list[Change]
) -> None:
    """After the edit, take out the approvals that the policy now has."""
    edit(change, file, host)
    has_moved = any(policies.tools_in(one.after) for one in policy)
    if not (has_moved and host.former_approvals and _formerly_approved(host)):
        return
    settings, before_setup = Settings(file, change.after), Settings(file, _original(change.path, file, host))
    places = tool_lists.formerly_approved(host).places(settings, before_setup)
    entries.remove(settings, places, keeps=lambda path: before_setup.get(path) is not None)
    change.after = settings.content
    change.steps.append(f"take our tools out of the deprecated {dotted(host.former_approvals.path)}")


def _repair_plugin(change: Change) -> None:
    if hook_argv := programs.hook_argv_in_plugin(change.before or b""):
        _set_plugin(change, hook_argv)


def _remove(change: Change, file: SettingsFile, host: Host) -> None:
    settings = Settings(file, change.before)
    places = entries.own_places(settings, host)
    if not places:
        return
    original = _original(change.path, file, host)
    approved = tool_lists.approved(host).places(settings, Settings(file, original))
    change.steps.append(f"remove {', '.join(dotted(place[:2]) for place in places)}")
    change.steps += ["take back the approval of our tools"] if approved else []
    change.after = _without_ours(change.before, file, host, original)
    # Splicing cannot know whether an empty object was once `{}` or spread over two lines, or that there was no file.
    # If the file is still what `setup` would make of an earlier state, return to that state exactly.
    for earlier in (original, None):
        if earlier is None and change.path.is_symlink():  # The user made that, not `setup`.
            continue
        replayed = Settings(file, earlier)
        try:
            entries.add(replayed, host, _ANY_PROGRAMS)
            if approved:
                tool_lists.approved(host).add(replayed)
        except UneditableError:
            continue
        if _without_ours(replayed.content, file, host, original) == change.after:
            change.after, change.needs_backup = earlier, False
            return


def _without_ours(content: bytes | None, file: SettingsFile, host: Host, original: bytes | None) -> bytes:
    settings, before_setup = Settings(file, content), Settings(file, original)
    places = entries.own_places(settings, host)
    for listing in (tool_lists.approved, tool_lists.formerly_approved, tool_lists.always_loaded):
        places += listing(host).places(settings, before_setup)
    entries.remove(settings, places, keeps=lambda path: before_setup.get(path) is not None)
    return settings.content


def _original(path: Path, file: SettingsFile, host: Host) -> bytes | None:
    """Return the latest backup that has none of our entries."""
    for backup in files.backups(path):
        try:
            content = files.read(backup)
            if not entries.own_places(Settings(file, content), host):
                return content
        except UneditableError:
            continue
    return None


def _set_plugin(change: Change, hook_argv: list[str] | None) -> None:
    if change.before is not None and programs.hook_argv_in_plugin(change.before) is None:
        if hook_argv:
            raise UneditableError("it is not th-memory's plugin; rename it")
        return
    change.after, change.needs_backup = programs.render_plugin(hook_argv) if hook_argv else None, False
    if change.is_pending:
        change.steps.append(
            f"write the plugin, which runs: {' '.join(hook_argv)}" if hook_argv else "delete the plugin"
        )


def _set_launcher(change: Change, content: bytes | None) -> None:
    if change.before is not None and not programs.is_launcher(change.before):
        if content:
            raise UneditableError("it is not th-memory's launcher")
        return
    change.after, change.needs_backup, change.executable = content, False, True
    if change.before != content or (content and not os.access(change.path, os.X_OK)):
        change.steps.append("write the hook's launcher" if content else "delete the hook's launcher")


def _drop_old_plugin(change: Change) -> None:
    change.after = None
    change.steps.append("delete the earlier plugin")
