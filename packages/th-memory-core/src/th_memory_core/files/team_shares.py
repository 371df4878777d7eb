"""`share`, `unshare` and `trust`."""

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from th_memory_core.domain import rendering
from th_memory_core.domain.record import Record
from th_memory_core.errors import ChangedError, InvalidInputError
from th_memory_core.files import changes, sources, team_pairs
from th_memory_core.files.sources import Place
from th_memory_core.lifecycle import rows, timeline
from th_memory_core.schema import links, records, scopes
from th_memory_core.schema.store import Store
from th_memory_core.settings import TEAM_FOLDER
from th_memory_core.struct import Struct
from th_memory_core.system import whole_files
from th_memory_core.text import templates
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.decoding import decode
from th_memory_core.text.plurals import counted

_NAME_WORDS = 6


class Shared(Struct):
    files: tuple[str, ...]
    """The files written, or by `unshare` removed, relative to the top of the working tree."""
    memories: tuple[Record, ...]
    """For each file, the user's memory that says the same."""
    shared: bool
    trusted: bool

    def __str__(self) -> str:
        pairs = zip(self.files, self.memories, strict=True)
        if not self.shared:
            lines = [f"removed {file}; memory {record.id} is now yours alone" for file, record in pairs]
            return "\n".join([*lines, "commit the removal, or teammates keep it"])
        lines = [f"wrote {file}, a copy of memory {record.id}" for file, record in pairs]
        advice = (
            f"what they put in {TEAM_FOLDER}/ reaches your agents, until you run `th-memory trust --revoke`"
            if self.trusted
            else f"{TEAM_FOLDER}/ also holds files that are not trusted here; see `th-memory trust`"
        )
        return "\n".join([*lines, "read and commit what was written; teammates then run `th-memory trust`", advice])


class TeamStatus(Struct):
    project_id: str
    trusted: bool
    memories: tuple[Record, ...]
    skipped: tuple[str, ...]
    """Each file that gives no memory, with the cause."""

    def __str__(self) -> str:
        if not self.trusted:
            return f"the files in {TEAM_FOLDER}/ of {self.project_id} are not trusted, and reach no agent"
        heading = f"trusting {TEAM_FOLDER}/ of {self.project_id}: {counted(len(self.memories), 'memory', 'memories')}"
        listed = [
            rendering.memory_line(record, 200) + "".join(f" [blocks {pattern}]" for pattern in record.blocks)
            for record in self.memories
        ]
        return "\n".join([heading, *listed, *(f"skipped {line}" for line in self.skipped)])


def share(store: Store, place: Place, ids: Sequence[int]) -> Shared:
    """Write a copy for the team. The user's own memory stays, and holds wherever the file is absent."""
    from th_memory_core.files import team_format

    with store.writing():
        changes.refresh(store, place, team_only=True)
        chosen = [_shareable(store, place, memory_id) for memory_id in dict.fromkeys(ids)]
        is_empty = not _files_in(place)
        files = [_team_file(record) or _new_name(record) for record in chosen]
        texts: dict[str, bytes] = {}
        for record, file in zip(chosen, files, strict=True):
            try:
                _refuse_overwriting(store, place.path_of(file), record)
                texts |= {} if record.checkout else {file: team_format.to_markdown(record, store.now()).encode()}
            except ValueError as error:
                raise InvalidInputError(f"memory {record.id} cannot be shared: {error}") from None
        _write(place, texts)
        if is_empty:
            sources.trust(store, place.project_id)
        kept = [rows.update(store, record, source_file=file) for record, file in zip(chosen, files, strict=True)]
        _mirror(store, place)
        trusted = sources.is_trusted(store, place.project_id)
    return Shared(files=tuple(files), memories=tuple(kept), shared=True, trusted=trusted)


def unshare(store: Store, place: Place, ids: Sequence[int]) -> Shared:
    """What holds here now stays, as the user's own: the team may have reworded it, or written it."""
    with store.writing():
        changes.refresh(store, place, team_only=True)
        chosen = {_team_file(record) or "": record for record in (_current(store, place, one) for one in ids)}
        if "" in chosen:
            raise InvalidInputError(f"memory {chosen[''].id} is not shared; `th-memory trust` lists those that are")
        for file in chosen:
            if place.path_of(file) not in _files_in(place):
                raise InvalidInputError(f"{file} is not in this checkout; run this on a branch that has it")
        kept = [_taken_back(store, place, file, record) for file, record in chosen.items()]
        for file in chosen:
            whole_files.remove(place.path_of(file))
        _mirror(store, place)
        trusted = sources.is_trusted(store, place.project_id)
    return Shared(files=tuple(chosen), memories=tuple(kept), shared=False, trusted=trusted)


def file_of(place: Place, record: Record) -> dict[str, bytes]:
    """Return what `unshare` would remove, for `put_back`."""
    if (file := _team_file(record)) and place.path_of(file) in _files_in(place):
        with suppress(OSError), open(place.path_of(file), "rb") as opened:
            return {file: opened.read()}
    return {}


def put_back(store: Store, place: Place, files: dict[str, bytes]) -> None:
    """Write them as they were, so that git sees no change. Needs the write lock."""
    for file in files:
        if os.path.lexists(place.path_of(file)):
            raise ChangedError(f"{file} is there again, so nothing was undone")
    _write(place, files)
    _mirror(store, place)


