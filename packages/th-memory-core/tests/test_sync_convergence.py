"""Three stores with clocks that disagree, put through random histories. Each history is fixed by its seed."""

import random
import shutil
import time
from contextlib import closing, suppress

import apsw
import pytest

from th_memory_core import InvalidInputError, Memory

DAY_S = 86_400
ROWS = """SELECT uid, type, content, summary, iif(status = 'stale', 'active', status), source, trusted, reviewed,
    confidence, importance, owner, slot, valid_from, valid_until, created_at, updated_at, tentative, cues, paths,
    (SELECT json_group_array(uid) FROM (SELECT DISTINCT m.uid FROM json_each(memories.metadata, '$.merged_from') j
        JOIN memories m ON m.id = j.value ORDER BY m.uid))
    FROM memories ORDER BY uid"""
LINKS = """SELECT s.uid, relation, t.uid, l.confidence, l.created_at, previous_until FROM links l
    JOIN memories s ON s.id = source_id JOIN memories t ON t.id = target_id ORDER BY 1, 2, 3"""


class Machine:
    def __init__(self, world, folder, skew_s):
        self.path = folder / "memory.db"
        self.skew_s = skew_s
        self.memory = Memory(self.path, clock=lambda: world.tick() + self.skew_s)
        self.backups = []

    def rows(self, sql):
        with closing(apsw.Connection(str(self.path))) as connection:
            return connection.execute(sql).fetchall()

    def current(self):
        return self.rows("SELECT id, uid, content FROM memories WHERE status = 'active' ORDER BY id")


class World:
    """Every text has one word of its own, by which the test follows it."""

    def __init__(self, home, seed):
        self.home, self.random, self.seconds = home, random.Random(seed), time.time()
        self.words, self.stated = 0, []
        self.wanted = set()
        """The words that must be stored at the end, if only as history."""
        self.retired, self.ended = set(), set()
        """Those that were replaced, and those that were merged or archived. The other wanted ones must still hold."""
        self.forgotten_uids = set()
        self.words_of = {}
        """By uid, every word that it has held anywhere."""
        self.machines = [Machine(self, home / f"m{n}", skew) for n, skew in enumerate((0, 3 * DAY_S, -400 * DAY_S))]
        key = None
        for machine in self.machines:
            machine.memory.sync_init(home / "target", key=key)
            key = machine.memory.sync_key()

    def tick(self):
        self.seconds += 0.01
        return self.seconds

    def new_word(self):
        self.words += 1
        return "".join(self.random.choices("bcdfghklmnprstvz", k=9)) + f"q{self.words}"

    def pick(self, machine, count=1):
        found = machine.current()
        return self.random.sample(found, count) if len(found) >= count else None

    def state(self, machine):
        self.stated.append(word := self.new_word())
        machine.memory.remember(word)
        self.wanted.add(word)

    def restate(self, machine):
        if self.stated:
            machine.memory.remember(self.random.choice(self.stated))

    def set_key(self, machine):
        word = self.new_word()
        machine.memory.remember(category="other", key=f"slot{self.random.randrange(2)}", value=word)
        self.wanted.add(word)
        self.retired.add(word)

    def reword(self, machine, supersede=True):
        for memory_id, _, content in self.pick(machine) or ():
            word = self.new_word()
            machine.memory.update(memory_id, content=word, supersede=supersede)
            self.wanted.add(word)
            self.retired.update([word_in(content), *([word] if " " in content else [])])
            if not supersede:
                self.wanted.discard(word_in(content))

    def reword_in_place(self, machine):
        self.reword(machine, supersede=False)

    def adjust(self, machine):
        for memory_id, _, content in self.pick(machine) or ():
            change = self.random.choice([{"importance": 0.9}, {"summary": self.new_word()}, {"status": "archived"}])
            machine.memory.update(memory_id, **change)
            if "status" in change:
                self.ended.add(word_in(content))

    def merge(self, machine):
        if pair := self.pick(machine, 2):
            machine.memory.merge(pair[0][0], pair[1][0])
            self.ended.add(word_in(pair[0][2]))

    def undo(self, machine):
        for memory_id, _, content in self.pick(machine) or ():
            machine.memory.undo(memory_id)
            self.ended.add(word_in(content))

    def link(self, machine):
        if pair := self.pick(machine, 2):
            machine.memory.link(pair[0][0], pair[1][0], self.random.choice(["supports", "contradicts", "depends_on"]))

    def forget(self, machine):
        for memory_id, _, _ in self.pick(machine) or ():
            machine.memory.forget(memory_id)
            self.forgotten_uids.update(uid for (uid,) in machine.rows("SELECT uid FROM tombstones"))

    def back_up(self, machine):
        machine.backups.append(machine.memory.backup().path)

    def restore(self, machine):
        """What was never sent is lost by any restore, so it is sent first."""
        if machine.backups:
            machine.memory.sync()
            machine.memory.restore(self.random.choice(machine.backups))

    def copy(self, machine):
        """The copy takes the place of another machine, which is never heard from again."""
        gone = self.random.choice([other for other in self.machines if other is not machine])
        gone.memory.sync()
        self.observe(gone)
        for each in (gone, machine):
            each.memory.close()
        folder = shutil.copytree(machine.path.parent, self.home / self.new_word())
        self.machines[self.machines.index(gone)] = Machine(self, folder, gone.skew_s)

    def sync(self, machine):
        synced = machine.memory.sync()
        assert not synced.problems
        assert not synced.incomplete

    def observe(self, machine):
        for uid, content in machine.rows("SELECT uid, content FROM memories"):
            self.words_of.setdefault(uid, set()).add(word_in(content))

    def kin_of(self, words):
        """Add the words that one memory held in turn or at once: what ends or erases it concerns them all."""
        while more := {word for held in self.words_of.values() if held & words for word in held} - words:
            words = words | more
        return words

    def run(self, steps):
        weights = {self.state: 4, self.restate: 3, self.set_key: 3, self.reword: 3, self.reword_in_place: 3}
        weights |= {self.adjust: 2, self.merge: 2, self.link: 1, self.forget: 2, self.sync: 8}
        weights |= {self.back_up: 1, self.restore: 1, self.copy: 0.5, self.undo: 1}
        for step in self.random.choices(list(weights), list(weights.values()), k=steps):
            machine = self.random.choice(self.machines)
            self.seconds += self.random.choice([1, 60, DAY_S])
            with suppress(InvalidInputError):
                step(machine)
            self.observe(machine)

    def settle(self):
        for _ in range(6):
            results = [machine.memory.sync() for machine in self.machines]
            for machine in self.machines:
                self.observe(machine)
            if not any(result.sent or result.added or result.changed or result.forgotten for result in results):
                return
        pytest.fail("the machines never stop sending")


