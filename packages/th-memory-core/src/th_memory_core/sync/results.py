"""What sync reports."""

from collections import Counter

from th_memory_core.struct import Struct
from th_memory_core.text.plurals import counted

Counts = Counter[str]


class Synced(Struct):
    target: str
    added: int
    changed: int
    forgotten: int
    links: int
    """These four count what other machines did to this store."""
    duplicates: int
    conflicts: int
    sent: int
    """The changes made here since the last run."""
    sent_bytes: int
    incomplete: tuple[str, ...]
    """Files that could not be read. Later runs try them again."""
    problems: tuple[str, ...]
    """What the user must put right. The rest was synced all the same."""
    made_key: bool = False
    sent_files: int = 0
    """The files of memories that were written. A new target gets them all, though nothing has changed."""
    behind: tuple[str, ...] = ()
    """The machines whose files in the target still hold forgotten text."""

    def __str__(self) -> str:
        received = [
            *([counted(self.added, "new memory", "new memories")] if self.added else []),
            *(counted(count, noun) for count, noun in ((self.changed, "edit"), (self.links, "link")) if count),
            *([counted(self.forgotten, "forget")] if self.forgotten else []),
        ]
        done = [
            *([f"received {', '.join(received)}"] if received else []),
            *([f"sent {counted(self.sent, 'change')}"] if self.sent else []),
            *([f"merged {counted(self.duplicates, 'duplicate')}"] if self.duplicates else []),
        ]
        if self.sent_files and not done:
            done = [f"uploaded {counted(self.sent_files, 'file')} that it lacked"]
        lines = [f"synced with {self.target}: {'; '.join(done) or 'nothing new'}"]
        if self.conflicts:
            lines.append(f"{counted(self.conflicts, 'new conflict')}: both sides are kept; `th-memory ui` lists them")
        if self.made_key:
            lines.append("made a key; `th-memory sync key` prints it, and your other machines need it as --key-file")
        return "\n".join((*lines, *_labelled(self.incomplete + self.behind, self.problems)))


class SyncMachine(Struct):
    id: str
    name: str | None
    heard_at: str | None
    """When it last wrote to the target, by its own clock. An idle machine that syncs does so once an hour."""
    is_this: bool


class SyncStatus(Struct):
    """As of the last run: asking for it reads nothing from the target."""

    on: bool
    target: str | None = None
    synced_at: str | None = None
    unsent: bool = False
    """Whether something may have changed here since."""
    machines: tuple[SyncMachine, ...] = ()
    incomplete: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    behind: tuple[str, ...] = ()

    def __str__(self) -> str:
        if not self.on:
            return "sync is off"
        lines = [f"sync is on, with {self.target}", f"last synced {_when(self.synced_at)}"]
        if self.unsent:
            lines[-1] += "; changes are waiting for `th-memory sync`"
        for machine in self.machines:
            name = f"{machine.name or 'unknown'}{' (this machine)' if machine.is_this else ''}"
            lines.append(f"  {machine.id}  {name}, last heard from {_when(machine.heard_at)}")
        return "\n".join((*lines, *_labelled(self.incomplete + self.behind, self.problems)))


def _labelled(incomplete: tuple[str, ...], problems: tuple[str, ...]) -> list[str]:
    return [*(f"warning: {line}" for line in incomplete), *(f"problem: {line}" for line in problems)]


def _when(at: str | None) -> str:
    return f"{at[:10]} {at[11:16]} UTC" if at else "never"
