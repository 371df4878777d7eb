"""Finding the clauses of a prompt that last, and how far each statement reaches.

A cue nominates a clause. The statement then grows over the neighbours that complete it, and stops at a task, a question
or another rule. Vetoes have the last word, because a junk memory costs more than a missed one.
"""

from __future__ import annotations

from th_memory_core.distill.extraction.matcher import Rules
from th_memory_core.distill.extraction.prose import COLONS, Clause, blank_quotes, clauses_of, own_lines
from th_memory_core.patterns import compiled
from th_memory_core.struct import Struct

# Sizes are in bytes of UTF-8, which evens out the scripts.
# Less than "use uv" says nothing, and more than a short paragraph is no single statement.
_MIN_SIZE, _MAX_SIZE = 6, 700
# A clause this short is a topic or an afterthought, such as "never spaces", and cannot stand alone.
_FRAGMENT = 20
# A request may follow a line of complaint. After more lines that are neither tasks nor rules, it may be part of a page.
_MAX_STRAY_LINES = 1
# Strongest first.
_EXPLICIT = ("request", "henceforth")
_STRONG = (*_EXPLICIT, "standing", "habit")
_CUES = (*_STRONG, "reminder", "hint")
_JOINTS = frozenset(("joint", "aside"))
_TYPES = ("LESSON", "DECISION", "PREFERENCE", "PROCEDURE", "CONSTRAINT")
_PATH = r"(?a)(?<![\w:/.~-])(?:\./)?([a-z_.*][\w.*-]*/[\w.*/-]*|[\w*-]*\.(?!js\b)[a-z]{2,5}\b)"
_BETWEEN_PATHS = ("", "and", "or", "กับ", "และ", "หรือ", "和", "或")


class Finding(Struct):
    text: str
    """In the user's own words."""
    type: str
    """PREFERENCE, CONSTRAINT, DECISION, FACT, PROCEDURE or LESSON."""
    personal: bool
    """It is plainly about the person, or about how the agent should behave everywhere."""
    requested: bool
    """The user plainly asked for it to be remembered, and it says what."""
    switch: bool = False
    """It plainly announces a change of mind. That may be about anything, so it counts only if it names a memory."""
    paths: tuple[str, ...] = ()
    """The files that it is limited to, as gitignore patterns."""
    local: bool = False
    """It says "here" or "in this repo", so a change stays in the project."""


def findings_in(prompt: str) -> list[Finding]:
    """Return what a prompt says that should outlive its conversation, in order and without repeats."""
    lines = own_lines(prompt)
    rules = Rules("\n".join(line for line, _ in lines))
    if not rules.may_have(" ".join((*_CUES, "backward", "heading", "change"))):
        return []
    reader = _Reader(rules)
    found: dict[str, Finding] = {}
    for line, listed in lines:
        for statement in reader.read(line, listed=listed):
            found.setdefault(statement.text.casefold(), statement)
    return list(found.values())


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


