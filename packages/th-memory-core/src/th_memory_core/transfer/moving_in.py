"""Filling a store, once, from the Node version's database that MEMORY_DB_PATH names."""

from th_memory_core.errors import InvalidInputError
from th_memory_core.schema.store import Store
from th_memory_core.transfer import importing, predecessor

_MOVED_IN = "moved_in"


def fill_once(store: Store) -> list[str]:
    """Return what to tell the user.

    The mark is set last, so the next process finishes what a killed one began. Racing processes share the work, as
    each skips what the other wrote, and all stop once one has finished: from then on the user may forget things.
    """
    with store.reading():
        if store.predecessor is None or store.option(_MOVED_IN):
            return []
    try:
        with importing.staged(store, predecessor.items_in(store.predecessor), trusted=True, user_id=None) as stage:
            importing.write(store, stage, unless=lambda: store.option(_MOVED_IN))
    except InvalidInputError as error:
        return [f"nothing was copied from the Node version yet: {error}"]
    with store.writing():
        if store.option(_MOVED_IN):
            return []
        store.set_option(_MOVED_IN, store.now())
        held = store.value("SELECT count(*) FROM memories")
    report = stage.ledger.report(applied=True, trusted=True)
    return [
        f"{store.predecessor} is a database of the Node version, so its contents were copied to {store.path}, "
        f"which is the store from now on (memories: {held}; left out: {report.forgotten} forgotten, "
        f"{report.invalid} invalid)",
        f"{store.predecessor} was not changed and is an unmasked copy, secrets and forgotten text included; "
        "delete it once you have checked the result",
        *stage.advice(),
    ]
