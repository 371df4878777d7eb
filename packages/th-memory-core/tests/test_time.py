import itertools
import tempfile
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from th_memory_core import InvalidInputError, Memory, times


def prefer(memory, value, key="test_runner", **more):
    return memory.remember(category="coding_pref", key=key, value=value, **more)


def values(result):
    return [hit.memory.content.rpartition(" = ")[2] for hit in result.hits]


def test_a_repeat_raises_confidence_up_to_one(memory):
    written = [prefer(memory, "nose").memory for _ in range(8)]
    assert {record.id for record in written} == {1}
    assert [record.confidence for record in written] == [0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.0, 1.0]


def test_a_new_value_wins_however_often_the_old_one_was_repeated(memory, clock):
    for _ in range(5):
        prefer(memory, "nose")
    clock.set("2026-03-10")
    new = prefer(memory, "pytest")
    assert (new.memory.confidence, new.superseded) == (0.5, (1,))
    assert memory.show(1).memory.valid_until == new.memory.valid_from
    for reply in (memory.recall("test runner"), memory.context(), memory.profile(), memory.briefing()):
        assert "pytest" in str(reply)
        assert "nose" not in str(reply)
    assert values(memory.recall("test runner", as_of="2026-02-01")) == ["nose"]
    assert values(memory.context("test runner", include_history=True)) == ["pytest", "nose"]


@pytest.mark.parametrize(
    ("as_of", "value"),
    [
        ("2026-03-01T06:30:00+07:00", "east"),
        ("2026-03-01T07:00:00+07:00", "west"),
        ("2026-03-01T07:30:00+07:00", "west"),
        ("2026-03-05", "west"),
    ],
)
def test_a_period_includes_its_start_and_not_its_end(memory, as_of, value):
    prefer(memory, "east", "region")
    prefer(memory, "west", "region", valid_from="2026-03-01T00:00:00Z")
    assert values(memory.recall("region", as_of=as_of)) == [value]
    assert values(memory.recall("region")) == ["east"]


def test_a_value_that_becomes_true_again_is_a_new_period(memory):
    ids = [prefer(memory, value).memory.id for value in ("nose", "pytest", "nose")]
    detail = memory.show(ids[1])
    assert [(version.id, version.status) for version in detail.versions] == [
        (1, "superseded"),
        (2, "superseded"),
        (3, "active"),
    ]
    assert str(detail).split("history:")[1].count("(PREFERENCE/") == 3


def test_a_backdated_value_becomes_history(memory):
    prefer(memory, "pytest")
    assert prefer(memory, "nose", valid_from="2020-01-01").superseded_by == 1
    assert values(memory.recall("runner")) == ["pytest"]
    assert values(memory.recall("runner", as_of="2021-01-01")) == ["nose"]


def test_an_expired_memory_leaves_current_results(memory, clock):
    memory.remember("Release freeze is on", valid_until="2026-02-01")
    assert memory.recall("freeze").hits
    clock.set("2026-02-02")
    assert not memory.recall("freeze").hits
    assert "freeze" not in str(memory.profile())
    assert memory.remember("Release freeze is on").memory.id == 2


def test_a_period_that_ends_before_it_starts_is_refused(memory):
    with pytest.raises(InvalidInputError, match="`valid_until`"):
        memory.remember("alpha", valid_from="2026-05-01", valid_until="2026-04-01")
    assert memory.browse(include_history=True).hits == ()


def test_restating_without_an_end_removes_the_end(memory, clock):
    for until in ("2026-01-05", None):
        memory.remember("Deploys are frozen on Fridays", valid_until=until)
    prefer(memory, "east", "region")
    memory.forget(prefer(memory, "west", "region", valid_from="2026-01-05").memory.id)
    prefer(memory, "east", "region")
    clock.set("2026-02-01")
    assert values(memory.recall("frozen")) == ["Deploys are frozen on Fridays"]
    assert values(memory.recall("region")) == ["east"]


def test_only_a_deliberate_end_shortens_a_value(memory):
    prefer(memory, "pytest", valid_from="2025-01-01")
    assert prefer(memory, "pytest", valid_from="2025-02-01", valid_until="2025-03-01").memory.valid_until is None
    assert "the key has no value from 2026-06-01" in str(prefer(memory, "pytest", valid_until="2026-06-01T00:00Z"))


def test_from_today_replaces_what_was_said_earlier_today(memory, clock):
    prefer(memory, "nose")
    assert prefer(memory, "pytest", valid_from=date.fromtimestamp(clock()).isoformat()).superseded == (1,)


