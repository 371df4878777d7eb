"""Letting the agent call our harmless tools without a click each time."""

from th_memory_cli.wiring.entries import SERVER_NAME
from th_memory_cli.wiring.jsonc import KeyPath
from th_memory_cli.wiring.settings import Settings
from th_memory_hooks.hosts import Host

# They read, or add one memory that the user is told of. Never one that erases, imports or writes a file.
TOOLS = (
    *("recall", "get_context", "get_profile", "search_history", "get_recent_interactions", "memory_stats"),
    *("remember", "save_lesson"),
)


def missing(settings: Settings, host: Host) -> list[str]:
    listed = _listed(settings, host)
    return [name for name in _names(settings, host) if name not in listed]


def add(settings: Settings, host: Host) -> None:
    if host.approvals:
        for name in missing(settings, host):
            settings.put((*host.approvals.path, len(_listed(settings, host))), name)


def places(settings: Settings, host: Host, before_setup: Settings) -> list[KeyPath]:
    """Return the approvals that `setup` added. Those that the user had before are theirs."""
    if not host.approvals:
        return []
    ours = missing(before_setup, host)
    return [(*host.approvals.path, index) for index, name in enumerate(_listed(settings, host)) if name in ours]


def _names(settings: Settings, host: Host) -> list[str]:
    if not host.approvals or settings.file != host.approvals.file:
        return []
    return [host.approvals.spelling.format(server=SERVER_NAME, tool=tool) for tool in TOOLS]


def _listed(settings: Settings, host: Host) -> list[object]:
    listed = host.approvals and settings.get(host.approvals.path)
    return listed if isinstance(listed, list) else []
