"""What got past an error in an earlier conversation, and the request to make a lesson of an error that keeps coming."""

from __future__ import annotations

from th_memory_core.context import guide
from th_memory_core.context.eligibility import withheld
from th_memory_core.context.lesson_search import lesson_for
from th_memory_core.domain import rendering
from th_memory_core.history import exchanges, fixes, turns
from th_memory_core.patterns import compiled
from th_memory_core.text import causes
from th_memory_core.text.cleaning import CHECK_TAG, SENTENCE_END, cut, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.capture.hook_context import HookContext
    from th_memory_core.capture.recorder import Failure
    from th_memory_core.history.exchanges import Exchange, Fix
    from th_memory_core.history.sessions import SessionState
    from th_memory_core.schema.store import Store

_CHARACTERS = 500
_SHORTEST_EXPLANATION = 50
_SHARED_WORDS = 2
_CONVERSATIONS = 2
_MAX_NOTED = 200
_ASK = (
    f"<{CHECK_TAG}>This error has been fixed in two or more conversations. Once you are past it, and if the fix will "
    "hold next time, call th-memory's `save_lesson`: quote the error's own line in `mistake`, and say what to do in "
    f"`correction`. Otherwise do nothing.</{CHECK_TAG}>"
)


def for_failure(
    hook: HookContext, store: Store, state: SessionState, failure: Failure, *, is_subagent: bool
) -> tuple[str, SessionState]:
    """Return what to say unless a lesson matches, and the session's state once that is said."""
    if not failure.error:
        return "", state
    signature, blocks = causes.signature(failure.error), []
    found = fixes.of_error(store, signature, hook.read_filter(store).projects or [], _CONVERSATIONS)
    earlier = [exchange_id for exchange_id, session_id in found if session_id != hook.session_id][:1]
    if earlier and not failure.is_fixed and signature not in state.fixes_shown:
        blocks.append(_wrapped(exchanges.by_id(store, earlier)[earlier[0]], signature))
        state = state.replace(fixes_shown=(*state.fixes_shown, signature)[-_MAX_NOTED:])
    is_due = len(found) == _CONVERSATIONS and signature not in state.lessons_asked
    if is_due and not is_subagent and _may_ask(hook, store, failure):
        blocks.append(_ASK)
        state = state.replace(lessons_asked=(*state.lessons_asked, signature)[-_MAX_NOTED:])
    return "\n".join(blocks), state


def _may_ask(hook: HookContext, store: Store, failure: Failure) -> bool:
    turn = turns.latest(store, hook.session_id)
    if hook.is_private or not guide.may_ask(hook, turns.prompt_of(store, turn) if turn else None):
        return False
    read_filter = hook.read_filter(store)
    among = ~withheld(store)
    return not lesson_for(store, read_filter, failure.command, failure.output, among=among)


def _wrapped(exchange: Exchange, signature: int) -> str:
    fix = next(fix for fix in exchange.fixes if fix.signature == signature)
    heading = (
        f"[{exchange.id}] {rendering.local_day(fix.at)} This error came before (search_history `around` opens it)."
    )
    room = _CHARACTERS - len(rendering.wrap([heading, "  worked: "], rendering.PAST_PREAMBLE))
    worked = _within([one_line(step) for step in fix.worked.splitlines()], room)
    room -= len(worked) + len("\n  agent: ")
    explanation = _explanation(exchange.answer or "", fix) if room >= _SHORTEST_EXPLANATION else ""
    lines = [heading, f"  worked: {worked}", *([f"  agent: {cut(explanation, room)}"] if explanation else [])]
    return rendering.wrap(lines, rendering.PAST_PREAMBLE)


def _within(steps: list[str], room: int) -> str:
    """Show every step, by cutting the longest first."""
    longest = room
    while len(shown := " → ".join(cut(step, longest) for step in steps)) > room and longest > 1:
        longest -= 1
    return cut(shown, room)


def _explanation(answer: str, fix: Fix) -> str:
    """Return the sentence that has most of the error's words, and of those that the fix added to the command."""
    wanted = (causes.words_of(fix.error) | causes.words_of(fix.worked)) - causes.words_of(fix.failed)
    wanted = {word for word in wanted if len(word) > 3}
    sentences = compiled(rf"\n|{SENTENCE_END}").split(answer)
    shared = [sum(word in lower for word in wanted) for lower in map(str.lower, sentences)]
    return one_line(sentences[shared.index(max(shared))]) if max(shared) >= _SHARED_WORDS else ""