class _Reader:
    """Reads the lines of one prompt in order, and keeps what the earlier ones mean for the later."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self.has = rules, rules.has
        self.line = ""
        self.clauses: list[Clause] = []
        self.heading = ""  # The cue that "Remember these:" lends to the list under it.
        self.in_list = False
        self.in_task = False  # What follows a task is most likely a detail of it.
        self.only_rules = True  # After a line of anything else, a line may well be pasted.
        self.stray_lines = 0

    def read(self, line: str, *, listed: bool) -> list[Finding]:
        self.line, self.clauses = line, clauses_of(line, self.rules)
        follows = self.clauses and not self.in_list and not self.has("task", self.clauses[0].words)
        lent = self.heading if listed or follows else ""
        found, taken, at = [], 0, 0
        while at < len(self.clauses):
            clause = self.clauses[at]
            cue = min(self._cue(clause), lent if at == 0 else self._lent(at), key=_rank)
            if not cue or clause.asks:
                self.in_task |= self.has("task interface", clause.words)
                if self._introduces(clause) and self.has("handover preamble unowned", clause.words):
                    self.only_rules, self.stray_lines = False, _MAX_STRAY_LINES + 1
                    break
                at += 1
                continue
            first, last = self._first(at, taken), self._last(at, cue)
            cue = min(cue, *map(self._cue, self.clauses[at : last + 1]), key=_rank)
            if statement := self._statement(first, last, cue, lent=bool(lent)):
                found.append(statement)
            taken = at = last + 1
        if not listed:
            self.heading = self._lent(len(self.clauses)) if self.clauses and not found else ""
            if not self.only_rules and self.heading != "request":
                self.heading = ""
        self.in_list = listed
        if not (found or self.heading):
            self.only_rules = False
            self.stray_lines += not any(clause.asks or self.has("task", clause.words) for clause in self.clauses)
        return found

    def _introduces(self, clause: Clause) -> bool:
        """Say whether a colon follows the clause, with more on the same line."""
        after = self.line[clause.start + len(clause.words) :]
        return after.startswith(COLONS) and after not in COLONS

    def _cue(self, clause: Clause) -> str:
        if self.has("vacuous", clause.words):
            return ""
        found = (cue for cue in _CUES if cue in clause.lead_ins or self.has(cue, clause.words))
        return next(found, "hint" if self.has("change", clause.words) else "")

    def _lent(self, at: int) -> str:
        """Return the cue of the sentence so far, or of the one before if that announces rules, for an order."""
        if at < len(self.clauses) and not self.has("order hint standing", self.clauses[at].words):
            return ""
        for clause in reversed(self.clauses[:at]):
            if self._sentence(at) - clause.sentence > 1 or clause.asks or self.has("task", clause.words):
                break
            cue = self._cue(clause)
            if self.has("heading", clause.words):
                return cue if cue in _EXPLICIT else "habit"
            if cue == "request" and at < len(self.clauses) and not self._cue(self.clauses[at]):
                break  # An order beside a request may be an errand.
            if cue in _EXPLICIT and (clause.sentence == self._sentence(at) or self._is_bare(clause)):
                return cue
            if cue == "standing" and not self.has("ban", clause.words) and clause.sentence == self._sentence(at):
                return cue
        return ""

    def _sentence(self, at: int) -> int:
        return self.clauses[at].sentence if at < len(self.clauses) else self.clauses[-1].sentence + 1

    def _joined(self, at: int) -> bool:
        """Say whether a clause is in the same sentence as the one before it."""
        return at > 0 and self._sentence(at) == self._sentence(at - 1)

    def _is_bare(self, clause: Clause) -> bool:
        """Say whether the clause is a cue, or filler, and nothing more."""
        spans = self.rules.spans("henceforth", clause.words) + self.rules.spans("habit", clause.words)
        return not clause.words or (0, len(clause.words)) in spans

    def _trails(self, at: int) -> bool:
        """Say whether a bare cue is about what stands before it, as in "..., remember that"."""
        if "backward" in self.clauses[at].lead_ins:
            return True
        if at == 0 or not self._is_bare(self.clauses[at]):
            return False
        if not self._joined(at + 1):
            return not self.line.endswith(COLONS)
        return self._joined(at) and self.has("task", self.clauses[at + 1].words)

    def _first(self, at: int, taken: int) -> int:
        """Reach back, but not before `taken`, for what the clause points to, its condition or its topic."""
        clause = self.clauses[at]
        trails = self._trails(at)
        if at > taken and (trails or (self.has("pointer", clause.words) and not clause.lead_ins - {"filler"})):
            at -= 1
        while at > taken and self._joined(at):
            clause, before = self.clauses[at], self.clauses[at - 1]
            opens = clause.lead_ins - {"filler"} or before.asks or not before.words
            # Thai and Chinese put the topic first, with nothing to mark it.
            is_name = _size(before.words) <= _FRAGMENT or (before.words.isascii() and " " not in before.words)
            is_topic = is_name and (self._introduces(before) or not (before.words + clause.words).isascii())
            belongs = is_topic or self.has("change", before.words) or self.has("sequel", clause.words) or trails
            if not self.has("frame", before.words) and (opens or not belongs or self.has("task remark", before.words)):
                break
            at -= 1
        return at

    def _last(self, at: int, cue: str) -> int:
        """Reach forward until the statement is complete, and then over its reasons and exceptions."""
        if "backward" in self.clauses[at].lead_ins:
            return at
        complete = self._trails(at)
        while at + 1 < len(self.clauses):
            this, following = self.clauses[at], self.clauses[at + 1]
            complete |= not (self._is_bare(this) or self._introduces(this) or self.has("frame heading", this.words))
            if not self._joined(at + 1):
                goes_on = complete and self.has("sequel", following.words) and not following.lead_ins
                # "Use Decimal" completes a ban on floats. After any other rule, it is a rule of its own.
                goes_on &= self.has("ban", this.words) or not self.has("order", following.words)
            elif not complete:
                goes_on = True
            else:
                another = self._cue(following) in _STRONG and _size(following.words) > _FRAGMENT
                another &= cue != "hint" and not self.has("change", this.words, following.words)
                goes_on = not another and not (following.lead_ins - {"filler"} and following.words)
                # What follows may take the news back.
                goes_on |= self.has("change", this.words) and self.has("change", following.words)
            if complete and self.has("change", this.words) and not self._only_retracts(this):
                # What comes after the news is mostly an errand or a remark, unless the news is only an end.
                succeeds = self.has("ending", this.words) and not self.has("remark", following.words)
                completes = self.has("order sequel contrast", following.words) and not following.lead_ins
                goes_on &= succeeds or completes or bool(self._cue(following))
            if not goes_on or following.asks or (complete and self._ends_statement(following)):
                break
            at += 1
        return at

    def _only_retracts(self, clause: Clause) -> bool:
        """Say whether the clause is "scratch that" or the like, which means nothing in a later conversation."""
        return (0, len(clause.words)) in self.rules.spans("change", clause.words) and not self._is_bare(clause)

    def _ends_statement(self, clause: Clause) -> bool:
        # "Always use the mock, just for today" takes the rule back; "..., today use the real one" does not.
        is_about_now = self.has("once temporary", clause.words) and _size(clause.words) > _FRAGMENT
        return is_about_now or (self.has("task", clause.words) and not self.has("henceforth", clause.words))

    def _statement(self, first: int, last: int, cue: str, *, lent: bool) -> Finding | None:
        clauses = self.clauses[first : last + 1]
        said = [clause for clause in clauses if clause.words and not self._only_retracts(clause)]
        content = [clause.words for clause in said if not self._is_bare(clause)]
        if not content or any(clause.asks for clause in said):
            return None
        text = self.line[said[0].start : said[-1].start + len(said[-1].words)]
        words = [clause.words for clause in said]
        # Whatever stands earlier in the sentence can suppose the statement, report it or limit it to today.
        opening = max(at for at in range(first + 1) if not self._joined(at) or self.clauses[at].lead_ins & _JOINTS)
        before = [clause.words for clause in self.clauses[opening:first]]
        if not _MIN_SIZE <= _size(text) <= _MAX_SIZE or self._is_vetoed(cue, before, content):
            return None
        if cue == "request" and self._trails(last) and self.has("task remark", *content):
            return None
        # Which earlier sentence "remember that" means is a guess.
        points_back = self._trails(last) and said[0].sentence != self._sentence(last)
        local = self.has("local", *before, *words)
        apart = local or any("aside" in clause.lead_ins for clause in self.clauses[opening : last + 1])
        nearby = [clause.words for clause in self.clauses[: last + 1] if clause.sentence >= said[0].sentence - 1]
        is_change = self.has("change", *nearby)
        # The team's news is no detail of the task that it stands beside.
        is_ours = self.has("DECISION", *words) or (self.has("ending", *words) and self.has("shared", *words))
        is_news = is_change and is_ours and self.stray_lines <= _MAX_STRAY_LINES
        serves_task = self.in_task and not (apart or is_news or cue in _EXPLICIT)
        detail = serves_task or (cue != "request" and self.has("interface", *words))
        is_typed = self.only_rules or apart or self.stray_lines <= _MAX_STRAY_LINES
        may_be_pasted = not (self.only_rules or apart or lent or is_news or cue in _EXPLICIT)
        if may_be_pasted or (detail and cue == "hint") or (serves_task and not self.has("practice", *words)):
            return None
        # After "write a post titled:" comes the task's material, and "scratch that" takes back what came before.
        is_material = self.in_task and first > 0 and self._introduces(self.clauses[first - 1]) and cue != "request"
        ending = self.clauses[-1]
        is_meant = not (is_material or (ending is not said[-1] and self._only_retracts(ending)))
        says_what = (
            is_typed and is_meant and not self.has("pointer", content[0]) and not self.has("once", *before, *words)
        )
        paths = self._paths(text)
        personal = self.has("personal", *words) and not (local or paths or self.has("shared interface", *words))
        return Finding(
            text=text,
            type=self._type(words, cue, personal=personal),
            personal=personal,
            requested=cue == "request" and says_what and not points_back,
            switch=(is_change or (cue != "hint" and self.has("contrast", *words))) and says_what and not detail,
            paths=paths,
            local=local,
        )

    def _is_vetoed(self, cue: str, before: list[str], content: list[str]) -> bool:
        # A request is held to its letters, since a short Thai one has many bytes.
        size = (len if cue == "request" else _size)("".join(content))
        if self.has("pointer", content[0]) and size <= 2 * _FRAGMENT:
            return True
        if self.has("unowned", *before) or self.has("vacuous", content[0]):
            return True
        announces = "heading frame" if self.line.endswith(COLONS) else "heading"
        if all(self.has(announces, words) and not self.has("order standing hint", words) for words in content):
            return True
        if cue == "request":
            return len(content) == 1 and self.has("dangling", content[0])
        return (
            self.has("unowned", content[0])
            or self.has("once temporary", *content)
            or self.has("once temporary", *(words for words in before if _size(words) <= _FRAGMENT))
            or (cue != "henceforth" and self.has("remark", content[0]))
            or (cue in ("hint", "reminder") and self.has("pointer task", content[0]))
        )

    def _paths(self, text: str) -> tuple[str, ...]:
        paths: list[str] = []
        end = 0
        for path in compiled(_PATH).finditer(text) if "/" in text or "." in text else ():
            listed = paths and text[end : path.start()].strip(" `,、") in _BETWEEN_PATHS
            if listed or self.has("place", blank_quotes(text[: path.start()].rstrip(" `'\"@"))):
                paths.append(path[1].rstrip("."))
                end = path.end()
        return tuple(paths)

    def _type(self, words: list[str], cue: str, *, personal: bool) -> str:
        is_rule = cue == "henceforth" or self.has("order", words[0])
        found = next((name for name in _TYPES if self.has(name, *words)), "CONSTRAINT" if is_rule else "FACT")
        return "PREFERENCE" if personal and found not in ("LESSON", "FACT") else found


def _rank(cue: str) -> int:
    return _CUES.index(cue) if cue else len(_CUES)
