"""Our tools in a host's lists: those that need no click each time, and those that need no search."""

from dataclasses import dataclass

from th_memory_cli.wiring.jsonc import KeyPath
from th_memory_cli.wiring.programs import SERVER_NAME
from th_memory_cli.wiring.settings import Settings
from th_memory_core.hosts import ALWAYS_LOADED_TOOLS
from th_memory_hooks.hosts import Host, ToolList

# They read, or add one memory that the user is told of. Never one that erases, imports or writes a file.
HARMLESS_TOOLS = (
    *("recall", "get_context", "get_profile", "search_history", "get_recent_interactions", "memory_stats"),
    *("remember", "save_lesson"),
)


@dataclass(frozen=True)
class Listing:
    slot: ToolList | None
    tools: tuple[str, ...]

    def missing(self, settings: Settings) -> list[str]:
        if not self.slot or settings.file != self.slot.file:
            return []
        return [name for name in map(self._name, self.tools) if name not in self._listed(settings)]

    def add(self, settings: Settings) -> None:
        if self.slot:
            for name in self.missing(settings):
                settings.put((*self.slot.path, len(self._listed(settings))), name)

    def places(self, settings: Settings, before_setup: Settings) -> list[KeyPath]:
        """Return the names that `setup` added. Those that the user had before are theirs."""
        if not self.slot:
            return []
        ours = self.missing(before_setup)
        return [(*self.slot.path, index) for index, name in enumerate(self._listed(settings)) if name in ours]

    def added(self, settings: Settings, before_setup: Settings) -> list[str]:
        """Return the tools at those places."""
        names = [settings.get(place) for place in self.places(settings, before_setup)]
        return [tool for tool in self.tools if self._name(tool) in names]

    def _name(self, tool: str) -> str:
        return self.slot.spelling.format(server=SERVER_NAME, tool=tool) if self.slot else tool

    def _listed(self, settings: Settings) -> list[object]:
        listed = self.slot and settings.get(self.slot.path)
        return listed if isinstance(listed, list) else []


def approved(host: Host) -> Listing:
    return Listing(host.approvals, HARMLESS_TOOLS)


def formerly_approved(host: Host) -> Listing:
    return Listing(host.former_approvals, HARMLESS_TOOLS)


def always_loaded(host: Host) -> Listing:
    return Listing(host.always_loaded, ALWAYS_LOADED_TOOLS)
