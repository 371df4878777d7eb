"""The slow half of a check: reading a memory's text, the manifests and git."""

from __future__ import annotations

import os
import time
import zlib

from th_memory_core.mentions import names, verdicts
from th_memory_core.mentions.verdicts import Note, Verdict
from th_memory_core.mentions.working_tree import NoAnswerError, WorkingTree
from th_memory_core.repository import checkouts
from th_memory_core.repository.rule_folders import folder_of
from th_memory_core.schema.store import join_list, split_list
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import sanitize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from th_memory_core.domain.record import Record

_MAX_NOTES = 100
_MAX_WATCHED = 50


class Check(Struct):
    """How one memory stands in one checkout."""

    notes: str | None
    """What it names and was seen to exist, one a line."""
    noted_in: int
    """A checksum of the checkout and the branch in which that was seen."""
    gone: tuple[str, ...] = ()
    all_found: bool = True
    paths: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    """It holds until one of `paths` appears or disappears, or one of `sources` changes."""


class Checker:
    def __init__(self, top: str, budget_s: float) -> None:
        self._tree = WorkingTree(top, time.monotonic() + budget_s)
        branch = checkouts.branch(top)
        self._here = zlib.crc32(os.fsencode(f"{top}\n{branch}")) if branch else 0

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self._tree.deadline

    def note(self, record: Record, earlier: Sequence[str] = ()) -> Check | None:
        """Note what the memory names and the checkout has. Returns None if that cannot be told now.

        The `earlier` notes of its file go on, so that an edit of another line clears no mark.
        """
        # A lesson's mistake is what not to do.
        text = f"{record.situation}\n\n{record.correction}" if record.correction else record.content
        folder, _ = folder_of(record.source_file or "")
        known = {(note.kind, note.name, note.detail): note for notes in earlier for note in _parsed(notes)}
        try:
            located = [
                verdicts.locate(self._tree, mention, folder) or known.get((mention.kind, mention.name, mention.detail))
                for mention in names.mentions_in(text)
            ]
        except NoAnswerError:
            return None
        lines = dict.fromkeys(
            "\t".join((note.kind, note.name, note.detail, note.place, "exact" * note.exact)) for note in located if note
        )
        # A place that looks like a secret cannot be stored, and would not be found again once masked.
        return self.check(join_list([line for line in lines if sanitize(line) == line][:_MAX_NOTES]), self._here)

    def check(self, notes: str | None, noted_in: int) -> Check:
        found: list[Verdict] = []
        paths: list[str] = []
        sources: list[str] = []
        for note in _parsed(notes):
            try:
                found.append(verdicts.judge(self._tree, note, was_here=noted_in == self._here != 0))
            except NoAnswerError:
                found.append(Verdict(evidence=(note.place,)))
            (paths if note.kind == "path" else sources).extend(found[-1].evidence[:_MAX_WATCHED])
        # What is missing may come back anywhere, and git's own files tell of a commit or a switch of branch.
        if not (all_found := all(verdict.found for verdict in found)):
            sources += checkouts.state_files(self._tree.top)
        return Check(
            notes=notes,
            noted_in=noted_in,
            gone=tuple(dict.fromkeys(sanitize(verdict.gone) for verdict in found if verdict.gone)),
            all_found=all_found,
            paths=tuple(dict.fromkeys(paths)),
            sources=tuple(dict.fromkeys(filter(str.isprintable, sources))),
        )


def _parsed(notes: str | None) -> Iterator[Note]:
    for line in split_list(notes):
        kind, name, detail, place, exact = (*line.split("\t"), *[""] * 4)[:5]
        yield Note(kind=kind, name=name, detail=detail, place=place, exact=bool(exact))
