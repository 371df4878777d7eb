"""`share`, `unshare` and `trust`."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from th_memory_core.domain import rendering
from th_memory_core.domain.record import Record
from th_memory_core.errors import InvalidInputError
from th_memory_core.files import team, team_folder
from th_memory_core.files.team_folder import FOLDER, TeamFolder, is_trusted
from th_memory_core.lifecycle import rows, timeline
from th_memory_core.schema import links, records, scopes
from th_memory_core.schema.store import Store, split_list
from th_memory_core.struct import Struct
from th_memory_core.text import templates
from th_memory_core.text.plurals import counted

_NAME_WORDS = 6


class Shared(Struct):
    files: tuple[str, ...]
    """The files written, or by `unshare` removed, relative to the top of the working tree."""
    memories: tuple[Record, ...]
    """For each file, the memory that now holds its text."""
    shared: bool
    trusted: bool

    def __str__(self) -> str:
        pairs = zip(self.files, self.memories, strict=True)
        if not self.shared:
            lines = [f"removed {file}; memory {record.id} is now yours alone" for file, record in pairs]
            return "\n".join([*lines, "commit the removal, or teammates keep it"])
        lines = [f"wrote {file}, which is memory {record.id}" for file, record in pairs]
        advice = (
            [] if self.trusted else [f"{FOLDER}/ also holds files that are not trusted here; see `th-memory trust`"]
        )
        return "\n".join([*lines, "read and commit what was written; teammates then run `th-memory trust`", *advice])


class TeamStatus(Struct):
    project_id: str
    trusted: bool
    memories: tuple[Record, ...]
    skipped: tuple[str, ...]
    """Each file that gives no memory, with the cause."""

    def __str__(self) -> str:
        if not self.trusted:
            return f"the files in {FOLDER}/ of {self.project_id} are not trusted, and reach no agent"
        heading = f"trusting {FOLDER}/ of {self.project_id}: {counted(len(self.memories), 'memory', 'memories')}"
        listed = [
            rendering.memory_line(record, 200) + "".join(f" [blocks {pattern}]" for pattern in record.blocks)
            for record in self.memories
        ]
        return "\n".join([heading, *listed, *(f"skipped {line}" for line in self.skipped)])


def share(store: Store, folder: TeamFolder, ids: Sequence[int]) -> Shared:
    """The file takes the memory's place, so that the team's later edits reach its author too."""
    from th_memory_core.files import team_format, team_mirror

    with store.writing():
        team.refresh(store, folder)
        chosen = [_shareable(store, folder, memory_id) for memory_id in dict.fromkeys(ids)]
        if os.path.islink(folder.path):
            raise InvalidInputError(f"{folder.path} is a symbolic link, which could lead anywhere; make it a folder")
        if not folder.entries():
            team_folder.trust(store, folder.project_id)
        files = [_team_file(record) or _new_name(record) for record in chosen]
        for record, file in zip(chosen, files, strict=True):
            if not record.checkout:
                _write(os.path.join(folder.tree, file), team_format.to_markdown(record))
                rows.update(store, record, source_file=file)
        team_mirror.mirror(store, folder)
        team_folder.clear_notice(store, folder)
        mirrored = {record.source_file: record for record in team_mirror.memories_of(store, folder)}
        holders = [mirrored.get(file) or records.get(store, old.id) for old, file in zip(chosen, files, strict=True)]
        return Shared(
            files=tuple(files), memories=tuple(holders), shared=True, trusted=is_trusted(store, folder.project_id)
        )


def unshare(store: Store, folder: TeamFolder, ids: Sequence[int]) -> Shared:
    from th_memory_core.files import team_mirror

    with store.writing():
        team.refresh(store, folder)
        chosen = {record.id: record for record in (_current(store, folder, memory_id) for memory_id in ids)}
        files = [_team_file(record) or "" for record in chosen.values()]
        if "" in files or os.path.islink(folder.path):
            unshared = list(chosen)[files.index("") if "" in files else 0]
            raise InvalidInputError(f"memory {unshared} is not shared; `th-memory trust` lists those that are")
        kept = []
        for record, file in zip(chosen.values(), files, strict=True):
            uid = os.urandom(16).hex() if record.checkout else record.uid
            own = rows.update(store, record, checkout=None, source_file=None, uid=uid, updated_at=store.now())
            kept.append(timeline.resolve_overlaps(store, own)[0])
            with suppress(FileNotFoundError):
                os.unlink(os.path.join(folder.tree, file))
        team_mirror.mirror(store, folder)
        trusted = is_trusted(store, folder.project_id)
    return Shared(files=tuple(files), memories=tuple(kept), shared=False, trusted=trusted)


def trust(store: Store, folder: TeamFolder, *, revoke: bool) -> TeamStatus:
    from th_memory_core.files import team_mirror

    with store.writing():
        if revoke:
            projects = [folder.project_id, *scopes.former_projects(store, folder.project_id)]
            # The project's other checkouts too.
            sql = "SELECT id FROM memories WHERE checkout NOT NULL AND project_id IN (SELECT value FROM json_each(?))"
            rows.delete(store, store.column(sql, (projects,)))
            team_folder.delete_of_projects(store, projects)
        else:
            team_folder.trust(store, folder.project_id)
        team_mirror.mirror(store, folder)
        team_folder.clear_notice(store, folder)
        skipped = store.value("SELECT skipped FROM team_folders WHERE checkout = ?", (folder.checkout,))
        memories = tuple(team_mirror.memories_of(store, folder))
    return TeamStatus(project_id=folder.project_id, trusted=not revoke, memories=memories, skipped=split_list(skipped))


def _current(store: Store, folder: TeamFolder, memory_id: int) -> Record:
    """Return one of this project's memories, or the team's memory that took its place when it was shared."""
    record = records.get(store, memory_id)
    if record.status == "superseded" and _team_file(record):
        record = next((new for new in links.versions(store, memory_id) if new.checkout == folder.checkout), record)
    here = scopes.same_scope(store, scopes.ScopeKey(project_id=folder.project_id))
    if record.scope == scopes.GLOBAL:
        raise InvalidInputError(
            f"memory {memory_id} is global, and so personal; `th-memory update {memory_id} --scope project` moves it"
        )
    if record.checkout != folder.checkout and records.scope_of(record).owner not in here:
        raise InvalidInputError(f"memory {memory_id} does not belong to {folder.project_id}; run this in its project")
    return record


def _shareable(store: Store, folder: TeamFolder, memory_id: int) -> Record:
    record = _current(store, folder, memory_id)
    if record.tentative or not record.trusted:
        state = "tentative" if record.tentative else "an untrusted import"
        raise InvalidInputError(f"memory {memory_id} is {state}; confirm it in `th-memory review` or the viewer first")
    if record.status == "archived" or records.has_ended(record, store.now()):
        raise InvalidInputError(f"memory {memory_id} does not hold now; give a current one")
    return record


def _team_file(record: Record) -> str | None:
    """An imported memory may name any file, so only a plain name inside the folder counts."""
    found = re.fullmatch(rf"{re.escape(FOLDER)}/[^/\\:]+\.(?i:md)", record.source_file or "")
    return found[0] if found else None


def _new_name(record: Record) -> str:
    """The random ending keeps two people who each add a file from ever choosing one name."""
    words = re.findall(r"[a-z0-9]{1,20}", templates.without_labels(record.content).lower().replace("'", ""))
    return f"{FOLDER}/{'-'.join(words[:_NAME_WORDS] or [record.type.lower()])}-{os.urandom(3).hex()}.md"


def _write(path: str, markdown: str) -> None:
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        # Never through a symbolic link of that name.
        with suppress(FileNotFoundError):
            os.unlink(path)
        with open(path, "x", encoding="utf-8", newline="\n") as file:
            file.write(markdown)
    except OSError as error:
        raise InvalidInputError(f"cannot write {path} ({error.strerror}); make the repository writable") from error
