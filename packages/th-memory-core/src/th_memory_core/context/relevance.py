"""Which memories a prompt is about. Nobody asked, so a memory must match clearly, on words that tell something."""

from __future__ import annotations

import math

from th_memory_core.retrieval import search
from th_memory_core.text.terms import Tokens, stem, toneless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.retrieval.query_parser import QueryClause
    from th_memory_core.retrieval.search import Candidate, Ranking
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

# The words in which anyone asks an agent for anything. They stand in for a user's habits until the log shows those.
_ENGLISH = """
above answer app ask below between bug code continue correct current diff difference done edit example explain feature
file fine finish fix folder function help idea implement issue item keep line list look message move name number open
page please problem project question read remove result sentence short small step task team text thank understand
update user value word work wrong
"""
_STEMS = frozenset(map(stem, _ENGLISH.split()))
_THAI = toneless(
    "ไฟล์ โค้ด บรรทัด ฟังก์ชัน ตัวแปร ตัวอย่าง เปลี่ยน แก้ไข เพิ่ม สร้าง เขียน อธิบาย ปัญหา ข้อความ ตอนนี้ เมื่อกี้ แบบเดิม กลับไป เหมือน"
)
_CHINESE_WORDS = """
代码 文件 问题 修改 需要 使用 可以 功能 实现 项目 页面 用户 内容 添加 增加 显示 现在 之前 之后 以后
时候 直接 检查 分析 所有 应该 已经 如果 然后 什么 怎么 进行 当前 相关 自己 继续 方案 处理
"""
_CHINESE = frozenset(_CHINESE_WORDS.split())
# A pair with one of these is grammar, or straddles two words.
_CHINESE_PARTICLES = frozenset("的了是在和与或我你他它们这那个一不要把被就都也还很吗呢吧啊请帮给让没有")


_PER_PROMPT = 3
_CONSIDERED = 8
_PROMPT_READ = 1000

# A memory must match this share of the prompt, and more than one rare word's worth. Chance matches of several common
# words multiply as a store grows, so past a few hundred memories the bar rises. Tuned on the injection benchmark.
_MIN_SHARE = 0.1
_MIN_RARE_WORDS = 1.1
_RISE_FROM_MEMORIES = 200
_RISE_PER_E_FOLD = 0.06
_SHARE_OF_BEST = 0.5
# A change of mind may share a single word with the rule that it ends, or only name a rival of its tool.
_MIN_RARE_WORDS_FOR_CHECK = 0.95

# What a match counts for here, beside its weight in search. A Han word is mostly a pair, so two rare pairs pass.
_WORTH = {"character": 0.0, "pair": 2.0}
_WORTH_FOR_CHECK = {"character": 0.0, "pair": 2.5, "sibling": 2.5}
_NAME_WORTH = 1.4
_CUE_WORTH = 1.3
_REQUEST_WORD_WORTH = 0.5
_MAX_RARE_WORDS_FROM_REQUEST_WORDS = 0.5

# A word in more than this share of the user's prompts is how they talk, and not what this prompt is about.
_HABIT_SHARE = 0.05
_MIN_HABIT_PROMPTS = 5
_HABIT_PROMPTS = 200
_HABIT_INTERACTIONS = 3000


def is_request_word(word: str) -> bool:
    """`word` may also be a stem, a few Thai letters without tone marks, or a pair of Han characters."""
    if word.isascii():
        return word in _STEMS or stem(word) in _STEMS
    return word in _THAI or word in _CHINESE or not _CHINESE_PARTICLES.isdisjoint(word)


class Subject:
    """What a prompt's prose is about. The set of memories `uncounted` makes none of its words common."""

    def __init__(self, store: Store, read_filter: ReadFilter, prose: str, *, uncounted: int) -> None:
        self._store, self._read_filter, self._text = store, read_filter, _telling_part(prose)
        self._lookup = search.look_up(store, self._text, typos=False, fuzzy=False, uncounted=uncounted)

    def relevant(self, among: int) -> list[int]:
        """The best three, shown before or not: a weaker match is no better for the stronger ones being known."""
        ranking = search.rank_lookup(self._store, self._lookup, self._read_filter, _PER_PROMPT, among=among)
        bar = _bar(ranking, _MIN_RARE_WORDS, _MIN_SHARE)
        return _passing(self._store, self._text, ranking, bar, _WORTH)

    def concerned(self, among: int, *, is_change: bool) -> list[int]:
        """Return the memories that a statement may repeat, change or ask to forget. "Use bun" concerns "use yarn"."""
        ranking = search.rank_lookup(
            self._store, self._lookup, self._read_filter, _PER_PROMPT, among=among, siblings=True
        )
        bar = _bar(ranking, _MIN_RARE_WORDS_FOR_CHECK, 0 if is_change else _MIN_SHARE)
        return _passing(self._store, self._text, ranking, bar, _WORTH_FOR_CHECK)


