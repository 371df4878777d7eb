"""What two machines make of each other's changes, over a folder."""

import json
import shutil
import zlib
from pathlib import Path

import pycrdt
import pyrage
import pytest

from th_memory_core import InvalidInputError, Memory, NotFoundError, SyncError
from th_memory_core.sync import receiver

DAY_S = 86_400


@pytest.fixture
def target(home):
    return home / "mirrored"


@pytest.fixture
def laptop(memory, target):
    memory.sync_init(target)
    return memory


@pytest.fixture
def machine(home, clock):
    opened = []

    def make(name, skew_s=0):
        opened.append(Memory(home / name / "memory.db", clock=lambda: clock() + skew_s))
        return opened[-1]

    yield make
    for each in opened:
        each.close()


@pytest.fixture
def desktop(machine, laptop, target):
    return paired(machine("desktop"), laptop, target)


def paired(new, first, target):
    new.sync_init(target, key=first.sync_key())
    return new


def sync(*machines):
    for each in machines * 2:
        assert not each.sync().problems


def everything(memory):
    return [record for record in (shown(memory, number) for number in range(1, 40)) if record]


def shown(memory, memory_id):
    try:
        return memory.show(memory_id).memory
    except NotFoundError:
        return None


def holding(memory):
    return sorted(record.content for record in everything(memory) if record.status == "active")


def find(memory, text):
    (record,) = [record for record in everything(memory) if text in record.content]
    return record


def conflicts(memory):
    return [sorted(record.content for record in pair) for pair in memory.review().conflicts]


def folder_of(memory, target):
    return target / f"th-memory-{memory.sync_status().machines[0].id}"


def decrypted(memory, target):
    identity = pyrage.x25519.Identity.from_str(memory.sync_key())
    plain = (pyrage.decrypt(path.read_bytes(), [identity]) for path in target.rglob("*.age"))
    return b"".join(zlib.decompress(each.partition(b"\n")[2]) for each in plain)


def write_sealed(memory, path, body, version=1):
    recipient = pyrage.x25519.Identity.from_str(memory.sync_key()).to_public()
    path.write_bytes(
        pyrage.encrypt(f"th-memory sync {version} {path.name}\n".encode() + zlib.compress(body), [recipient])
    )


def test_every_field_travels_but_ids_and_use(laptop, desktop):
    desktop.remember("Something to shift the ids")
    fields = {"cues": "deploy ดีพลอย", "paths": ["infra/**"], "blocks": ["git push --force"], "importance": 0.9}
    rule = laptop.remember("ห้าม force push", project_id="shop", valid_until="2030-01-01", **fields).memory
    laptop.update(rule.id, summary="No force", metadata={"ticket": [1, {"a": None}]})
    laptop.save_lesson("A build | Mistake: fails", "ran npm", "run pnpm")
    laptop.remember(category="language", key="replies", value="Thai")
    laptop.recall("replies Thai")
    sync(laptop, desktop)

    for record in everything(laptop)[:3]:
        arrived = find(desktop, record.content)
        assert arrived.use_count == 0
        local = {name: getattr(record, name) for name in ("id", "used_at", "use_count", "salience")}
        assert arrived.replace(**local) == record


def test_an_idle_run_writes_nothing_and_a_change_writes_one_shard(laptop, desktop, target):
    for word in ("alpha", "bravo", "charlie", "delta"):
        laptop.remember(word)
    sync(laptop, desktop)
    before = {path: path.read_bytes() for path in target.rglob("*.age")}
    laptop.recall("alpha")
    assert str(laptop.sync()).endswith("nothing new")
    assert laptop.sync().sent_bytes == 0

    laptop.update(find(laptop, "bravo").id, importance=0.9)
    assert laptop.sync().sent == 1
    assert len([path for path, data in before.items() if path.read_bytes() != data]) == 2
    assert desktop.sync().changed == 1


