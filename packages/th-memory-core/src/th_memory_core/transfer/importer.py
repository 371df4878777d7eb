"""Import: read and check the whole file, then write it in short batches that can all be run again."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

from th_memory_core.domain.arguments import MAX_FILE_BYTES, MAX_INLINE_BYTES
from th_memory_core.errors import ArgumentError, InvalidInputError, NotFoundError
from th_memory_core.progress import Stage
from th_memory_core.schema import suppressions
from th_memory_core.schema.store import Store
from th_memory_core.text.cleaning import well_formed
from th_memory_core.transfer import arrivals, export_folder, node_db, node_fixups, parser, related_rows
from th_memory_core.transfer.parser import Item
from th_memory_core.transfer.report import ImportReport
from th_memory_core.transfer.stages import StagingArea, temporary_store

__all__ = ["ImportReport", "import_confined", "import_file", "staged", "write"]


def import_confined(
    store: Store, *, file: str | None, text: str | None, apply: bool, trusted: bool, user_id: str | None
) -> ImportReport:
    """Import JSON text or, without that, a JSON file inside `exports/`."""
    if text is not None:
        data = well_formed(text).encode()
        if len(data) > MAX_INLINE_BYTES:
            raise ArgumentError(f"`json` is over {MAX_INLINE_BYTES >> 20} MiB; save it as a file, and pass `file`")
        items = parser.items_in(io.BytesIO(data))
    elif file is not None:
        items = _items_at(store, export_folder.path_to_read(store, file), databases=False)
    else:
        raise ArgumentError("give `file`, a name inside exports/, or `json`")
    return _import(store, items, apply=apply, trusted=trusted, user_id=user_id)


def import_file(store: Store, path: str, *, apply: bool, trusted: bool, user_id: str | None) -> ImportReport:
    """Import a JSON file or a database of the Node version, from anywhere."""
    items = _items_at(store, os.path.expanduser(path), databases=True)
    return _import(store, items, apply=apply, trusted=trusted, user_id=user_id)


@contextmanager
def staged(store: Store, items: Iterable[Item], *, trusted: bool, user_id: str | None) -> Iterator[StagingArea]:
    """Read all of `items`, without touching the store."""
    with closing(StagingArea(store, trusted=trusted, user_id=user_id)) as staging:
        staging.load(items)
        node_fixups.apply_fixups(staging)
        yield staging


def write(store: Store, staging: StagingArea, *, unless: Callable[[], object] = bool) -> None:
    """Write batch by batch, and stop as soon as `unless`, which is asked under the write lock, says so."""
    with Stage("Importing", staging.size()) as stage:
        for number, step in enumerate(_steps(store, staging, stage)):
            if number:
                store.yield_write_lock()
            with store.writing(), staging.scratch.writing():
                if unless():
                    return
                step()


def _import(store: Store, items: Iterable[Item], *, apply: bool, trusted: bool, user_id: str | None) -> ImportReport:
    with staged(store, items, trusted=trusted, user_id=user_id) as staging:
        if apply:
            write(store, staging)
        else:
            with _copy_of(store) as copy:
                write(copy, staging)
        return staging.counts.report(applied=apply, trusted=trusted)


def _steps(store: Store, staging: StagingArea, stage: Stage) -> Iterator[Callable[[], None]]:
    with store.reading():
        staging.last_id_before = store.value("SELECT coalesce(max(id), 0) FROM memories")
    for texts in node_fixups.forgotten_texts(staging) if staging.trusted else ():
        yield partial(_keep_forgotten, store, texts)
    for batch in node_fixups.incoming_memories(staging):
        while left := len(batch):
            yield partial(arrivals.merge, store, staging, batch)
            stage.done += left - len(batch)
    yield from related_rows.steps(store, staging, stage)


def _keep_forgotten(store: Store, texts: list[str]) -> None:
    for text in texts:
        # A suppression's time must not move, or it would forbid what has been said again since.
        if not suppressions.is_suppressed(store, text, ""):
            suppressions.add(store, text)


@contextmanager
def _copy_of(store: Store) -> Iterator[Store]:
    """A dry run is the real run on a copy, so it reports the same and never takes the write lock."""
    with closing(temporary_store(store)) as copy:
        with store.reading(), copy.translating_errors(), copy.db.backup("main", store.db, "main") as backup:
            backup.step()
        copy.configure()
        yield copy


def _items_at(store: Store, path: str, *, databases: bool) -> Iterator[Item]:
    # Closing a file drops every lock that this process holds on it, SQLite's included.
    for own in (store.path, f"{store.path}-shm"):
        with suppress(OSError):
            if os.path.samefile(path, own):
                raise InvalidInputError("`file` is the store itself; give an export")
    try:
        with open(path, "rb") as file:
            if not (databases and file.peek().startswith(node_db.SQLITE_MARK)):
                if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                    raise parser.too_large()
                yield from parser.items_in(file)
                return
    except FileNotFoundError:
        raise NotFoundError(f"file not found: {path}; check `file`") from None
    except OSError as error:
        raise InvalidInputError(f"cannot read {path} ({error.strerror}); give a readable file as `file`") from error
    yield from node_db.items_in(path)