def trust(store: Store, place: Place, *, revoke: bool) -> TeamStatus:
    project_id = place.project_id or ""
    with store.writing():
        if revoke:
            projects = [project_id, *scopes.former_projects(store, project_id)]
            # The project's other checkouts too.
            sql = "SELECT id FROM memories WHERE checkout NOT NULL AND project_id IN (SELECT value FROM json_each(?))"
            rows.delete(store, store.column(sql, (projects,)))
            sources.delete_of_projects(store, projects, sources.TEAM)
        else:
            sources.trust(store, project_id)
        memories, skipped = _mirror(store, place)
    return TeamStatus(project_id=project_id, trusted=not revoke, memories=memories, skipped=skipped)


def _mirror(store: Store, place: Place) -> tuple[tuple[Record, ...], tuple[str, ...]]:
    """Return the team's memories and the problems. The user is at hand, and needs no notice of them."""
    from th_memory_core.files import mirror, readings

    (result,) = mirror.mirror(store, [readings.read(store, place.team)])
    memories = records.by_id(store, sorted(sources.memory_ids(store, [result.reading.source])))
    return tuple(memories.values()), tuple(result.reading.problems)


def _taken_back(store: Store, place: Place, file: str, named: Record) -> Record:
    owner = place.team.scope_key.owner
    copies = records.select(store, "WHERE source_file = ? AND owner = ? AND status != 'superseded'", (file, owner))
    own = next(iter(team_pairs.shared_as(store, place.team, file)), None)
    is_teams = own is None or any(copy.id in links.overriders(store, own.id) for copy in copies)
    own = own and rows.update(store, own, source_file=None)
    for copy in copies:
        links.drop_endings(store, copy.id, [own.id] if own else [])
        links.drop_endings(store, own.id if own else 0, [copy.id])
        if is_teams:
            now = store.now()
            (new,) = rows.insert(store, [copy.replace(id=0, uid="", checkout=None, source_file=None, updated_at=now)])
            if own:
                timeline.retire(store, own, new.id, now)
            return timeline.resolve_overlaps(store, new)[0]
    return own or named


def _refuse_overwriting(store: Store, path: str, own: Record) -> None:
    from th_memory_core.files import team_format

    if own.checkout or not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        said = team_format.from_markdown(decode(file.read(team_format.MAX_FILE_BYTES)))
    if said["content"].split() not in [version.content.split() for version in links.versions(store, own.id)]:
        raise ValueError(f"the team has reworded {own.source_file}; edit that file, or delete it first")
    if not set(said["blocks"]) <= set(own.blocks):
        raise ValueError(f"{own.source_file} has a guard that yours lacks; edit that file, or delete it first")


def _files_in(place: Place) -> list[str]:
    try:
        return sources.files_of(place.team)
    except OSError as error:
        raise InvalidInputError(
            f"cannot use {place.team.path}: {error.strerror}; make it a folder you can write"
        ) from error


def _current(store: Store, place: Place, memory_id: int) -> Record:
    record = records.get(store, memory_id)
    here = [place.team.scope_key.owner, *scopes.same_scope(store, scopes.ScopeKey(project_id=place.project_id))]
    if record.scope == scopes.GLOBAL:
        raise InvalidInputError(
            f"memory {memory_id} is global, and so personal; `th-memory update {memory_id} --scope project` moves it"
        )
    if records.scope_of(record).owner not in here:
        raise InvalidInputError(f"memory {memory_id} does not belong to {place.project_id}; run this in its project")
    if record.is_followed and not record.checkout:
        raise InvalidInputError(
            f"memory {memory_id} is a section of {one_line(record.source_file or '')}; commit that file"
        )
    return record


def _shareable(store: Store, place: Place, memory_id: int) -> Record:
    record = _current(store, place, memory_id)
    if record.tentative or not record.trusted:
        state = "tentative" if record.tentative else "an untrusted import"
        raise InvalidInputError(f"memory {memory_id} is {state}; confirm it in `th-memory review` or the viewer first")
    if record.status == "archived" or records.has_ended(record, store.now()):
        raise InvalidInputError(f"memory {memory_id} does not hold now; give a current one")
    return record


def _team_file(record: Record) -> str | None:
    """An imported memory may name any file, so only a plain name inside the folder counts."""
    found = re.fullmatch(rf"{re.escape(TEAM_FOLDER)}/[^/\\:]+\.(?i:md)", record.source_file or "")
    return found[0] if found else None


def _new_name(record: Record) -> str:
    """The random ending keeps two people who each add a file from ever choosing one name."""
    words = re.findall(r"[a-z0-9]{1,20}", templates.without_labels(record.content).lower().replace("'", ""))
    return f"{TEAM_FOLDER}/{'-'.join(words[:_NAME_WORDS] or [record.type.lower()])}-{os.urandom(3).hex()}.md"


def _write(place: Place, texts: dict[str, bytes]) -> None:
    """All of the files are written, or none. The drafts are hidden, so that a leftover is no memory."""
    try:
        os.makedirs(place.team.path, exist_ok=True)
        with ExitStack() as stack:
            for file, text in texts.items():
                draft = os.path.join(place.team.path, f".{os.path.basename(file)}.part")
                opened = stack.enter_context(whole_files.writing(place.path_of(file), draft=draft, mode=0o644))
                opened.write(text)
                opened.flush()
    except OSError as error:
        with suppress(OSError):
            os.rmdir(place.team.path)
        raise InvalidInputError(
            f"cannot write in {place.team.path} ({error.strerror}); free some disk space, or make it writable"
        ) from error
