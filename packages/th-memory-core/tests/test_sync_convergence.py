"""Three stores with clocks that disagree, put through random histories. Each history is fixed by its seed."""

import random
import shutil
import time
from contextlib import closing, suppress

import apsw
import pytest

from th_memory_core import InvalidInputError, Memory

DAY_S = 86_400
ITEMISED = ("cues", "paths", "blocks")
ROWS = """SELECT uid, type, content, summary, iif(status = 'stale', 'active', status), source, trusted, reviewed,
    confidence, importance, owner, slot, valid_from, valid_until, created_at, updated_at,
    tentative, cues, paths, blocks,
    (SELECT json_group_array(uid) FROM (SELECT DISTINCT m.uid FROM json_each(memories.metadata, '$.merged_from') j
        JOIN memories m ON m.id = j.value ORDER BY m.uid))
    FROM memories ORDER BY uid"""
LINKS = """SELECT s.uid, relation, t.uid, l.confidence, l.created_at, previous_until, kind FROM links l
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

    def items(self, memory_id, name):
        ((value,),) = self.rows(f"SELECT {name} FROM memories WHERE id = {memory_id}")
        return (value or "").replace(",", " ").split()

    def set_items(self, memory_id, name, items):
        self.memory.update(memory_id, **{name: ", ".join(items) if name == "cues" else items})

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
        self.given = {}
        """By field and item, the word that it was given to. An item that is removed on purpose is taken out."""
        self.heirs = {}
        """By word, those that took its place somewhere."""
        self.pinned, self.unpinned, self.withdrawn = set(), set(), set()
        """The last are those that were archived, undone or forgotten, with all that they carried."""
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
        paths = [self.new_item("paths", word)] if self.random.random() < 0.5 else []
        machine.memory.remember(word, paths=paths, scope="global")
        self.wanted.add(word)

    def restate(self, machine):
        if self.stated:
            word = self.random.choice(self.stated)
            cue, path, guard = items = [self.new_word() for _ in ITEMISED]
            written = machine.memory.remember(word, cues=cue, paths=[path], blocks=[guard], scope="global")
            # By a clock that was put back, it may repeat what has since been replaced.
            if written.memory.status == "active":
                self.given |= dict.fromkeys(zip(ITEMISED, items, strict=True), word)

    def new_item(self, name, word):
        self.given[name, item := self.new_word()] = word
        return item

    def give(self, machine):
        for memory_id, _, content in self.pick(machine) or ():
            name = self.random.choice([*ITEMISED, "pin"])
            if name == "pin":
                machine.memory.pin(memory_id)
                self.pinned.add(word_in(content))
            # A first path would narrow the memory, which removes the others.
            elif (items := machine.items(memory_id, name)) or name != "paths":
                machine.set_items(memory_id, name, [*items, self.new_item(name, word_in(content))])

    def take(self, machine):
        for memory_id, _, content in self.pick(machine) or ():
            name = self.random.choice([*ITEMISED, "pin"])
            if name == "pin":
                machine.memory.update(memory_id, importance=0.5)
                self.unpinned.add(word_in(content))
            elif items := machine.items(memory_id, name):
                self.given.pop((name, items.pop(self.random.randrange(len(items)))), None)
                machine.set_items(memory_id, name, items)

    def set_key(self, machine):
        word = self.new_word()
        machine.memory.remember(category="other", key=(key := f"slot{self.random.randrange(2)}"), value=word)
        self.pass_on(word, key)
        self.pass_on(key, word)
        self.wanted.add(word)
        self.retired.add(word)

    def reword(self, machine, supersede=True):
        for memory_id, _, content in self.pick(machine) or ():
            word = self.new_word()
            machine.memory.update(memory_id, content=word, supersede=supersede)
            self.pass_on(word_in(content), word)
            if " " in content:
                self.pass_on(word, content.split()[1])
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
                self.withdrawn.add(word_in(content))

    def merge(self, machine):
        if pair := self.pick(machine, 2):
            machine.memory.merge(pair[0][0], pair[1][0])
            self.ended.add(word_in(pair[0][2]))
            self.pass_on(word_in(pair[0][2]), word_in(pair[1][2]))

    def undo(self, machine):
        for memory_id, _, content in self.pick(machine) or ():
            machine.memory.undo(memory_id)
            self.withdrawn.add(word_in(content))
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

    def pass_on(self, word, heir):
        self.heirs.setdefault(word, set()).add(heir)

    def line_of(self, word):
        """The word, and all that took its place in turn."""
        words = {word}
        while more := {heir for each in words for heir in self.heirs.get(each, ())} - words:
            words = self.kin_of(words | more)
        return words

    def run(self, steps, *, only_joins):
        weights = {self.state: 4, self.restate: 3, self.set_key: 3, self.reword: 3, self.reword_in_place: 3}
        weights |= {self.adjust: 2, self.merge: 2, self.link: 1, self.forget: 2, self.sync: 8}
        weights |= {self.back_up: 1, self.restore: 1, self.copy: 0.5, self.undo: 1}
        weights |= {self.give: 5, self.take: 1}
        if only_joins:
            weights |= {self.adjust: 0, self.forget: 0, self.undo: 0, self.state: 1, self.set_key: 1, self.give: 10}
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


def check_what_was_given(world, machine, erased):
    """Each cue, path, guard and pin is on a memory that holds: the one that it was given to, or one in its place."""

    def holders(word):
        line = world.line_of(word)
        is_excused = line & (erased | world.kin_of(world.withdrawn))
        return None if is_excused else [row[0] for row in machine.current() if word_in(row[2]) in line]

    for (name, item), word in world.given.items():
        if (ids := holders(word)) is not None:
            held = [machine.items(memory_id, name) for memory_id in ids]
            assert any(item in items or (name == "paths" and not items) for items in held), (name, item, word)
    pinned = {memory_id for (memory_id,) in machine.rows("SELECT id FROM memories WHERE importance >= 0.8")}
    unpinned = {each for word in world.unpinned for each in world.line_of(word)}
    for word in world.pinned:
        if (ids := holders(word)) is not None and not world.line_of(word) & unpinned:
            assert pinned.intersection(ids), word


def check_history(home, monkeypatch, seed, steps, *, only_joins=False):
    monkeypatch.setattr("os.urandom", random.Random(seed).randbytes)
    world = World(home, seed)
    try:
        world.run(steps, only_joins=only_joins)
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
        check_what_was_given(world, first, erased)
        assert not first.rows(
            "SELECT slot FROM memories WHERE status = 'active' GROUP BY owner, slot HAVING count(slot) > 1"
        )
    finally:
        for machine in world.machines:
            machine.memory.close()


@pytest.mark.parametrize("seed", range(4))
def test_three_stores_end_equal_with_nothing_lost_and_nothing_forgotten_back(home, monkeypatch, seed):
    check_history(home, monkeypatch, seed, steps=70)


@pytest.mark.parametrize("seed", range(4))
def test_no_cue_path_guard_or_pin_is_lost_but_by_an_edit(home, monkeypatch, seed):
    check_history(home, monkeypatch, seed, steps=70, only_joins=True)


@pytest.mark.soak
@pytest.mark.parametrize("seed", range(100, 130))
def test_long_histories(home, monkeypatch, seed):
    check_history(home, monkeypatch, seed, steps=200, only_joins=seed % 2)