def test_a_forget_leaves_every_store_and_the_target(laptop, desktop, target, files_holding, sql):
    desktop.remember("The codename is zanzibar quokka")
    desktop.remember("Keep this")
    sync(desktop, laptop)
    sql("INSERT INTO interactions (at, kind, content, learned) SELECT created_at, 'prompt', content, 1 FROM memories")
    assert b"zanzibar" in decrypted(laptop, target)
    assert not any(b"zanzibar" in path.read_bytes() for path in target.rglob("*.age"))

    desktop.forget(find(desktop, "zanzibar").id)
    laptop.update(find(laptop, "zanzibar").id, importance=1)
    sync(laptop, desktop)

    assert holding(laptop) == holding(desktop) == ["Keep this"]
    assert files_holding("zanzibar") == []
    assert b"zanzibar" not in decrypted(laptop, target)


@pytest.mark.parametrize("killed_at", ["_link", "_insert"])
def test_forgetting_all_versions_reaches_those_that_a_killed_sync_left(
    laptop, desktop, target, files_holding, monkeypatch, killed_at
):
    def kill(*_, **__):
        raise KeyboardInterrupt

    version = laptop.remember("The zzvault opens with zzfirst").memory
    laptop.remember("Unrelated")
    sync(laptop, desktop)
    for word in ("zzsecond", "zzthird"):
        version = laptop.update(version.id, content=f"The zzvault opens with {word}").memory
    laptop.sync()
    with monkeypatch.context() as killed:
        killed.setattr(receiver, killed_at, kill)
        with pytest.raises(KeyboardInterrupt):
            desktop.sync()
    desktop.forget(find(desktop, "zzfirst").id, all_versions=True)
    sync(desktop, laptop)
    for each in (laptop, desktop):
        assert [record.content for record in everything(each)] == ["Unrelated"]
    assert files_holding("zzvault") == []
    assert b"zzvault" not in decrypted(laptop, target)


def test_many_forgets_take_their_prompts_too(laptop, desktop, sql):
    texts = ["ห้ามแก้ไฟล์ที่สร้างอัตโนมัติ", "Émile owns billing", "go", "Tea is at four", "Builds use Bazel", "Ship on Fridays"]
    saved = [desktop.remember(text).memory.id for text in texts]
    sync(desktop, laptop)
    for said in (*(f"Note:{text}!" for text in texts), "TEA IS AT\nFOUR", "good builds"):
        sql("INSERT INTO interactions (at, kind, content, learned) VALUES ('2025', 'prompt', ?, 1)", (said,))
    for memory_id in saved:
        desktop.forget(memory_id)
    sync(desktop, laptop)
    assert sql("SELECT content FROM interactions") == [("good builds",)]


@pytest.mark.parametrize("supersedes", [(True, True), (False, False), (True, False)])
def test_two_edits_of_one_memory_are_kept_as_a_conflict_until_it_is_settled(laptop, desktop, supersedes):
    laptop.remember("Original wording")
    sync(laptop, desktop)
    for each, text, supersede in zip((laptop, desktop), ("Apples first", "Zebras later"), supersedes, strict=True):
        each.update(find(each, "Original").id, content=text, supersede=supersede)
    sync(laptop, desktop)
    assert conflicts(laptop) == conflicts(desktop) == [["Apples first", "Zebras later"]]

    laptop.link(find(laptop, "Apples").id, find(laptop, "Zebras").id, "related_to")
    sync(laptop, desktop)
    assert conflicts(laptop) == conflicts(desktop) == []
    assert holding(laptop) == holding(desktop) == ["Apples first", "Zebras later"]


def test_edits_of_different_fields_are_both_applied(laptop, desktop):
    laptop.remember("Original wording")
    sync(laptop, desktop)
    laptop.update(1, importance=0.9)
    desktop.update(1, content="Better wording", supersede=False, cues="style")
    sync(laptop, desktop)
    for each in (laptop, desktop):
        assert [(r.content, r.importance, r.cues) for r in everything(each)] == [("Better wording", 0.9, "style")]


def test_statements_that_contradict_each_other_become_a_conflict(laptop, desktop):
    laptop.remember("Always use tabs for indentation")
    desktop.remember("Never use tabs for indentation")
    sync(laptop, desktop)
    assert len(conflicts(laptop)) == 1
    assert conflicts(laptop) == conflicts(desktop)


