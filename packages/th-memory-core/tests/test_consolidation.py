import json
import random

import pytest

ALIKE = ["รัน Alembic ก่อน deploy ทุกครั้ง", "ต้องรัน Alembic ก่อน deploy ทุกครั้งเสมอ"]


def load(memory, texts, trusted=True, **more):
    rows = [{"type": "PROCEDURE", "content": text, **more} for text in texts]
    memory.import_export(json=json.dumps(rows), apply=True, trusted=trusted)


def groups(result):
    return [[member.id for member in cluster.members] for cluster in result.clusters]


@pytest.fixture
def alike(memory):
    load(memory, [*ALIKE, "Invoices are rounded to two decimals"])
    return memory


def test_nothing_is_written_without_derive(alike):
    before = alike.browse(include_history=True)
    assert groups(alike.consolidate()) == [[1, 2]]
    assert alike.browse(include_history=True) == before
    assert alike.show(1).links == ()
    assert groups(alike.consolidate(min_cluster_size=3)) == []


def test_deriving_twice_makes_one_memory(alike):
    first, second = (alike.consolidate(derive=True).clusters for _ in range(2))
    assert [(cluster.derived_id, cluster.created) for cluster in first + second] == [(4, True), (4, False)]
    derived = alike.show(4)
    assert derived.memory.content == f"Consolidated: {ALIKE[0]} | {ALIKE[1]}"
    assert [(link.source_id, link.relation) for link in derived.links] == [(1, "derived_from"), (2, "derived_from")]


@pytest.mark.parametrize("change", [{"content": "By hand"}, {"status": "archived"}, {"valid_until": "2026-01-03"}])
def test_a_derived_memory_ends_with_any_of_its_members(alike, clock, change):
    alike.consolidate(derive=True)
    alike.update(1, **change)
    clock.advance(5)
    assert alike.browse(type="DERIVED").hits == ()


def test_a_derived_memory_takes_the_narrowest_scope_and_the_least_trust(memory):
    load(memory, ALIKE[:1])
    load(memory, ALIKE[1:], trusted=False, projectId="shop")
    assert groups(memory.consolidate()) == []
    derived = memory.show(memory.consolidate(derive=True, project_id="shop").clusters[0].derived_id).memory
    assert (derived.project_id, derived.trusted) == ("shop", False)


def test_opposites_are_not_grouped(memory):
    load(memory, ["Always squash commits before merging to main", "Never squash commits before merging to main"])
    assert groups(memory.consolidate()) == []


def test_an_opposite_leaves_the_others_grouped(memory):
    rule = "squash commits before merging to main"
    load(memory, [f"Always {rule}", f"Never {rule}", f"Please always {rule}"])
    assert groups(memory.consolidate()) == [[1, 3]]


def test_a_closer_opposite_does_not_take_the_place_of_a_look_alike(memory):
    rule = "squash commits before merging to main"
    load(memory, [f"Always {rule}", f"Never {rule}", f"Never {rule} on shared release branches"])
    assert groups(memory.consolidate()) == [[2, 3]]


def test_the_strictest_threshold_groups_the_same_words(memory):
    load(memory, ["Deploy the shop from main", "Deploy a shop from main", "Deploy the shops from main"])
    assert groups(memory.consolidate(threshold=1)) == [[1, 2]]


def test_unlike_memories_are_not_chained_together(memory):
    words = [f"{letter}o{letter}a{letter}" for letter in "bcdfghjklmnprs"]
    load(memory, [" ".join(words[start : start + 8]) for start in range(7)])
    found = groups(memory.consolidate())
    assert found
    assert all(max(group) - min(group) <= 2 for group in found)


def test_look_alikes_are_found_among_many_and_the_reply_is_bounded(memory):
    rng = random.Random(1)
    texts = [" ".join("".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(10)) for _ in range(1500)]
    load(memory, texts + [f"{text} too much" for text in texts[:100]])
    result = memory.consolidate()
    assert sorted(groups(result)) == [[n, 1500 + n] for n in range(1, 101)]
    assert len(str(result)) < 6200
