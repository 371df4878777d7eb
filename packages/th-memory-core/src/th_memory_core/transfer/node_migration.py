"""Filling a store, once, from the Node version's database that MEMORY_DB_PATH names."""

from th_memory_core.errors import InvalidInputError
from th_memory_core.schema.store import Store
from th_memory_core.transfer import importer, node_db

_MOVED_IN = "moved_in"


def migrate_once(store: Store) -> list[str]:
    """Return what to tell the user.

    The mark is set last, so the next process finishes what a killed one began. Racing processes share the work, as
    each skips what the other wrote, and all stop once one has finished: from then on the user may forget things.
    """
    with store.reading():
        if store.node_db_path is None or store.option(_MOVED_IN):
            return []
    try:
        with importer.staged(store, node_db.items_in(store.node_db_path), trusted=True, user_id=None) as staging:
            importer.write(store, staging, unless=lambda: store.option(_MOVED_IN))
    except InvalidInputError as error:
        return [f"nothing was copied from the Node version yet: {error}"]
    with store.writing():
        if store.option(_MOVED_IN):
            return []
        store.set_option(_MOVED_IN, store.now())
        held = store.value("SELECT count(*) FROM memories")
    report = staging.counts.report(applied=True, trusted=True)
    return [
        f"{store.node_db_path} is a database of the Node version, so its contents were copied to {store.path}, "
        f"which is the store from now on (memories: {held}; left out: {report.forgotten} forgotten, "
        f"{report.invalid} invalid)",
        f"{store.node_db_path} was not changed and is an unmasked copy, secrets and forgotten text included; "
        "delete it once you have checked the result",
        *staging.advice(),
    ]