def test_one_text_stated_twice_is_one_memory_with_what_each_knew(laptop, desktop):
    laptop.remember("Use pnpm", importance=0.9)
    desktop.remember("use pnpm.", blocks=["npm install"])
    sync(laptop, desktop)
    (one,), (other,) = everything(laptop), everything(desktop)
    assert (one.uid, one.importance, one.blocks) == (other.uid, 0.9, ("npm install",))


def carried(record):
    """Its cues, paths and guards, and whether it is pinned."""
    cues = (record.cues or "").replace(",", " ").split()
    return {*cues, *record.paths, *record.blocks, *(["pin"] if record.importance >= 0.8 else [])}


@pytest.fixture(params=["laptop first", "desktop first"])
def meet(request, laptop, desktop):
    """The machine that syncs second is the first to see both changes."""
    return lambda: sync(*((laptop, desktop) if request.param == "laptop first" else (desktop, laptop)))


@pytest.fixture
def rule(laptop, desktop):
    """Memory 1 on both machines."""
    laptop.remember("Never force-push", cues="rebase", paths=["a/**", "b/**"], blocks=["git push -f"], scope="global")
    sync(laptop, desktop)
    return {"rebase", "a/**", "b/**", "git push -f"}


@pytest.mark.parametrize(("paths", "united"), [(["b/**"], {"a/**", "b/**"}), ([], set())])
def test_one_text_stated_with_different_paths_is_one_memory(laptop, desktop, meet, paths, united):
    laptop.remember("Use pnpm", cues="quokka", paths=["a/**"], importance=1, scope="global")
    desktop.remember("Use pnpm", cues="wombat", paths=paths, blocks=["npm install"], scope="global")
    meet()
    for each in (laptop, desktop):
        assert list(map(carried, everything(each))) == [{"quokka", "wombat", "npm install", "pin", *united}]


def test_a_proposal_does_not_widen_the_firm_memory_that_it_repeats(laptop, desktop, meet):
    laptop.remember("Use pnpm", paths=["a/**"], scope="global")
    desktop.import_export(json='[{"content": "Use pnpm", "tentative": true}]', apply=True, trusted=True)
    meet()
    assert [(record.paths, record.tentative) for record in everything(desktop)] == [(("a/**",), False)]


@pytest.mark.parametrize(
    ("here", "there", "gained", "lost"),
    [
        ([{"cues": "rebase, x"}], [{"cues": "rebase, y"}], {"x", "y"}, set()),
        ([{"blocks": ["git push -f", "x"]}], [{"blocks": ["git push -f", "y"]}], {"x", "y"}, set()),
        ([{"cues": "rebase, x"}], [{"cues": "rebase, y"}, {"cues": "rebase, y, z"}], {"x", "y", "z"}, set()),
        ([{"importance": 1}], [{"importance": 0.6}, {"importance": 0.7}], {"pin"}, set()),
        ([{"blocks": []}], [{"summary": "One"}, {"summary": "Two"}], set(), {"git push -f"}),
        ([{"blocks": []}], [{"blocks": ["git push -f", "y"]}], {"y"}, {"git push -f"}),
        ([{"cues": None}], [{"cues": None}, {"cues": "rebase"}], set(), set()),
        ([{"cues": "rebase, y"}], [{"importance": 1}, {"importance": 0.5}], {"y"}, set()),
        ([{"paths": ["a/**"]}], [{"paths": ["a/**", "b/**", "c/**"]}], {"c/**"}, {"b/**"}),
        ([{"paths": []}], [{"paths": ["a/**", "b/**", "c/**"]}], set(), {"a/**", "b/**"}),
        ([{"paths": ["a/**"]}], [{"paths": ["b/**"]}], set(), {"a/**"}),
    ],
)
def test_edits_made_at_once_apply_item_by_item(laptop, desktop, rule, meet, here, there, gained, lost):
    for each, edits in ((laptop, here), (desktop, there)):
        for edit in edits:
            each.update(1, **edit)
            # Edits between two runs count as one.
            if each is desktop:
                each.sync()
    meet()
    for each in (laptop, desktop):
        assert list(map(carried, everything(each))) == [(rule | gained) - lost]


