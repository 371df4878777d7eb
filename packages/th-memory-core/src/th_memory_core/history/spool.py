"""Where a hook leaves its event when the store is busy or awaits an upgrade. The next writer takes it in.

Each event is a file of its own, renamed into place, so writers need no lock and a killed one leaves no half event.
"""

from __future__ import annotations

import os
import time
from contextlib import contextmanager, suppress

from th_memory_core import times
from th_memory_core.errors import StoreError
from th_memory_core.history import exchanges, exclusions, interactions, sessions
from th_memory_core.history.interactions import Interaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from th_memory_core.schema.store import Store

# Tool events stop first, to leave room for prompts.
_MAX_WAITING = {"prompt": 5000, "answer": 4000, "error": 1000, "tool_call": 500}
_ABANDONED_S = 60
_TAKEN = "spool_taken"


def leave(store_path: str, interaction: Interaction, *, unanswered: bool) -> None:
    """Keep a `sanitized` interaction for later. It is `unanswered` if the hook could not even read the store."""
    _leave(store_path, {**vars(interaction), "unanswered": unanswered}, _MAX_WAITING[interaction.kind])


def leave_private_turn(store_path: str, session_id: str, private_words: list[int]) -> None:
    """Keep for later that the session's last prompt had `<private>` text, which its answer may repeat."""
    _leave(store_path, {"private_turn": session_id, "words": private_words}, _MAX_WAITING["prompt"])


def _leave(store_path: str, fields: dict[str, object], limit: int) -> None:
    import json

    from th_memory_core.system import whole_files

    folder = _folder(store_path)
    os.makedirs(os.path.dirname(folder), mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    if len(waiting(store_path)) >= limit:
        raise StoreError(f"{folder} is full because the store stays unavailable; run `th-memory doctor`")
    path = os.path.join(folder, f"{time.time_ns()}-{os.getpid()}")
    with whole_files.writing(f"{path}.json", draft=f"{path}.part", durable=False) as file:
        file.write(json.dumps(fields, ensure_ascii=False).encode())


def waiting(store_path: str) -> list[str]:
    folder = _folder(store_path)
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except OSError:
        return []


@contextmanager
def writing(store: Store, limit: int | None = None) -> Iterator[None]:
    """A write transaction that first takes in up to `limit` waiting events."""
    with store.writing():
        paths = waiting(store.node_db_path or store.path)
        taken = _take_all(store, paths, limit) if paths else []
        yield
    for path in taken:
        with suppress(OSError):
            os.unlink(path)


def _take_all(store: Store, paths: list[str], limit: int | None) -> list[str]:
    """Files go only after the commit, so the store notes their names for a writer that comes in between.

    It would otherwise store those events twice, or bring back one that was just forgotten.
    """
    known = set((store.option(_TAKEN) or "").split())
    taken = [path for path in paths if os.path.basename(path) in known]
    fresh = [path for path in paths if os.path.basename(path) not in known]
    taken += [path for path in fresh[:limit] if _take(store, path)]
    store.set_option(_TAKEN, " ".join(map(os.path.basename, taken)) or None)
    return taken


def _take(store: Store, path: str) -> bool:
    """Return whether the file is finished with."""
    import json

    try:
        if not path.endswith(".json"):
            return time.time() - os.stat(path).st_mtime > _ABANDONED_S
        with open(path, encoding="utf-8") as file:
            fields = json.load(file)
        if "private_turn" in fields:
            sessions.begin_turn(store, str(fields["private_turn"]), list(fields.get("words", ())))
            return True
        unanswered = fields.pop("unanswered", False)
        draft = Interaction(**fields)
        interaction = interactions.sanitized(draft.replace(at=times.parse(draft.at)))
    except OSError:
        return False
    except (ValueError, TypeError, AttributeError, KeyError):
        return True
    if interaction and not exclusions.covers_project(store, interaction.project_id):
        _store(store, interaction, unanswered=unanswered)
    return True


def _store(store: Store, interaction: Interaction, *, unanswered: bool) -> None:
    new_id, session_id = exchanges.log(store, interaction), interaction.session_id or ""
    if new_id and interaction.kind == "prompt":
        sessions.begin_turn(store, session_id)
        if unanswered:
            # The session's next event then brings the briefing, and what bears on this prompt.
            state = sessions.load(store, session_id)
            sessions.save(store, session_id, state.replace(deferred=True, unanswered_id=new_id))


def _folder(store_path: str) -> str:
    folder, name = os.path.split(store_path)
    return os.path.join(folder, "spool", name)