def word_in(content):
    return content.split()[-1]


def check_history(home, monkeypatch, seed, steps):
    monkeypatch.setattr("os.urandom", random.Random(seed).randbytes)
    world = World(home, seed)
    try:
        world.run(steps)
        world.settle()
        holding = [sorted(row[1:] for row in machine.current()) for machine in world.machines]
        assert holding[0] == holding[1] == holding[2]
        # Until its clock gets there, a machine shows its own time for what a faster one wrote.
        for machine in world.machines:
            machine.skew_s = 4 * DAY_S
        world.settle()
        first, *others = world.machines
        for other in others:
            assert other.rows(ROWS) == first.rows(ROWS)
            assert other.rows(LINKS) == first.rows(LINKS)

        stored = first.rows("SELECT uid, content FROM memories")
        assert not world.forgotten_uids & {uid for uid, _ in stored}
        erased = world.kin_of({word for uid in world.forgotten_uids for word in world.words_of.get(uid, ())})
        assert world.wanted - erased <= {word_in(content) for _, content in stored}
        current = [word_in(content) for _, _, content in first.current()]
        assert len(current) == len(set(current))
        assert world.wanted - erased - world.retired - world.kin_of(world.ended) <= set(current)
        assert not first.rows(
            "SELECT slot FROM memories WHERE status = 'active' GROUP BY owner, slot HAVING count(slot) > 1"
        )
    finally:
        for machine in world.machines:
            machine.memory.close()


@pytest.mark.parametrize("seed", range(4))
def test_three_stores_end_equal_with_nothing_lost_and_nothing_forgotten_back(home, monkeypatch, seed):
    check_history(home, monkeypatch, seed, steps=70)


@pytest.mark.soak
@pytest.mark.parametrize("seed", range(100, 130))
def test_long_histories(home, monkeypatch, seed):
    check_history(home, monkeypatch, seed, steps=200)