def test_cues_that_do_not_fit_in_one_memory_are_kept_in_two(laptop, desktop, rule, meet):
    words = {each: [f"{name}{n}".ljust(250, "x") for n in range(5)] for each, name in ((laptop, "a"), (desktop, "b"))}
    for each, cues in words.items():
        for cue in cues:
            each.remember("Never force-push", cues=cue, scope="global")
    meet()
    for each in (laptop, desktop):
        assert max(len(record.cues) for record in everything(each)) <= 2000
        assert set().union(*map(carried, everything(each))) >= {*words[laptop], *words[desktop]}


@pytest.mark.parametrize(
    ("replace", "expected"),
    [
        (lambda m: m.update(1, content="Do not force-push"), {"git push -f", "a/**", "b/**", "c/**", "late"}),
        (lambda m: m.update(1, content="Do not force-push", blocks=[]), {"a/**", "b/**", "c/**", "late"}),
        (lambda m: m.remember("History is kept as pushed", replaces=[1]), {"rebase", "git push -f", "late"}),
        (lambda m: m.remember("Always force-push", replaces=[1]), {"rebase"}),
        (lambda m: m.merge(1, m.remember("Keep history").memory.id), {"rebase", "git push -f", "late"}),
        (
            lambda m: m.update(m.update(1, content="No force").memory.id, content="No forcing"),
            {"git push -f", "a/**", "b/**", "c/**", "late"},
        ),
    ],
    ids=["reworded", "guard ended", "replaced", "reversed", "merged", "reworded twice"],
)
def test_what_an_old_memory_was_given_meanwhile_passes_on(laptop, desktop, rule, meet, replace, expected):
    replace(laptop)
    desktop.update(1, cues="squash", paths=["a/**", "b/**", "c/**"], blocks=["git push -f", "late"], importance=1)
    meet()
    for each in (laptop, desktop):
        assert [carried(r) for r in everything(each) if r.status == "active"] == [expected | {"squash", "pin"}]


def test_the_later_value_of_a_key_takes_the_guard_of_one_set_elsewhere(laptop, desktop, meet):
    laptop.remember(category="other", key="manager", value="pnpm", blocks=["npm install"])
    desktop.remember(category="other", key="manager", value="bun")
    meet()
    assert find(laptop, "bun").blocks == find(desktop, "bun").blocks == ("npm install",)


@pytest.mark.parametrize("metadata", [{"ticket": 1}, {"merged_from": "the wiki"}])
def test_a_merge_is_undone_on_another_machine_whatever_happened_to_the_metadata(laptop, desktop, meet, metadata):
    for text in ("Apples", "Zebras"):
        laptop.remember(text)
    meet()
    desktop.update(find(desktop, "Zebras").id, metadata=metadata)
    laptop.merge(1, 2)
    meet()
    desktop.undo(find(desktop, "Zebras").id)
    meet()
    for each in (laptop, desktop):
        assert (holding(each), find(each, "Zebras").metadata) == (["Apples", "Zebras"], metadata)


def test_a_replacement_that_is_forgotten_elsewhere_brings_back_what_it_replaced(laptop, desktop, meet):
    laptop.remember("Zebras", replaces=[laptop.remember("Apples").memory.id])
    meet()
    desktop.forget(find(desktop, "Zebras").id)
    meet()
    assert holding(laptop) == holding(desktop) == ["Apples"]


def test_a_merge_with_a_global_rule_is_still_one_after_the_rule_is_reworded(laptop, desktop, meet):
    laptop.merge(laptop.remember("Apples").memory.id, laptop.remember("Zebras", project_id="shop").memory.id)
    meet()
    laptop.update(1, content="Pears")
    meet()
    assert [link.kind for link in desktop.show(find(desktop, "Zebras").id).links] == ["merge", "merge"]


