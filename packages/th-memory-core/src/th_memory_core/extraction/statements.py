"""Finding the clauses of a prompt that last, and how far each statement reaches.

A cue nominates a clause. The statement then grows over the neighbours that complete it and stops at a task or a
question. Vetoes have the last word, because a junk memory costs more than a missed one.
"""

from __future__ import annotations

from th_memory_core.extraction.clauses import Clause, Languages, clauses_of
from th_memory_core.extraction.grammar import matches
from th_memory_core.extraction.prose import own_lines
from th_memory_core.struct import Struct

# As much as the hook keeps of a prompt.
_MAX_PROMPT_LENGTH = 4000
# In bytes of UTF-8, which evens out the scripts: less than "use uv" says nothing.
_MIN_BYTES = 6
# In letters, about five lines of a terminal: more is pasted text that lacks full stops.
_MAX_LENGTH = 500
# Nobody types a paragraph of this many clauses, and the work on one grows with their square.
_MAX_CLAUSES = 60
# Where a statement shows evidence of several types, the first wins.
_TYPES = ("LESSON", "DECISION", "PREFERENCE", "PROCEDURE", "CONSTRAINT")
_COLONS = (":", "：")
_CHANGE = (" now", "instead", "switched", "no longer", "anymore", "เปลี่ยน", "改用")


class Statement(Struct):
    text: str
    """In the user's own words."""
    type: str
    """PREFERENCE, CONSTRAINT, DECISION, FACT, PROCEDURE or LESSON."""
    personal: bool
    """It follows the user from project to project, rather than concerning this code base."""
    requested: bool
    """The user asked for it to be remembered."""
    firm: bool = True
    """It is self-contained and shows a strong sign of lasting. Otherwise it is tentative."""
    paths: tuple[str, ...] = ()
    """The files that it concerns, as gitignore patterns, if it names any."""
    change: bool = False
    """It plainly announces a change of mind."""
    local: bool = False
    """It says "here" or "in this repo", so a change stays in the project."""


def statements_in(prompt: str) -> list[Statement]:
    """Return what a prompt says that should outlive its conversation, in order and without repeats."""
    prompt = prompt[:_MAX_PROMPT_LENGTH]
    languages = Languages(prompt)
    found: dict[str, Statement] = {}
    heading, in_list = "", False
    line: _Line | None = None
    for text, listed in own_lines(prompt):
        if not text:
            continue
        heading = heading if listed or not in_list else ""
        line = _Line(text, languages, in_task=line is not None and line.has_task_before(len(line.clauses)))
        for statement in line.statements(heading):
            found.setdefault(statement.text.casefold(), statement)
        if line.introduces_material():
            break
        heading, in_list = heading if listed else line.heading(), listed
    return list(found.values())


def own_prose(prompt: str) -> str:
    """Return the user's own words, without what they pasted or quoted and what a program wrote."""
    return "\n".join(text for text, _ in own_lines(prompt[:_MAX_PROMPT_LENGTH]) if text)


def check_reason(prompt: str) -> str | None:
    """Say why the agent should look at a prompt: for a "statement", a "change" of mind, or a request to "forget"."""
    if own_prose(prompt).lower().startswith(("forget ", "ลืม", "忘")):
        return "forget"
    found = statements_in(prompt)
    if any(statement.change for statement in found):
        return "change"
    return "statement" if found else None


