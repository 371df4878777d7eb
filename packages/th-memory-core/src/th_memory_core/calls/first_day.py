"""What `setup` needs to offer `backfill`, and to show what came of it."""

from th_memory_core import settings
from th_memory_core.calls.store_handle import StoreHandle
from th_memory_core.distill.extraction import own_prose
from th_memory_core.recall import past_conversations
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted
from th_memory_core.text.terms import Tokens, length_of
from th_memory_core.text.wording import is_question

_ANSWERED = "backfill_answered"
_PROMPTS_READ = 500
_SEARCHES_TRIED = 5
# An example fits on a line, says what it is about, and has an answer with something in it.
_MAX_CHARACTERS = 70
_MIN_WORDS = 4
_MIN_ANSWER_CHARACTERS = 40
# A shell may act on these even inside double quotes, and a bracket is a mask or a placeholder.
_AWKWARD = frozenset('"$`\\!%[<')


class BackfillOffer(Struct):
    hosts: tuple[str, ...]
    """Those for which the user has neither taken nor refused it. With capture off, there are none."""
    days: float
    with_answers: bool

    def __str__(self) -> str:
        kept = (
            "Your prompts, the agents' answers and the names of edited files" if self.with_answers else "Your prompts"
        )
        return (
            f"{kept} are kept on this machine, with secrets masked, until they are {counted(round(self.days), 'day')} "
            "old (MEMORY_HISTORY_DAYS). Notes that the hosts keep become memories."
        )


def offer(handle: StoreHandle, hosts: list[str], *, answered: bool) -> BackfillOffer:
    with handle.writing() if answered else handle.reading() as store:
        done = set((store.option(_ANSWERED) or "").split())
        if answered:
            store.set_option(_ANSWERED, " ".join(sorted(done := done.union(hosts))))
    return BackfillOffer(
        hosts=tuple(host for host in hosts if host not in done and settings.capture_is_on()),
        days=settings.history_days(),
        with_answers=settings.handoff_is_on(),
    )


def example_search(handle: StoreHandle) -> str | None:
    read_filter = handle.read_filter(everywhere=True)
    past_conversations.index(handle.store)
    with handle.reading() as store:
        prompts = store.column(
            "SELECT prompt FROM exchanges WHERE author != 'program' AND length(answer) >= ? ORDER BY id DESC LIMIT ?",
            (_MIN_ANSWER_CHARACTERS, _PROMPTS_READ),
        )
        lines = [one_line(own_prose(prompt).partition("\n")[0]) for prompt in prompts]
        fitting = [line for line in lines if _AWKWARD.isdisjoint(_cut(line)) and line[:1].isalpha()]
        for query in map(_cut, sorted(fitting, key=_flaws)[:_SEARCHES_TRIED]):
            if any(hit.answer for hit in past_conversations.search(store, query, read_filter, 1, None).hits):
                return query
    return None


def _flaws(line: str) -> tuple[bool, ...]:
    """The worst first. A question shows best what the search is for."""
    return length_of(Tokens(line)) < _MIN_WORDS, len(line) > _MAX_CHARACTERS, not is_question(line)


def _cut(line: str) -> str:
    if len(line) <= _MAX_CHARACTERS:
        return line
    return line[:_MAX_CHARACTERS].rpartition(" ")[0] or line[:_MAX_CHARACTERS]