@pytest.mark.parametrize("supersede", [False, True])
def test_time_says_which_side_of_a_conflict_is_newer(laptop, desktop, meet, clock, supersede):
    laptop.remember("Original wording")
    meet()
    earlier = desktop.update(1, content="Earlier words", supersede=supersede).memory
    # More edits do not make it later.
    for importance in (0.6, 0.7):
        desktop.sync()
        desktop.update(earlier.id, importance=importance)
    clock.advance(1)
    later = laptop.update(1, content="Later words", supersede=supersede).memory
    meet()
    for each in (laptop, desktop):
        ((older, newer),) = each.review().conflicts
        assert (older.content, newer.content, newer.updated_at) == ("Earlier words", "Later words", later.updated_at)
        assert f"Later words (newer, as of {later.updated_at})" in str(each.review())


@pytest.mark.parametrize("projects", [("shop", "shop"), ("shop", "blog")], ids=["settled", "two projects"])
def test_a_conflict_that_an_earlier_release_should_not_have_flagged_ends(laptop, desktop, meet, sql, projects):
    for text, project in zip(("Apples", "Zebras"), projects, strict=True):
        laptop.remember(text, project_id=project)
    if len(set(projects)) == 1:
        laptop.link(1, 2, "related_to")
    meet()
    sql(
        """INSERT INTO links (source_id, relation, target_id, confidence, created_at)
        VALUES (1, 'contradicts', 2, 0.8, '2026-02-01T00:00:00.000Z')"""
    )
    meet()
    assert laptop.review(everywhere=True).conflicts == desktop.review(everywhere=True).conflicts == ()


def test_a_settled_conflict_that_the_user_opens_again_is_open_everywhere(laptop, desktop, meet):
    laptop.link(laptop.remember("Apples").memory.id, laptop.remember("Zebras").memory.id, "related_to")
    meet()
    laptop.link(1, 2, "contradicts")
    meet()
    assert conflicts(laptop) == conflicts(desktop) == [["Apples", "Zebras"]]


def test_the_target_keeps_the_form_that_the_last_release_reads(laptop, desktop, target):
    laptop.import_export(json='[{"content": "Zebras", "learnedBy": "fix"}]', apply=True, trusted=True)
    apples = laptop.remember("Apples").memory
    laptop.merge(apples.id, 1)
    sync(laptop, desktop)
    assert (find(desktop, "Zebras").learned_by, find(desktop, "Zebras").metadata) == ("fix", None)
    written = decrypted(laptop, target).decode(errors="replace")
    assert '"metadata":{"learned_by":"fix","merged_from":[]}' in written
    assert f'"merged":{json.dumps([apples.uid])}' in written


def test_a_value_that_holds_is_not_put_off_by_the_same_one_planned_elsewhere(laptop, desktop):
    laptop.remember(category="other", key="editor", value="helix")
    desktop.remember(category="other", key="editor", value="helix", valid_from="2027-01-01")
    sync(laptop, desktop)
    assert len(laptop.recall("editor").hits) == len(desktop.recall("editor").hits) == 1


@pytest.mark.parametrize("forgetter", [0, 1])
def test_a_forget_reaches_the_memory_that_absorbed_it(laptop, desktop, forgetter):
    machines = (laptop, desktop) if forgetter else (desktop, laptop)
    for each in machines:
        each.remember("Use pnpm")
        each.sync()
    machines[0].forget(1)
    sync(*machines)
    assert everything(laptop) == everything(desktop) == []


def test_opposite_merges_leave_one_memory(laptop, desktop):
    desktop.remember("Something to shift the ids")
    laptop.remember("Apples")
    laptop.remember("Zebras")
    sync(laptop, desktop)
    laptop.merge(find(laptop, "Apples").id, find(laptop, "Zebras").id)
    desktop.merge(find(desktop, "Zebras").id, find(desktop, "Apples").id)
    sync(laptop, desktop)
    assert holding(laptop) == holding(desktop)
    assert len(holding(laptop)) == 2
    for each in (laptop, desktop):
        assert [link.kind for link in each.show(find(each, "Zebras").id).links] == ["merge"]