class _Line:
    def __init__(self, text: str, languages: Languages, *, in_task: bool) -> None:
        self.text = text
        self.languages = languages
        self.has = languages.has
        self.clauses = clauses_of(text, languages)[:_MAX_CLAUSES]
        self.in_task = in_task
        self.taken: set[int] = set()

    def statements(self, heading: str) -> list[Statement]:
        found = []
        for at, clause in enumerate(self.clauses):
            if at in self.taken or clause.asks:
                continue
            cue = self._cue(at) or (heading if at == 0 else "")
            if not cue:
                continue
            if heading == "request":
                cue = heading
            reach = range(self._first(at, cue), self._last(at, cue) + 1)
            if not self._vetoed(at, reach, cue) and (statement := self._statement(reach, cue)):
                found.append(statement)
                self.taken.update(reach)
        return found

    def heading(self) -> str:
        """Return the cue that a line such as "Remember these:" lends to the list under it."""
        if not self.clauses or not self._is_bare(last := self.clauses[-1]):
            return ""
        return last.lead_in or ("firm" if self.has("henceforth", last.words) else "")

    def introduces_material(self) -> bool:
        return (
            self.text.endswith(_COLONS)
            and not self.heading()
            and any(self.has("pasted", each.words) or self.has("unowned", each.words) for each in self.clauses)
        )

    def has_task_before(self, at: int) -> bool:
        return self.in_task or any(self._is_task(self.clauses[each]) for each in range(at) if each not in self.taken)

    def _cue(self, at: int) -> str:
        clause = self.clauses[at]
        if clause.lead_in == "request":
            return "request"
        if self.has("afterthought", clause.words):
            return "afterthought"
        if self.has("henceforth", clause.words):
            return "firm"
        for kind in ("firm", "weak", "setting"):
            if self.has(kind, clause.words):
                return kind
        return clause.lead_in

    def _is_task(self, clause: Clause) -> bool:
        return (self.has("order", clause.words) or self.has("errand", clause.words)) and not self._is_bare(clause)

    def _is_bare(self, clause: Clause) -> bool:
        """Say whether the clause is a cue and nothing more."""
        words = self.languages.before("closing", clause.words)
        return not self.languages.after("henceforth", words) or not self.languages.after("afterthought", words)

    def _follows(self, at: int) -> bool:
        """Say whether a clause is in the same sentence as the one before it."""
        return 0 < at < len(self.clauses) and self.clauses[at].sentence == self.clauses[at - 1].sentence

    def _first(self, at: int, cue: str) -> int:
        clause, first = self.clauses[at], at
        points_back = self.has("pointer", clause.words) and not clause.lead_in
        trails = self._is_bare(clause) and (cue == "afterthought" or not self._goes_on(at))
        if (trails or points_back) and at > 0 and at - 1 not in self.taken and not self.clauses[at - 1].asks:
            if trails or not self.has("errand", self.clauses[at - 1].words):
                first -= 1
        elif clause.lead_in or self.languages.after("henceforth", clause.words) != clause.words:
            return at - 1 if self._follows(at) and self.has("frame", self.clauses[at - 1].words) else at
        while self._follows(first) and first - 1 not in self.taken and not self.clauses[first].new_topic:
            before = self.clauses[first - 1]
            if not before.words or before.asks or self.has("temporary", before.words):
                break
            if not self.has("frame", before.words) and (self._is_task(before) or self.has("symptom", before.words)):
                break
            first -= 1
        return first

    def _goes_on(self, at: int) -> bool:
        """Say whether a bare cue is about what follows it."""
        if at + 1 == len(self.clauses):
            return self.text.endswith(_COLONS)
        return at == 0 or self._follows(at + 1)

    def _last(self, at: int, cue: str) -> int:
        last = at
        complete = cue == "afterthought" or not self._is_bare(self.clauses[at]) or not self._goes_on(at)
        while cue != "afterthought" and last + 1 < len(self.clauses):
            this, following = self.clauses[last], self.clauses[last + 1]
            if not complete:
                complete = not self._is_bare(following)
            elif not self._continues(this, following) and not (cue == "request" and self._only_tells(last + 1)):
                break
            last += 1
        return last

    def _only_tells(self, at: int) -> bool:
        """Say whether the rest of the line is plain description, which a request to remember then covers too."""
        return all(
            clause.words
            and not (clause.asks or clause.lead_in or clause.new_topic or self._is_task(clause))
            and not any(self.has(kind, clause.words) for kind in ("temporary", "symptom", "particular"))
            for clause in self.clauses[at:]
        )

    def _continues(self, this: Clause, following: Clause) -> bool:
        words = following.words
        if following.asks or following.lead_in == "request":
            return False
        if following.sentence != this.sentence:
            return self.has("sequel", words) and not self.has("errand", words) and not self.has("temporary", words)
        if self.has("frame", this.words) and not following.new_topic:
            return True
        if self.has("temporary", words):
            # "Always use the mock, just for today" takes the rule back; "..., but today use the real one" does not.
            return not self.languages.after("temporary", words)
        return not self.has("errand", words) and not (following.new_topic and self.has("henceforth", words))

    def _vetoed(self, at: int, reach: range, cue: str) -> bool:
        clauses = [self.clauses[each] for each in reach]
        own = self.clauses[at]
        if all(map(self._is_bare, clauses)) or any(clause.asks for clause in clauses):
            return True
        if self._is_unowned(at, cue):
            return True
        if cue in ("request", "afterthought"):
            return self._is_reminder(clauses)
        if any(self.has("temporary", clause.words) for clause in clauses) or self._has_temporary_frame(reach.start):
            return True
        if cue == "firm":
            return not self.has("henceforth", own.words) and self._is_about_now(own, clauses)
        background = cue in ("aside", "setting")
        if background and (any(map(self._is_task, clauses[:2])) or self.has("frame", clauses[-1].words)):
            return True
        subject = clauses if background else self.clauses[reach.start : at + 1]
        return (
            self.has_task_before(at)
            or any(self.has("particular", clause.words) for clause in subject)
            or any(self.has("symptom", clause.words) for clause in clauses)
            or self._has_temporary_reason(reach[-1])
        )

    def _has_temporary_reason(self, last: int) -> bool:
        """Catch "don't use the VPN, it's off today"."""
        if not self._follows(last + 1):
            return False
        following = self.clauses[last + 1]
        return self.has("temporary", following.words) and not following.new_topic and not self._is_task(following)

    def _is_about_now(self, own: Clause, clauses: list[Clause]) -> bool:
        if self.has("frame", own.words):
            return len(clauses) == 1 and self.has("symptom", own.words)
        alone = clauses[0] is own and len(clauses) == 1
        return self.has("symptom", own.words) or (alone and self.has("particular", own.words))

    def _is_reminder(self, clauses: list[Clause]) -> bool:
        """Tell "remember to push when you're done" from "remember to push after every commit"."""
        said = [clause.words for clause in clauses if clause.words]
        if self.has("temporary", said[0]):
            return True
        return said[0].startswith("to ") and any(self.has("particular", words) for words in said)

    def _has_temporary_frame(self, first: int) -> bool:
        if not self._follows(first) or self.clauses[first].new_topic:
            return False
        before = self.clauses[first - 1].words
        return bool(before) and not self.languages.after("temporary", before)

    def _is_unowned(self, at: int, cue: str) -> bool:
        """Say whether the sentence supposes the clause, reports it, or hands it over as material."""
        own = self.clauses[at]
        if cue != "request" and self.has("unowned", own.words):
            return True
        fresh = own.new_topic
        for each in range(at, 0, -1):
            before = self.clauses[each - 1]
            if self.clauses[each].joint.startswith(_COLONS) and self.has("pasted", before.words):
                return each - 1 not in self.taken
            fresh = fresh or not self._follows(each)
            if not fresh and self.has("unowned", before.words):
                return True
        return False

    def _statement(self, reach: range, cue: str) -> Statement | None:
        said = reach[:-1] if cue == "afterthought" else reach
        clauses = [self.clauses[each] for each in said if self.clauses[each].words]
        while clauses and not self.languages.before("closing", clauses[-1].words):
            clauses.pop()
        if not clauses:
            return None
        words = " ".join(clause.words for clause in clauses)
        end = clauses[-1].start + len(self.languages.before("closing", clauses[-1].words))
        text = self.text[clauses[0].start : end]
        if cue == "request" and text.lower().startswith("to "):
            text = text[3:]
        if len(text.encode(errors="replace")) < _MIN_BYTES or len(text) > _MAX_LENGTH:
            return None
        personal = any(self.has("personal", clause.words) for clause in clauses) and not self.has("shared", words)
        return Statement(
            text=text,
            type=self._type(clauses, personal=personal),
            personal=personal,
            requested=cue in ("request", "afterthought"),
            firm=cue in ("request", "afterthought", "firm"),
            change=any(word in words for word in _CHANGE),
            local=any(word in words for word in (" here", "this repo", "this project")),
        )

    def _type(self, clauses: list[Clause], *, personal: bool) -> str:
        for name in _TYPES:
            for grammar in self.languages.grammars:
                if any(any(matches(grammar.types[name], each.words, spaced=grammar.spaced)) for each in clauses):
                    return "PREFERENCE" if personal and name != "LESSON" else name
        if self._is_task(clauses[0]) or any(self.has("henceforth", clause.words) for clause in clauses):
            return "PREFERENCE" if personal else "CONSTRAINT"
        return "FACT"
