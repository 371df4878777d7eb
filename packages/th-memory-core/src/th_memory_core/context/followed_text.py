"""What an agent is told of followed files. It comes after the user's own memories, in room of its own."""

from __future__ import annotations

import os

from th_memory_core.domain import rendering
from th_memory_core.domain.record import PINNED_IMPORTANCE
from th_memory_core.files import host_files, sources, sparing
from th_memory_core.hosts import HOSTS
from th_memory_core.repository.path_patterns import is_within
from th_memory_core.retrieval import facets, postings
from th_memory_core.schema.scopes import VISIBLE
from th_memory_core.text.cleaning import cut_to_bytes, one_line
from th_memory_core.text.plurals import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.context.occasion import Occasion
    from th_memory_core.context.selection import Selection
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

    # id, file, text, whether it is the team's, whether it is pinned
    Section = tuple[int, str, str, bool, bool]

_HEADING = "From rule files and agents' notes (⏎ is a line end). Where they differ from the memories above, those win:"
_LABEL_CHARACTERS = len("[1] (FACT/active)  (from x)")
# Once so many have been too long, the room is as good as used.
_MAX_MISSES = 10
_ON_DEMAND = "(metadata ->> 'on_demand' IS NOT NULL)"


def on_demand(store: Store, ids: Sequence[int]) -> list[int]:
    """Keep the sections that are only searched, and never told unasked."""
    sql = f"SELECT id FROM memories WHERE id IN (SELECT value FROM json_each(?)) AND {_ON_DEMAND}"
    return store.column(sql, (list(ids),))


def lacking(store: Store, read_filter: ReadFilter, occasion: Occasion, ids: Sequence[int]) -> list[Section]:
    """Keep the sections that may be told unasked, and that the agent has not been given by its host."""
    found: list[Section] = store.rows(
        f"""SELECT m.id, source_file, content, checkout IS NOT NULL, importance >= {PINNED_IMPORTANCE}
        FROM json_each(:ids) wanted CROSS JOIN memories m ON m.id = wanted.value
        WHERE NOT {_ON_DEMAND} AND {VISIBLE}""",
        read_filter.bindings(ids=list(ids)),
    )
    if not found:
        return []
    directory = occasion.started_in or os.path.join(occasion.root, occasion.folder)
    of_files = [section[:3] for section in found if not section[3]]
    spared = sparing.spared(occasion.host, occasion.root, directory, of_files, agent_type=occasion.agent_type)
    spared.update(_own_notes(store, occasion, directory))
    return [section for section in found if section[0] not in spared]


def add_briefing(selection: Selection, occasion: Occasion, ids: list[int], elsewhere: dict[int, bool]) -> list[int]:
    """Fill the room, and end by naming the files of what did not fit. Return what need not be shown again."""
    store, read_filter = selection.store, selection.read_filter
    ids = [one for one in ids if elsewhere.get(one, True) and one not in selection.ids]
    if not (sections := lacking(store, read_filter, occasion, ids)):
        return []
    forbidding = postings.bitmaps(store, [facets.ESSENTIAL]).get(facets.ESSENTIAL, 0)
    turns: dict[tuple[str, int], int] = {}

    def rank(section: Section) -> tuple[object, ...]:
        """The files take turns, so that a long one cannot crowd out the others. Those of one folder count as one."""
        memory_id, file, _, is_teams, is_pinned = section
        forbids = forbidding >> memory_id & 1
        key = file.rpartition("/")[0] or file, forbids
        turn = turns[key] = turns.get(key, 0) + 1
        return not is_pinned, memory_id in elsewhere, not is_teams, not forbids, turn

    start, listed, misses = len(selection.lines), len(selection.ids), 0
    left_out: dict[str, int] = {}
    heading = [_HEADING] if selection.fits([_HEADING]) else []
    selection.reserve(heading)
    for memory_id, file, text, *_ in sorted(sorted(sections), key=rank):
        if heading and misses < _MAX_MISSES and selection.may_fit(len(text) + _LABEL_CHARACTERS, len(text.encode())):
            (hit,) = selection.sides(memory_id, alone=True)
            if selection.says(hit.memory) or selection.add([hit]):
                continue
            misses += 1
        if memory_id not in elsewhere:
            left_out[file] = left_out.get(file, 0) + 1
    files = {memory_id: file for memory_id, file, *_ in sections}
    chosen = sorted(
        zip(selection.ids[listed:], selection.lines[start:], strict=True), key=lambda one: (files[one[0]], one[0])
    )
    selection.lines[start:] = [*heading * bool(chosen), *(line for _, line in chosen), *_note(left_out, occasion.root)]
    return [memory_id for memory_id, _ in chosen if memory_id not in elsewhere]


def add_matches(selection: Selection, occasion: Occasion, ids: list[int]) -> list[int]:
    """List the sections for a prompt or a file, in their order. A briefing names what does not fit by itself."""
    listed, left_out = len(selection.ids), dict[str, int]()
    for memory_id in sorted(set(ids)):
        for hit in selection.sides(memory_id, alone=True):
            if not (selection.says(hit.memory) or selection.add([hit])):
                file = hit.memory.source_file or ""
                left_out[file] = left_out.get(file, 0) + 1
    selection.lines += [] if occasion.brief else _note(left_out, occasion.root)
    return selection.ids[listed:]


def _own_notes(store: Store, occasion: Occasion, directory: str) -> set[int]:
    notes = sources.select(store, "kind = ? AND host = ?", (sources.NOTES, occasion.host))
    if not (notes and sparing.starts_with_rules(occasion.host, occasion.root, occasion.agent_type)):
        return set()
    loaded = [folder for folder, _ in host_files.notes_folders(HOSTS[occasion.host], directory)]
    return sources.memory_ids(store, [one for one in notes if any(is_within(one.path, own) for own in loaded)])


def _note(left_out: dict[str, int], root: str) -> list[str]:
    """A file that is not in this checkout, or on this machine, cannot be read."""
    if not left_out:
        return []
    names = list(left_out)
    if len(", ".join(names).encode()) > rendering.FILES_NOTE_BYTES * 2 // 3:
        folders = [name.rpartition("/")[0] for name in names]
        names = [
            *{f"{up}/" if up and folders.count(up) > 1 else name: None for name, up in zip(names, folders, strict=True)}
        ]
    readable = [name for name in names if os.path.exists(os.path.join(root, os.path.expanduser(name)))]
    absent = [rendering.file_label(name) for name in names if name not in readable]
    advice = [
        wording.format(", ".join(sorted(files, key=len)))
        for wording, files in (("before you start, read {}", readable), ("the recall tool finds those of {}", absent))
        if files
    ]
    line = one_line(f"{counted(sum(left_out.values()), 'more section')} did not fit; {'; '.join(advice)}")
    return [f"({cut_to_bytes(line, rendering.FILES_NOTE_BYTES - len('()') - 1)})"]