def test_a_fast_clock_neither_hides_a_memory_nor_undoes_a_later_edit(laptop, machine, target, clock):
    fast = paired(machine("fast", 30 * DAY_S), laptop, target)
    fast.remember(category="coding_pref", key="package manager", value="npm")
    fast.remember("The freeze starts then", valid_from="2027-01-01")
    sync(fast, laptop)
    assert "npm" in str(laptop.recall("package manager"))
    assert find(laptop, "freeze").valid_from.startswith("2027")

    laptop.remember(category="coding_pref", key="package manager", value="bun")
    for _ in range(2):
        sync(laptop, fast)
        for each in (laptop, fast):
            assert [hit.memory.content[-3:] for hit in each.recall("package manager").hits] == ["bun"]
        clock.advance(40)


def test_staleness_stays_on_its_machine(laptop, desktop, sql):
    laptop.remember("Rarely needed")
    sync(laptop, desktop)
    for status in ("stale", "archived"):
        sql("UPDATE memories SET status = ?, salience = 0.1", (status,))
        assert laptop.sync().sent == 0
    laptop.confirm(1)
    laptop.update(1, status="archived")
    sync(laptop, desktop)
    assert shown(desktop, 1).status == "archived"


def test_overrides_former_projects_and_undo_travel_and_a_teams_memories_stay(laptop, desktop, sql):
    wide = laptop.remember("Indent with tabs").memory
    laptop.remember("Indent with four spaces", scope="project", project_id="old-name", replaces=[wide.id])
    old = laptop.remember("Deploy on Mondays", valid_until="2031-01-01").memory
    laptop.remember("Deploy on Fridays", replaces=[old.id])
    team = laptop.remember("From the team's files").memory
    sql("INSERT INTO former_projects VALUES ('shop', 'old-name')")
    sql("UPDATE memories SET checkout = 'here' WHERE id = ?", (team.id,))
    sync(laptop, desktop)

    assert [hit.memory.content for hit in desktop.recall("indent", project_id="shop").hits] == [
        "Indent with four spaces"
    ]
    assert team.content not in holding(desktop)
    desktop.undo(find(desktop, "Fridays").id)
    sync(desktop, laptop)
    assert (shown(laptop, old.id).status, shown(laptop, old.id).valid_until) == ("active", old.valid_until)


def test_importing_a_forgotten_memory_brings_it_back_under_a_new_uid(laptop, desktop):
    first = laptop.remember("Wanted after all").memory
    file = laptop.export().path
    sync(laptop, desktop)
    laptop.forget(first.id)
    sync(laptop, desktop)
    for _ in range(2):
        laptop.import_file(file, apply=True)
    sync(laptop, desktop)
    (back,) = everything(desktop)
    assert back.content == first.content
    assert back.uid != first.uid


@pytest.mark.parametrize("from_before_sync", [False, True])
def test_a_restore_erases_nothing_and_revives_nothing(memory, machine, target, from_before_sync):
    doomed = memory.remember("Forgotten since").memory
    early = memory.backup().path
    memory.sync_init(target)
    backup = early if from_before_sync else memory.backup().path
    memory.remember("Stated since")
    memory.forget(doomed.id)
    memory.sync()

    assert "the next sync will forget 1 of them again" in str(memory.restore(backup))
    memory.sync()
    assert holding(memory) == holding(paired(machine("new"), memory, target)) == ["Stated since"]


def test_what_was_restored_before_sync_was_on_stays(memory, target):
    memory.remember("Forgotten by mistake")
    backup = memory.backup().path
    memory.forget(1)
    assert "sync" not in str(memory.restore(backup)).replace(str(target.parent), "")
    memory.sync_init(target)
    assert holding(memory) == ["Forgotten by mistake"]


def test_a_copied_store_is_a_new_machine(laptop, machine, home, db):
    laptop.remember("From before")
    laptop.sync()
    laptop.close()
    shutil.copytree(db.parent, home / "copy")
    copy = machine("copy")
    copy.remember("On the copy")
    laptop.remember("On the laptop")
    sync(copy, laptop)
    assert holding(copy) == holding(laptop) == ["From before", "On the copy", "On the laptop"]
    assert len(laptop.sync_status().machines) == 2