def _bar(ranking: Ranking, rare_words: float, share: float) -> float:
    rise = _RISE_PER_E_FOLD * math.log(max(ranking.memories / _RISE_FROM_MEMORIES, 1))
    return max(share * ranking.query.weight, (rare_words + rise) * ranking.query.rare_word)


def _telling_part(prose: str) -> str:
    """Drop addresses, and the folders of a path, which every prompt in the project repeats."""
    words = (word for word in prose[:_PROMPT_READ].split() if not (word.isascii() and "://" in word))
    return " ".join(word.rpartition("/")[2] if word.isascii() and word.count("/") > 1 else word for word in words)


def _passing(store: Store, text: str, ranking: Ranking, bar: float, worth: dict[str, float]) -> list[int]:
    candidates = ranking.candidates[:_CONSIDERED]
    names = _names(text, ranking) if candidates else set()
    request_words = set(filter(is_request_word, _typed_in(candidates)))

    def evidence(candidate: Candidate, novelty: dict[str, float]) -> float:
        telling = everyday = 0.0
        for clause in candidate.match.clauses:
            weight = clause.weight * worth.get(clause.kind, 1) * (_CUE_WORTH if clause.in_cues else 1)
            weight *= novelty.get(_typed(clause), 1)
            if _typed(clause) in request_words:
                everyday += _REQUEST_WORD_WORTH * weight
            else:
                telling += _NAME_WORTH * weight if clause.label in names else weight
        return telling + min(everyday, _MAX_RARE_WORDS_FROM_REQUEST_WORDS * ranking.query.rare_word)

    candidates = [candidate for candidate in candidates if evidence(candidate, {}) >= bar]
    # Read from the log each time, so that there are no word counts for `forget` to miss.
    prompts = _recent_prompts(store) if candidates else []
    novelty = {typed: _novelty(typed, prompts) for typed in _typed_in(candidates)}
    found = {candidate.id: evidence(candidate, novelty) for candidate in candidates}
    bar = max(bar, _SHARE_OF_BEST * max(found.values(), default=0))
    return [memory_id for memory_id in found if found[memory_id] >= bar][:_PER_PROMPT]


def _names(text: str, ranking: Ranking) -> set[str]:
    """Return the words that name one thing, such as Drizzle or S3. One of them is enough to go by."""
    words = [word for sentence in text.split(". ") for word in sentence.split()[1:]]
    spelled = [word for word in words if not word.islower() and any(map(str.isalpha, word))]
    tools = {clause.typed for clause in ranking.query.clauses if clause.kind == "sibling"}
    return tools.union(word for name in spelled if len((tokens := Tokens(name)).words) == 1 for word in tokens.words)


def _typed(clause: QueryClause) -> str:
    return clause.typed or clause.label


def _typed_in(candidates: list[Candidate]) -> set[str]:
    return {_typed(clause) for candidate in candidates for clause in candidate.match.clauses}


def _novelty(typed: str, prompts: list[str]) -> float:
    """1 for a word that the user seldom types, and less the more of their prompts have it."""
    usual = max(_HABIT_SHARE * len(prompts), _MIN_HABIT_PROMPTS)
    return usual / max(sum([typed in prompt for prompt in prompts]), usual)


def _recent_prompts(store: Store) -> list[str]:
    prompts = store.column(
        """SELECT DISTINCT lower(substr(content, 1, ?)) FROM interactions
        WHERE kind = 'prompt' AND id > (SELECT max(id) FROM interactions) - ? ORDER BY id DESC LIMIT ?""",
        (_PROMPT_READ, _HABIT_INTERACTIONS, _HABIT_PROMPTS),
    )
    return [prompt if prompt.isascii() else toneless(prompt) for prompt in prompts]
