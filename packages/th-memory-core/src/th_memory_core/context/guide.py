"""The guide: the standing instruction with which every conversation starts. It is what makes the agent learn."""

from __future__ import annotations

from th_memory_core import settings
from th_memory_core.history import exclusions
from th_memory_core.text.cleaning import GUIDE_TAG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.capture.hook_context import HookContext
    from th_memory_core.history.interactions import Interaction
    from th_memory_core.history.sessions import SessionState
    from th_memory_core.schema.store import Store

# In backticks, the tag hides nothing should a host echo this into a prompt.
_SAVE = (
    "Keep this memory true. When the user states or implies something they would hate to repeat in a later "
    "conversation (a preference, a correction of your habits, a lasting fact about them, the project or its set-up, a "
    "decision and its reason), even in passing, or says something that makes a memory untrue, call th-memory's "
    "`remember` in that turn: one self-contained sentence in their language, with `cues`, and `replaces` for a memory "
    "that it ends. Not tasks, feature requirements, limits on one task, or pasted text. Never save `<private>` text. "
    "Most messages hold nothing. "
)
_SEARCH = "Past conversations can be searched with th-memory's `search_history`."
ASKING = f"<{GUIDE_TAG}>{_SAVE}{_SEARCH}</{GUIDE_TAG}>"
_SEARCH_ONLY = f"<{GUIDE_TAG}>{_SEARCH}</{GUIDE_TAG}>"


def for_event(hook: HookContext, state: SessionState, prompt: Interaction | None) -> str:
    """A headless run is asked to save only once a prompt shows that a person is behind it."""
    # After a compaction within a turn, the prompt that began the turn says whether a person is there.
    if not (prompt or state.guided) and (store := hook.store):
        from th_memory_core.history import turns

        with store.reading():
            turn = turns.latest(store, hook.session_id)
            prompt = turns.prompt_of(store, turn) if turn and turn.is_open else None
        if prompt and prompt.author != "user":  # Not every event can tell that the run is headless.
            hook = hook.replace(headless=True)
    if may_ask(hook, prompt) and not state.guided:
        return ASKING
    return "" if state.briefed else _SEARCH_ONLY


def for_project(store: Store, project_id: str | None) -> str:
    """Return what a person's conversation in this project starts with."""
    is_on = settings.capture_is_on() and settings.check_is_on()
    return ASKING if is_on and not exclusions.covers_project(store, project_id) else _SEARCH_ONLY


def may_ask(hook: HookContext, prompt: Interaction | None) -> bool:
    """Whether the agent may be asked to save what is said here."""
    author = prompt.author if prompt else "unknown"
    is_script = author == "program" or (hook.headless and author != "user")
    return hook.captures and settings.check_is_on() and not is_script