def test_a_cloned_disk_becomes_a_new_machine_once_the_original_has_written(laptop, db):
    state = db.with_suffix(".sync") / "state.json"
    cloned = state.read_bytes()
    laptop.remember("On the original")
    laptop.sync()
    state.write_bytes(cloned)
    laptop.sync()
    assert len(laptop.sync_status().machines) == 2


def test_joining_needs_the_right_key(laptop, machine, target, home):
    stranger, new = machine("stranger"), machine("new")
    stranger.sync_init(home / "elsewhere")
    before = sorted(target.rglob("*"))
    for key, cause in ((None, "already holds"), (stranger.sync_key(), "does not open")):
        with pytest.raises(SyncError, match=f"{cause}.*--key-file"):
            new.sync_init(target, key=key)
    with pytest.raises(SyncError, match="does not open"):
        laptop.sync_init(target, key=stranger.sync_key())
    with pytest.raises(InvalidInputError, match="not one whole key"):
        new.sync_init(target, key=laptop.sync_key()[:-1])
    assert not new.sync_status().on
    assert sorted(target.rglob("*")) == before


def test_two_first_machines_are_told_and_can_be_joined(laptop, machine, target, home):
    other = machine("other")
    other.remember("Said on the other")
    other.sync_init(home / "not mirrored yet")
    shutil.copytree(home / "not mirrored yet", target, dirs_exist_ok=True)
    assert "uses another key" in laptop.sync().problems[0]
    assert "uses another key" in laptop.health().faults[0]

    paired(other, laptop, target)
    sync(laptop)
    assert holding(laptop) == ["Said on the other"]
    assert laptop.health().faults == ()


@pytest.mark.parametrize(
    "spoil",
    [
        Path.unlink,
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-9]),
        lambda path: path.write_bytes(path.with_name("machine.age").read_bytes()),
        lambda path: path.write_bytes(bytes(33 << 20)),
    ],
    ids=["missing", "empty", "cut short", "another file", "huge"],
)
def test_a_spoiled_file_is_reported_and_written_again(laptop, desktop, target, clock, spoil):
    laptop.remember("Carried with care")
    laptop.sync()
    (shard,) = folder_of(laptop, target).glob("[0-9]*.age")
    spoil(shard)

    assert "1 file of machine" in desktop.sync().incomplete[0]
    assert (len(desktop.health().faults), len(desktop.health().warnings)) == (0, 1)
    clock.advance(2)
    desktop.sync()
    assert "run `th-memory sync` on that machine" in desktop.health().faults[0]

    laptop.sync()
    assert desktop.sync().incomplete == ()
    assert holding(desktop) == ["Carried with care"]


def test_files_may_arrive_one_by_one_in_any_order(laptop, machine, target, home):
    slow = paired(machine("slow"), laptop, home / "mirror")
    first = laptop.remember("First wording").memory
    laptop.update(first.id, content="Second wording")
    laptop.merge(laptop.remember("Apples").memory.id, laptop.remember("Zebras").memory.id)
    laptop.sync()
    for path in sorted(target.rglob("*.age"), reverse=True):
        (home / "mirror" / path.parent.name).mkdir(exist_ok=True)
        shutil.copy(path, home / "mirror" / path.parent.name)
        result = slow.sync()
    assert result.incomplete == ()
    assert holding(slow) == ["Second wording", "Zebras"]
    assert [version.content for version in slow.show(find(slow, "Second").id).versions][:1] == ["First wording"]
    merged = slow.show(find(slow, "Zebras").id)
    assert (merged.memory.metadata, [link.kind for link in merged.links]) == (None, ["merge"])


def test_a_newer_format_is_left_alone_and_the_rest_is_synced(laptop, desktop, target):
    (target / "th-memory-0123456789ab").mkdir()
    write_sealed(laptop, target / "th-memory-0123456789ab" / "machine.age", b"?", version=2)
    laptop.remember("Still travels")
    laptop.sync()
    assert "upgrade th-memory" in desktop.sync().problems[0]
    assert holding(desktop) == ["Still travels"]


