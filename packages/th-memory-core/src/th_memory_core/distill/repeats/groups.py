"""Groups of like clauses from different conversations: what each is worth, and how it is worded."""

from __future__ import annotations

from th_memory_core.distill.extraction.matcher import Rules
from th_memory_core.distill.repeats import clauses
from th_memory_core.distill.repeats.window import Clause, Match, Window
from th_memory_core.struct import Struct
from th_memory_core.text.stopwords import ENGLISH_STOPWORDS, EVERYDAY_WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from th_memory_core.schema.store import Store

CONVERSATIONS = 3
_SAME_WORDS = 0.75
# Neither was tuned. The slack keeps the shortest wording from always seeming the most typical.
_WORDINGS, _LENGTH_SLACK = 5, 20
# Caps from 1 to 2 did equally well.
_MAX_RARITY = 1.5

_QUESTIONS = ("why ", "how ", "what", "which ", "where ", "who ", "is ", "are ", "does ", "did ")
_UNSPACED_QUESTIONS = ("为什么", "怎么", "ทำไม", "ยังไง")
_TROUBLE = ("error", "exception", "fail", "有问题")
_APPROVAL = frozenset(("good", "great", "nice", "perfect", "fine", "cool", "awesome", "thanks", "ahead", "continue"))
_CHATTER = ("continue", "proceed", "go ahead", "keep going", "thank", "ขอบคุณ", "โอเค", "ทำต่อ", "谢谢", "继续")
# So many points off keep a question or chatter below the lowest bar.
_OUT_OF_REACH = 3


class Group(Struct):
    members: list[Clause]
    """One from each conversation: the clause that it was gathered around, and then the likest first."""
    alike: list[Clause]
    """All that are like the first."""
    core: str
    """The letters that the first three share."""
    typical: Clause
    merit: float


def around(latest: Window, clause: Clause) -> Group | None:
    """Return its group, if it has come up in enough conversations."""
    matches = latest.like(clause.signature)
    return gather(latest, clause, matches, matches)


def wording(store: Store, group: Group, clause: Clause) -> str:
    """Return one of its clauses with the rest of what it says."""
    others = [member for member in group.members if member.session_id != clause.session_id][: CONVERSATIONS - 1]
    prompt, *other_prompts = store.column(
        "SELECT prompt FROM json_each(?) CROSS JOIN exchanges e ON e.id = value",
        ([member.exchange_id for member in (clause, *others)],),
    )
    return clauses.in_full(clause.text, prompt, other_prompts)


def gather(latest: Window, clause: Clause, matches: list[Match], counted: list[Match]) -> Group | None:
    """Like `around`, where only some of the clause's matches are `counted`."""
    if len(counted) < CONVERSATIONS:
        return None
    bans = clauses.is_ban(clause.text)
    counted = [match for match in counted if clauses.is_ban(match.clause.text) == bans]
    newest = next((match.clause for match in matches if match.likeness >= _SAME_WORDS), clause)
    if newest.at > clause.at and clauses.is_ban(newest.text) != bans:  # The user has changed their mind since.
        return None
    members = _one_from_each([clause, *(match.clause for match in sorted(counted, key=lambda one: -one.likeness))])
    if len(members) < CONVERSATIONS:
        return None
    first, alike = members[:CONVERSATIONS], [match.clause for match in matches]
    core = "".join(letter for letter in clause.signature if all(letter in member.signature for member in first))
    rarity = sum(clauses.weight_of(letter) * latest.rarity(letter, len(alike)) for letter in core)
    typical = _typical(members[:_WORDINGS])
    tones = {text: _tone(text) for text in {member.text for member in (*first, typical)}}
    tone = (sum(tones[member.text] for member in first) / len(first) + tones[typical.text]) / 2
    return Group(members=members, alike=alike, core=core, typical=typical, merit=min(rarity, _MAX_RARITY) + tone)


def _one_from_each(likest_first: Iterable[Clause]) -> list[Clause]:
    """The transcript of a resumed conversation repeats its prompts, with their times, under another id."""
    found: dict[str | None, Clause] = {}
    seen = set()
    for clause in likest_first:
        if (clause.at, clause.text) not in seen:
            seen.add((clause.at, clause.text))
            found.setdefault(clause.session_id, clause)
    return list(found.values())


def _typical(members: list[Clause]) -> Clause:
    """The first is often tangled with its task. But another stands for it only if it cannot mean something else."""

    def typicality(one: Clause) -> float:
        shared = sum(len(set(one.signature).intersection(other.signature)) for other in members if other is not one)
        return shared / (len(one.text) + _LENGTH_SLACK)

    best_first = sorted(members, key=typicality, reverse=True)
    return next(one for one in best_first if one is members[0] or not clauses.may_differ(one.text, members[0].text))


def _tone(text: str) -> int:
    """Give points for reading like an instruction, and take them for a report, a label, a question or chatter.

    This tells habits from noise far better than likeness does. The points are all 1, and were not fitted.
    """
    text = text.lower()
    rules, words = Rules(text), text.split()
    is_short_order = words[0] in clauses.SHORT_ORDERS and len(words) == 2
    orders = (words[0] not in ENGLISH_STOPWORDS and "'" not in words[0]) or text.startswith(clauses.BANS)
    reports = rules.may_have("remark") or any(word in text for word in _TROUBLE)
    narrates = not ({"i", "i'm", "my"}.isdisjoint(words) or words[0] == "my" or rules.may_have("personal"))
    is_label = len(words) < 3 and text.isascii() and not (is_short_order or clauses.address_in(text))
    approves = not _APPROVAL.isdisjoint(words)
    is_vague = all(
        word in EVERYDAY_WORDS or word in _APPROVAL or word.partition("'")[0] in ENGLISH_STOPWORDS for word in words
    )
    points = orders + rules.may_have("practice") - (reports or narrates) - is_label - (approves or is_vague)
    asks = text.startswith(_QUESTIONS) or any(word in text for word in _UNSPACED_QUESTIONS)
    chats = text.startswith(_CHATTER) or (is_vague and (approves or reports))
    return points - _OUT_OF_REACH * (asks or chats)
