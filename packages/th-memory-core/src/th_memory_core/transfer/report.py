"""What an export or an import did, or would do."""

from collections import Counter

from th_memory_core.domain.arguments import MAX_FILE_BYTES
from th_memory_core.struct import Struct
from th_memory_core.text.plurals import counted

# For each reason, so that a thousand repeats cannot crowd out the one invalid row.
_DETAILS_SHOWN = 8
_MEMORY_SECTIONS = ("memories", "preferences", "lessons")


class Exported(Struct):
    path: str
    size: int
    """In bytes."""
    memories: int
    interactions: int

    def __str__(self) -> str:
        holds = f"{counted(self.memories, 'memory', 'memories')} and {counted(self.interactions, 'interaction')}"
        lines = [f"exported: {self.path}", f"size: {self.size} bytes", f"holds: {holds}"]
        if self.size > MAX_FILE_BYTES:
            lines.append(f"import reads at most {MAX_FILE_BYTES >> 20} MiB; move this store with `th-memory backup`")
        return "\n".join(lines)


class ImportReport(Struct):
    """`imported` to `invalid` count the rows of memories, preferences and lessons together."""

    applied: bool
    trusted: bool
    imported: int
    updated: int
    duplicates: int
    forgotten: int
    invalid: int
    links: int
    invalid_links: int
    profile_sections: int
    former_projects: int
    interactions: int
    masked: int
    """How many of the imported memories hold a masked secret."""
    superseded: int
    """How many stored preferences gave way to a later value."""
    details: tuple[str, ...]
    """What was skipped and why."""

    def summary(self) -> str:
        always = [
            f"{self.imported} to import",
            f"{self.duplicates} duplicate(s) skipped",
            f"{self.invalid} invalid",
            f"{self.links} link(s) imported",
        ]
        if_any = {
            "invalid link(s)": self.invalid_links,
            "updated": self.updated,
            "forgotten and left out": self.forgotten,
            "earlier value(s) superseded": self.superseded,
            "with secrets masked": self.masked,
            "profile section(s)": self.profile_sections,
            "former project id(s)": self.former_projects,
            "interaction(s)": self.interactions,
        }
        return ", ".join(always + [f"{count} {label}" for label, count in if_any.items() if count])

    def __str__(self) -> str:
        lines = [f"import {'applied' if self.applied else 'dry-run'}: {self.summary()}"]
        if not self.trusted:
            lines.append("untrusted: these memories are labelled, supersede nothing and are never injected unasked")
        lines += self.details
        if not self.applied:
            lines.append("nothing was written; apply stores it")
        return "\n".join(lines)


class ImportCounts:
    """Counts outcomes as an import goes, and keeps the first few explanations of each."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.incomplete: set[str] = set()
        """The sections that have an invalid row."""
        self._details: dict[str, list[str]] = {}

    def count(self, outcome: str, times: int = 1) -> None:
        self.counts[outcome] += times

    def note(self, outcome: str, detail: str) -> None:
        self.counts[outcome] += 1
        if self.counts[outcome] <= _DETAILS_SHOWN:
            self._details.setdefault(outcome, []).append(detail)

    def refuse(self, section: str, number: int, cause: str) -> None:
        outcome = "invalid" if section in _MEMORY_SECTIONS else f"invalid {section}"
        self.note(outcome, f"invalid {row_name(section, number)}: {cause}")
        self.incomplete.add(section)

    def report(self, *, applied: bool, trusted: bool) -> ImportReport:
        details = []
        for outcome in sorted(self._details, key=lambda outcome: not outcome.startswith("invalid")):
            shown = self._details[outcome]
            rest = self.counts[outcome] - len(shown)
            details += [*shown, f"(and {rest} more like that)"] if rest else shown
        counts = self.counts
        return ImportReport(
            applied=applied,
            trusted=trusted,
            imported=counts["imported"],
            updated=counts["updated"],
            duplicates=counts["duplicate"],
            forgotten=counts["forgotten"],
            invalid=counts["invalid"],
            links=counts["link"],
            invalid_links=counts["invalid memoryLinks"],
            profile_sections=counts["profile"],
            former_projects=counts["former project"],
            interactions=counts["interaction"],
            masked=counts["masked"],
            superseded=counts["superseded"],
            details=tuple(details),
        )


def row_name(section: str, number: int) -> str:
    """Rows count from 1."""
    return f"row {number}" if section == "memories" else f"row {number} of {section}"
