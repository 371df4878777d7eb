"""Random saves, prompts, merges, settlements and undos, after which all that was given is still there."""

import random
from contextlib import suppress

import pytest

from th_memory_core import InvalidInputError
from th_memory_core.conflicts import classify, lifts

TOOLS = ("yarn", "pnpm", "bun")
# Few enough to collide: they repeat, resemble, contradict and replace each other.
TEXTS = [
    *(f"We use {tool}" for tool in TOOLS),
    *(f"We switched from {old} to {new}" for old in TOOLS for new in TOOLS if old != new),
    *(f"The timeout is {seconds} seconds" for seconds in (30, 60, 90)),
    *(f"Always test on {system}" for system in ("Linux", "Windows")),
    *("Never deploy to production on Fridays", "Never run migrations on production on Fridays"),
    *("Never squash commits", "Always squash commits", "never squash commits."),
    *("ตอบเป็นภาษาไทยเสมอ", "ตอบเป็นภาษาอังกฤษเสมอ"),
]
STEPS = 70


def gifts(record):
    """Its cues, guards and pin."""
    cues = {("cue", cue) for cue in (record.cues or "").split(", ") if cue}
    return cues | {("guard", guard) for guard in record.blocks} | ({("pin", True)} if record.importance == 1 else set())


class Walk:
    def __init__(self, seed, projects):
        self.random, self.projects = random.Random(seed), projects
        self.project, self.memory = projects[0], projects[0].memory
        self.state = {}
        self.forgotten, self.withdrawn, self.named = set(), set(), set()

    def step(self, number):
        self.project = self.random.choice(self.projects)
        self.memory, self.number = self.project.memory, number
        actions = [self.save] * 6 + [self.prompt] * 3 + [self.merge, self.settle, self.undo] * 2
        action = self.random.choice([*actions, self.pin, self.reword, self.confirm, self.forget, self.act_and_revert])
        self.withdrawn, self.named, self.taken_back = set(), set(), set()
        before = self.state
        try:
            action() if before else self.save()
        except InvalidInputError:
            assert self.snapshot() == before, "a refused call changed something"
        self.state = self.snapshot()
        for old in before.values():
            self.check(old)

    def snapshot(self):
        return {record.id: record for record in self.project.stored()}

    def check(self, old):
        if old.id in self.forgotten:
            return
        new = self.state[old.id]
        assert new.content == old.content
        assert new.tentative <= old.tentative or old.id in self.withdrawn
        assert gifts(old) - self.taken_back <= gifts(new)
        if old.status != "active" or new.status == "active":
            return
        if new.status == "archived":
            assert old.id in self.withdrawn
            return
        (heir,) = [one for one in self.successors(old) if one.status == "active"][-1:]
        is_switch = classify(old.content, heir.content, is_change=True) == "change"
        assert old.id in self.named or (old.key and old.key == heir.key) or is_switch
        lifted = {("guard", guard) for guard in old.blocks if lifts(old.content, heir.content, guard)}
        assert gifts(old) - lifted <= gifts(heir)

    def successors(self, old):
        ending = (link for link in self.memory.show(old.id).links if link.relation == "supersedes")
        return [self.state[link.source_id] for link in ending if link.target_id == old.id]

    def chance(self, share):
        return self.random.random() < share

    def some(self, count=1):
        active = [record.id for record in self.state.values() if record.status == "active"] or [*self.state] or [1]
        return self.random.choices(active, k=count)

    def save(self):
        given = {"content": self.random.choice(TEXTS)}
        if self.chance(0.15):
            given = {"category": "coding_pref", "key": "package_manager", "value": self.random.choice(TOOLS)}
        options = {"cues": f"cue{self.number}", "importance": 1, "scope": "global", "replaces": self.some()}
        given |= {name: value for name, value in options.items() if self.chance(0.3)}
        self.named = set(given.get("replaces", ()))
        # Guards that are given along with a replacement are the caller's word on the old ones.
        if not self.named and "key" not in given and "switched" not in given["content"] and self.chance(0.4):
            given["blocks"] = [f"tool{self.number}"]
        kept = self.project.save(**given)
        self.named |= {link.source_id for old_id in self.named for link in self.memory.show(old_id).links}
        assert "key" in given or classify(kept.content, given["content"]) == "repeat"
        assert not kept.tentative
        assert "cues" not in given or ("cue", given["cues"]) in gifts(kept)
        assert set(given.get("blocks", ())) <= set(kept.blocks)
        assert kept.importance >= given.get("importance", 0)

    def prompt(self):
        if self.chance(0.3):
            self.project.new_session()
        text, is_request = self.random.choice(TEXTS), self.chance(0.4)
        (self.project.type if self.chance(0.6) else self.project.begin)(f"Remember: {text}" if is_request else text)
        firm = [one for one in self.snapshot().values() if not one.tentative and one.id not in self.state]
        assert is_request or "switched" in text or not firm

    def merge(self):
        source_id, target_id = self.some(2)
        self.named = {source_id}
        self.memory.merge(source_id, target_id)

    def settle(self):
        for pair in self.memory.review().conflicts[:1]:
            kept, other = self.random.sample(pair, 2)
            self.named = {other.id}
            self.memory.act(self.random.choice(["prefer", "keep_both"]), [kept.revision, other.revision])

    def undo(self):
        heirs = [one.id for old in self.state.values() for one in self.successors(old) if one.status == "active"]
        (memory_id,) = self.random.sample(heirs, 1) if heirs else self.some()
        self.withdrawn = {memory_id}
        restored = self.memory.undo(memory_id).restored
        # What a merge lent goes back with the memory that it came from.
        self.taken_back = {gift for old_id in restored for gift in gifts(self.state[old_id])}

    def pin(self):
        self.memory.pin(*self.some())

    def confirm(self):
        self.memory.confirm(*self.some())

    def reword(self):
        (memory_id,) = self.named = set(self.some())
        self.memory.update(memory_id, content=f"{self.random.choice(TEXTS)} (reason {self.number})")

    def forget(self):
        self.forgotten |= set(self.memory.forget(*self.some()).memories)

    def act_and_revert(self):
        shown = [self.state[memory_id].revision for memory_id in self.some(2)]
        change = self.memory.act("merge", shown)
        with suppress(InvalidInputError):
            self.memory.revert(change.id)


@pytest.mark.parametrize("seed", [*range(12), 110, 394])
def test_no_text_cue_guard_or_pin_is_lost(shop, blog, seed):
    walk = Walk(seed, [shop, blog])
    for number in range(STEPS):
        walk.step(number)
    assert any(record.status == "superseded" for record in walk.state.values())