def test_text_that_restates_a_replaced_value_is_in_conflict_with_the_new_one(memory):
    memory.remember("I prefer npm")
    memory.remember("Publishing to npm needs a second factor")
    prefer(memory, "npm", "package_manager")
    written = prefer(memory, "pnpm", "packageManager")
    assert (written.superseded, [rival.id for rival in written.conflicts]) == ((3,), [1])


DAYS = st.none() | st.integers(1, 9).map("2026-01-0{}".format)
STEPS = st.tuples(
    st.sampled_from(["remember", "remember", "remember", "reword", "move", "merge", "forget"]),
    st.sampled_from(["a", "A", "b"]),
    st.sampled_from(["x", "y", "z"]),
    st.sampled_from([None, "shop"]),
    st.tuples(DAYS, DAYS),
    st.tuples(st.integers(1, 6), st.integers(1, 6)),
)


@settings(max_examples=40)
@given(st.lists(STEPS, min_size=4, max_size=14))
def test_a_key_has_at_most_one_value_per_scope_at_any_moment(steps):
    seconds = itertools.count(1_767_300_000, 5000)
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "m.db"), clock=seconds.__next__) as memory:
        for action, key, value, project, (start, end), (first, second) in steps:
            try:
                if action == "remember":
                    prefer(memory, value, key, project_id=project, valid_from=start, valid_until=end)
                elif action == "reword":
                    memory.update(first, content=f"[coding_pref] {key} = {value}", supersede=bool(project))
                elif action == "move":
                    memory.update(first, valid_from=start, valid_until=end)
                elif action == "merge":
                    memory.merge(first, second)
                else:
                    memory.forget(first)
            except InvalidInputError:
                pass
        stored = [hit.memory for hit in memory.browse(include_history=True, everywhere=True).hits]
    for one, other in itertools.combinations(stored, 2):
        if (one.key.lower(), one.project_id) == (other.key.lower(), other.project_id):
            assert max(one.valid_from, other.valid_from) >= min(one.valid_until or "9", other.valid_until or "9")


def held(memory, **filters):
    return [hit.memory.content for hit in memory.browse(everywhere=True, **filters).hits]


def test_what_a_fast_clock_stamped_holds_now_and_can_be_changed(memory, clock):
    port = {"category": "other", "key": "port"}
    memory.remember(**port, value="1")
    clock.advance(7 / 24)
    memory.remember("We use Jest")
    memory.remember(**port, value="2")
    clock.advance(-7 / 24)
    assert held(memory) == ["[other] port = 2", "We use Jest"]
    assert memory.remember("We use Jest").outcome == "reinforced"
    memory.remember(**port, value="3")
    memory.remember("We switched from Jest to Vitest")
    for _ in range(2):
        assert held(memory) == ["We switched from Jest to Vitest", "[other] port = 3"]
        clock.advance(1)
    assert memory.recall("Jest", as_of="2025-12-31").hits == ()


def test_an_edit_outlasts_a_second_import_from_a_fast_clock(memory):
    export = '[{"uid": "a", "content": "old words", "createdAt": "2026-01-02", "updatedAt": "2026-01-02T20:00:00Z"}]'
    memory.import_export(json=export, apply=True, trusted=True)
    memory.update(1, content="new words", supersede=False)
    memory.import_export(json=export, apply=True, trusted=True)
    assert held(memory) == ["new words"]


def test_a_buddhist_era_year_is_named(memory):
    assert "Buddhist" in str(memory.import_export(json='[{"content": "x", "validFrom": "2569-03-01"}]', apply=True))
    with pytest.raises(InvalidInputError, match="Buddhist"):
        memory.remember("x", valid_from="2569-03-01")


def test_archiving_hides_a_memory_from_then_on_only(memory, clock):
    memory.remember("The office is in Silom")
    clock.set("2026-03-01")
    memory.update(1, status="archived")
    clock.set("2026-05-01")
    assert [len(memory.recall("office", as_of=day).hits) for day in ("2026-02-01", "2026-04-01", None)] == [1, 0, 0]


def test_new_words_for_an_expired_memory_keep_its_expiry(memory, clock):
    expired = memory.remember("The freeze is on", valid_until="2026-01-10").memory
    clock.set("2026-02-01")
    assert memory.update(1, content="The code freeze is on").memory.valid_until == expired.valid_until
    assert [hit.memory.id for hit in memory.recall("freeze", as_of="2026-01-05").hits] == [2]


@pytest.mark.parametrize("day", ["1969-06-01", "1600-02-29", "9999-12-31"])
def test_a_date_may_lie_outside_the_systems_range(day):
    assert abs(times.epoch_s(times.parse(day)) - times.epoch_s(f"{day}T00:00:00Z")) <= 14 * 3600
