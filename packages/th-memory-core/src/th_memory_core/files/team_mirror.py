"""Making a checkout's memories what its files say. The files replace their own memories and nothing else."""

from __future__ import annotations

import hashlib
import os

from th_memory_core.domain.record import Record
from th_memory_core.errors import StoreError
from th_memory_core.files import team_folder, team_format
from th_memory_core.files.team_folder import FOLDER, MAX_FILES, UNTRUSTED, TeamFolder
from th_memory_core.lifecycle import announcements, rows, timeline
from th_memory_core.redaction import without_private
from th_memory_core.schema import records, scopes
from th_memory_core.schema.store import Store
from th_memory_core.text.cleaning import one_line, sanitize
from th_memory_core.text.decoding import decode
from th_memory_core.text.plurals import counted

_MAX_FILE_BYTES = 32 << 10
_NAMED = 5


def mirror_if_free(store: Store, folder: TeamFolder) -> bool:
    """A read must not fail for this. Returns False if the store could not follow, so that nothing outdated is shown."""
    try:
        mirror(store, folder)
    except StoreError:
        return False
    return True


def mirror(store: Store, folder: TeamFolder) -> None:
    with store.reading():
        # Taken before the files are read, so that a change in between is noticed next time.
        fingerprint = team_folder.fingerprint(store, folder)
    drafts, skipped = ([], []) if fingerprint in (None, UNTRUSTED) else _read_all(folder, store.now())
    with store.writing():
        changes = _apply(store, folder, drafts)
        if fingerprint is None:
            team_folder.note_gone(store, folder)
            return
        if fingerprint == UNTRUSTED:
            notice = (
                f"This repository has team memories in {FOLDER}/. Read them, then run `th-memory trust` to use them."
            )
        else:
            before = store.value("SELECT skipped FROM team_folders WHERE checkout = ?", (folder.checkout,)) or ""
            notice = _notice(changes, [line for line in skipped if line not in before])
        team_folder.note_mirrored(store, folder, fingerprint, skipped, notice)


def memories_of(store: Store, folder: TeamFolder) -> list[Record]:
    return records.select(store, "WHERE owner = ? ORDER BY id", (scopes.ScopeKey(checkout=folder.checkout).owner,))


def _read_all(folder: TeamFolder, now: str) -> tuple[list[Record], list[str]]:
    """Return the files' memories, and a line for each file that gives none."""
    entries, drafts = folder.entries(), []
    skipped = [f"{FOLDER}: it is a symbolic link"] if os.path.islink(folder.path) else []
    for entry in entries[:MAX_FILES]:
        name = f"{FOLDER}/{one_line(sanitize(entry.name))}"
        try:
            drafts.append(_draft(folder, name, _text_of(entry), now))
        except UnicodeError:
            skipped.append(f"{name}: save it as UTF-8")
        except (OSError, ValueError) as error:
            skipped.append(f"{name}: {one_line(getattr(error, 'strerror', None) or str(error))}")
    if len(entries) > MAX_FILES:
        skipped.append(f"{FOLDER}: only its first {MAX_FILES} files are read")
    return drafts, skipped


def _text_of(entry: os.DirEntry[str]) -> str:
    if entry.is_symlink():
        raise ValueError("it is a symbolic link")
    if not (entry.is_file() and entry.name.lower().endswith(".md")):
        raise ValueError(f"only .md files directly in {FOLDER}/ are read")
    with open(entry.path, "rb") as file:
        data = file.read(_MAX_FILE_BYTES + 1)
    if len(data) > _MAX_FILE_BYTES:
        raise ValueError(f"it is over {_MAX_FILE_BYTES >> 10} KiB")
    return decode(data)


def _draft(folder: TeamFolder, name: str, markdown: str, now: str) -> Record:
    fields = team_format.from_markdown(without_private(markdown))
    # The uid changes with what the file says, and so tells an edited file from one that git only touched.
    uid = hashlib.sha256(ascii((folder.checkout, folder.project_id, name, fields)).encode()).hexdigest()[:32]
    return Record(
        **fields,
        uid=uid,
        confidence=0.9,
        project_id=folder.project_id,
        checkout=folder.checkout,
        source_file=name,
        valid_from=min(now, fields["valid_until"] or now),
        created_at=now,
        updated_at=now,
    )


def _apply(store: Store, folder: TeamFolder, drafts: list[Record]) -> dict[str, list[Record]]:
    """What the user archived or forgot here stays so until its file changes."""
    uids = ([draft.uid for draft in drafts],)
    forgotten = set(store.column("SELECT uid FROM tombstones WHERE uid IN (SELECT value FROM json_each(?))", uids))
    wanted = {draft.source_file: draft for draft in drafts if draft.uid not in forgotten}
    edited, removed = [], []
    for old in memories_of(store, folder):
        draft = wanted.pop(old.source_file, None)
        if draft is None:
            removed.append(old)
        elif draft.uid != old.uid:
            edited.append(rows.update(store, old, **vars(draft.replace(id=old.id))))
    rows.delete(store, [old.id for old in removed])
    added = rows.insert(store, wanted.values())
    for record in added:
        for own in shared_as(store, folder, record.source_file or ""):
            timeline.retire(store, own, record.id, store.now())
            announcements.withdraw(store, [own.id])
    return {"added": added, "edited": edited, "removed": removed}


def shared_as(store: Store, folder: TeamFolder, source_file: str) -> list[Record]:
    """Return the user's own memories that were written to this file, and that it has not replaced yet."""
    return records.select(
        store,
        """WHERE source_file = ? AND +owner IN (SELECT value FROM json_each(?)) AND status != 'superseded'""",
        (source_file, scopes.same_scope(store, scopes.ScopeKey(project_id=folder.project_id))),
    )


def _notice(changes: dict[str, list[Record]], skipped: list[str]) -> str:
    parts = [f"{len(changed)} {verb}" for verb, changed in changes.items() if changed]
    lines = [f"The team's memories in {FOLDER}/ changed: {', '.join(parts)}."] if parts else []
    current = changes["added"] + changes["edited"]
    lines += [f"#{record.id} {one_line(record.content, 100)}" for record in current[:_NAMED]]
    if guards := sum(bool(record.blocks) for record in current):
        lines.append(f"{counted(guards, 'guard')} among them can stop a command or an edit.")
    return "\n".join([*lines, *(f"Skipped {line}" for line in skipped[:_NAMED])])