def test_entries_that_are_no_memories_are_refused(laptop, target):
    doc = pycrdt.Doc()
    entries = doc.get("memory", type=pycrdt.Map)
    entries['["x","1"]'] = '{"at": "2026-01-01", "fields": {"content": 5, "status": "odd"}}'
    entries["not a key"] = 7
    folder = target / "th-memory-0123456789ab"
    folder.mkdir()
    write_sealed(laptop, folder / f"{zlib.crc32(b'x') % 64:02}.age", doc.get_update())
    write_sealed(laptop, folder / "00.age", b"\xff" * 20)
    (folder / "01.age").mkdir()

    synced = laptop.sync()
    assert "1 entry from other machines could not be stored" in synced.problems[0]
    assert "2 files" in synced.incomplete[0]
    assert everything(laptop) == []


def test_an_unreachable_folder_loses_nothing_and_doctor_notices(laptop, desktop, target, home):
    laptop.remember("Said while away")
    target.rename(home / "unmounted")
    with pytest.raises(SyncError, match="check that it is mounted"):
        laptop.sync()
    assert not target.exists()
    assert "the last sync failed" in laptop.health().faults[0]

    (home / "unmounted").rename(target)
    sync(laptop, desktop)
    assert holding(desktop) == ["Said while away"]
    assert laptop.health().faults == ()


def test_doctor_notices_changes_that_nothing_sends(laptop, clock):
    laptop.remember("Never sent")
    clock.advance(8)
    assert "no run has finished since 2026-01-01" in laptop.health().faults[0]


def test_a_lost_key_or_a_broken_copy_of_the_shards_loses_nothing(laptop, desktop, target, db, sql):
    laptop.remember("Apples")
    sync(laptop, desktop)
    (db.with_suffix(".sync") / "key.txt").unlink()
    with pytest.raises(SyncError, match="missing or holds the wrong key"):
        laptop.sync()
    paired(laptop, desktop, target)
    sql("UPDATE sync_shards SET sealed = x'00'")
    laptop.update(1, importance=0.9)
    sync(laptop, desktop)
    assert [(record.content, record.importance) for record in everything(desktop)] == [("Apples", 0.9)]


def test_the_key_is_in_its_own_file_only(laptop, target, files_holding):
    laptop.remember("Apples")
    laptop.sync()
    laptop.backup()
    laptop.export(include_interactions=True)
    assert files_holding(laptop.sync_key()) == ["key.txt"]
    assert laptop.sync_key().encode() not in decrypted(laptop, target)


@pytest.mark.parametrize("bad", ["--upload-pack=x", "-x.git", "~", "data", "two\nlines"])
def test_a_target_is_no_option_and_does_not_hold_the_key(memory, bad):
    with pytest.raises(InvalidInputError):
        memory.sync_init(bad)


def test_off_stops_and_init_takes_up_again(laptop, desktop, target):
    laptop.remember("Apples")
    laptop.remember("Zebras")
    sync(laptop, desktop)
    laptop.sync_off()
    with pytest.raises(SyncError, match="sync is off"):
        laptop.sync()

    laptop.forget(find(laptop, "Zebras").id)
    laptop.update(find(laptop, "Apples").id, content="Pears")
    laptop.sync_init(target)
    sync(desktop)
    assert holding(laptop) == holding(desktop) == ["Pears"]
    assert len(desktop.sync_status().machines) == 2


def test_removing_a_machine_keeps_its_memories_and_drops_its_files(laptop, desktop, machine, target):
    desktop.remember("Last words")
    desktop.sync()
    folder = folder_of(desktop, target)
    assert len(laptop.sync_remove(folder.name.removeprefix("th-memory-")).machines) == 1
    assert not folder.exists()
    assert holding(paired(machine("new"), laptop, target)) == ["Last words"]


def test_a_move_to_a_new_target_says_that_it_uploaded(laptop, home):
    laptop.remember("Apples")
    laptop.sync()
    assert str(laptop.sync_init(home / "elsewhere")).endswith(": uploaded 1 file that it lacked")
    assert str(laptop.sync()).endswith("nothing new")
