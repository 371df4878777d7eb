"""A store or an export that a release wrote keeps every field. `released/make_data.py` wrote each folder of them."""

import json
import shutil
from pathlib import Path

import pytest

RELEASED = Path(__file__).resolve().parent / "released"


@pytest.fixture(params=["0.1.0", "0.2.0"])
def release(request):
    return RELEASED / request.param


@pytest.fixture
def exported(release):
    """The release's own export of its store, less what describes the act of exporting."""
    document = json.loads((release / "export.json").read_bytes())
    del document["exported_at"], document["version"]
    return document


@pytest.fixture
def old_store(product, release):
    product.db.parent.mkdir()
    shutil.copyfile(release / "memory.db", product.db)
    product.env["MEMORY_PROJECT"] = "example.invalid/shop"


def changes(old, new, path=""):
    """Say where `new` differs from `old`, other than by having more keys."""
    if isinstance(old, dict) and isinstance(new, dict) and not path.endswith(".metadata"):
        for key in old:
            yield from changes(old[key], new[key], f"{path}.{key}") if key in new else [f"{path}.{key} is gone"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from changes(*pair, f"{path}[{index}]")
    # As JSON, in which `true` is not 1.
    elif json.dumps(old, sort_keys=True) != json.dumps(new, sort_keys=True):
        yield f"{path}: {old!r} became {new!r}"


def by_uid(document):
    """An import numbers rows afresh, so put a memory's uid wherever its id stands."""
    uids = {row["id"]: row["uid"] for row in document["memories"]}
    for row in (*document["memories"], *document["preferences"], *document["lessons"]):
        row["id"] = uids[row["id"]]
        if merged := (row.get("metadata") or {}).get("merged_from"):
            row["metadata"]["merged_from"] = [uids[number] for number in merged]
    for link in document["memoryLinks"]:
        link.update(sourceId=uids[link["sourceId"]], targetId=uids[link["targetId"]])
    for row in document["interactions"]["rows"]:
        row.update(id=None, memory_ids=[uids[number] for number in row["memory_ids"]])
    return document


@pytest.mark.usefixtures("old_store")
def test_the_store_opens_with_every_field_unchanged(product, exported):
    assert list(changes(exported, product.export("--include-interactions"))) == []
    assert "sound" in product.cli("doctor")


def test_the_export_imports_with_every_field_unchanged(product, release, exported):
    product.cli("import", "--file", release / "export.json", "--apply")
    assert list(changes(by_uid(exported), by_uid(product.export("--include-interactions")))) == []


@pytest.mark.parametrize("release", ["0.2.0"], indirect=True)
def test_a_new_machine_receives_every_memory_from_the_sync_target(product, release, exported):
    shutil.unpack_archive(release / "sync.zip", target := product.home / "target")
    product.cli("sync", "init", target, "--key-file", release / "sync-key.txt")

    def travelling(document):
        fields = ("uid", "content", "type", "projectId", "tentative", "cues", "paths", "blocks")
        return sorted(json.dumps([row[field] for field in fields]) for row in document["memories"])

    assert travelling(product.export()) == travelling(exported)


@pytest.mark.usefixtures("old_store")
def test_the_store_still_answers(product):
    assert "ห้ามบันทึกเลขบัตรเครดิตลงในล็อก" in product.server().call("recall", topic="บัตรเครดิต")
    assert "package_manager = pnpm" in product.hook("SessionStart", "next", source="startup")


@pytest.mark.usefixtures("old_store")
def test_what_was_forgotten_is_not_learned_again(product):
    """No export shows the hashes of forgotten text."""
    product.transcript("Remember that the spare key is under the blue flowerpot", "Remember that the van is green")
    product.cli("backfill", "claude", "--apply")
    learned = " ".join(row["content"] for row in product.export()["memories"])
    assert "the van is green" in learned
    assert "flowerpot" not in learned
