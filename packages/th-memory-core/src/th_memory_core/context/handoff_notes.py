"""Choosing the hand-off for a checkout, the task in it, and noticing when the user asks for one."""

from __future__ import annotations

from th_memory_core.history import interactions
from th_memory_core.repository import checkouts
from th_memory_core.text.cleaning import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.history.exchanges import Exchange
    from th_memory_core.history.handoffs import Handoff
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

_TASK_CHARACTERS = 300
_QUESTION_READ = 200

_ASKING = (
    *("we left off", "i left off", "you left off", "we leave off", "i leave off", "you leave off"),
    *("what were we working on", "what was i working on", "what were you working on"),
    *("ถึงไหนแล้ว", "ถึงไหนกัน", "ถึงไหนละ", "ค้างไว้ตรงไหน", "ค้างอยู่ตรงไหน", "ค้างอะไร", "ทำอะไรค้าง"),
    *("ต่อจากที่ค้าง", "ต่อจากเมื่อวาน", "ต่อจากครั้งก่อน", "ต่อจากคราวที่แล้ว"),
    *("做到哪", "行到哪", "说到哪", "說到哪", "到哪一步", "接着上次", "接著上次", "继续上次", "繼續上次"),
)
# These also begin other questions, such as "where were we storing the keys?", so the next word decides.
_ASKING_UNLESS_CONTINUED = ("where were we", "where was i", "where did we stop", "what were we doing")
_STILL_ASKING = ("at", "again", "before", "earlier", "last", "on", "up", "with", "yesterday")
# A prompt of these words alone agrees, thanks or urges, and the task is still the one before it.
_FILLER = frozenset(
    """a again ahead all alright and bye can carry continue cool do done fine for go going good great here is it job
    keep later let's lgtm looks lot next nice no now ok okay on perfect please proceed s see sounds stop sure thank
    thanks that that's the to today tomorrow try we work yeah yep yes you""".split()
)
_UNSPACED_FILLER = (
    *("ขอบคุณ", "โอเค", "ทำต่อ", "ต่อ", "ได้", "เลย", "ครับ", "ค่ะ", "นะ", "มาก", "วันนี้", "พรุ่งนี้", "พอแค่นี้", "ก่อน"),
    *("继续", "繼續", "谢谢", "謝謝", "好的", "可以", "今天", "先到这", "吧"),
)
_MIN_TASK_BYTES = 7
_PUNCTUATION = dict.fromkeys(map(ord, ".,!?;:，。！？"), " . ")


def latest(store: Store, read_filter: ReadFilter, tree: str | None, session_id: str | None = None) -> Handoff | None:
    """`tree` is the top of the reader's working tree, if they are in one."""
    from th_memory_core.history import handoffs  # Every prompt is read by `asks_for_it`.

    branch = interactions.label(tree and checkouts.branch(tree))
    place = handoffs.Place(session_id=session_id, checkout=interactions.label(tree), branch=branch)
    return handoffs.latest(store, read_filter, place, _task)


def asks_for_it(prompt: str) -> bool:
    text = " ".join(prompt[:_QUESTION_READ].lower().translate(_PUNCTUATION).split()) + " ."
    following = (text.partition(f"{phrase} ")[2].partition(" ")[0] for phrase in _ASKING_UNLESS_CONTINUED)
    return any(phrase in text for phrase in _ASKING) or any(word in (".", *_STILL_ASKING) for word in following)


def _task(turn: Exchange) -> str | None:
    if turn.author == "program" or asks_for_it(turn.prompt):
        return None
    from th_memory_core.distill.extraction import own_prose

    prose = own_prose(turn.prompt)
    telling = "".join(word for word in prose.lower().translate(_PUNCTUATION).split() if word not in (".", *_FILLER))
    for filler in _UNSPACED_FILLER:
        telling = telling.replace(filler, "")
    return one_line(prose, _TASK_CHARACTERS) if len(telling.encode()) >= _MIN_TASK_BYTES else None
