import shutil

import pytest

from th_memory_core import InvalidInputError, Memory, hook

FACT = "currency is THB"


@pytest.fixture
def at(db):
    """Open the one store from a folder."""
    opened = []

    def open_at(folder):
        opened.append(Memory(db, directory=folder))
        return opened[-1]

    yield open_at
    for memory in opened:
        memory.close()


@pytest.fixture
def repository(home, git):
    def create(name, remote=None):
        folder = git(home / name, "init")
        return git(folder, "remote", "add", "origin", remote) if remote else folder

    return create


def knows(memory, topic="currency", **ids):
    return [hit.memory.content for hit in memory.recall(topic, **ids).hits]


def test_two_repositories_with_one_name_are_two_projects(at, repository, db):
    one, two = repository("one/shop"), repository("two/shop")
    at(one).remember(FACT)
    at(one).remember(category="other", key="editor", value="helix")
    hook.prompt(hook.Session(host="claude", session_id="a", directory=str(one), store_path=str(db)), "THB?")
    at(one).distill()
    there = at(two)
    briefing = hook.start(hook.Session(host="claude", session_id="b", directory=str(two), store_path=str(db))).context
    replies = (there.recall("currency"), there.context("currency"), there.recent(), there.profile(), briefing)
    assert not any("thb" in str(reply).lower() for reply in replies)
    assert "helix" in briefing
    assert knows(at(one)) == [FACT]


def test_subfolders_and_worktrees_are_the_same_project(at, repository, git, home):
    shop = git(repository("shop"), "commit", "--allow-empty", "-m", "start")
    git(shop, "worktree", "add", home / "elsewhere")
    (shop / "src/deep").mkdir(parents=True)
    at(shop / "src/deep").remember(FACT)
    assert knows(at(shop)) == knows(at(home / "elsewhere")) == [FACT]
    assert knows(at(home)) == []


@pytest.mark.parametrize(
    "url",
    [
        "git@example.invalid:Acme/shop.git",
        "ssh://git@example.invalid:2222/acme/shop",
        "https://example.invalid/acme/shop/",
        "https://someone:madeuppw@example.invalid/acme/shop.git",
    ],
)
def test_clones_of_one_remote_are_one_project(at, repository, url):
    written = at(repository("first", url)).remember(FACT)
    assert written.memory.project_id == "example.invalid/acme/shop"
    assert knows(at(repository("second", "https://example.invalid/acme/shop.git"))) == [FACT]


def test_adding_changing_and_removing_a_remote_loses_nothing(at, repository, git):
    shop = repository("shop")
    memory = at(shop)
    stated = []
    for change in (
        ("status",),
        ("remote", "add", "origin", "git@example.invalid:acme/shop"),
        ("remote", "rename", "origin", "upstream"),
        ("remote", "set-url", "upstream", "git@example.invalid:acme/store"),
        ("remote", "remove", "upstream"),
    ):
        git(shop, *change)
        assert sorted(knows(memory)) == sorted(stated)
        stated.append(memory.remember(f"currency {change[-1].replace('/', ' ')} {len(stated)}").memory.content)


def test_a_former_id_is_the_same_scope_for_writes(at, repository, git):
    memory = at(shop := repository("shop"))
    memory.remember(FACT)
    memory.remember(category="other", key="indent", value="tabs", scope="project")
    git(shop, "remote", "add", "origin", "git@example.invalid:acme/shop")
    assert memory.remember(FACT).outcome == "reinforced"
    assert memory.remember(category="other", key="indent", value="spaces", scope="project").superseded == (2,)


def test_forgetting_a_project_spares_the_template_that_it_came_from(at, repository, git):
    template, offspring = (repository(name, "git@example.invalid:acme/template") for name in ("a", "b"))
    at(template).remember(FACT)
    at(offspring).stats()
    git(offspring, "remote", "set-url", "origin", "git@example.invalid:client/app")
    at(offspring).remember("alpha")
    assert "acme/template" in at(offspring).forget_project("example.invalid/client/app", apply=True).copies[0]
    assert knows(at(template)) == [FACT]


@pytest.mark.parametrize(
    "urls",
    [
        ("git@ssh.example.invalid:v3/org/team/shop", "https://org@example.invalid/org/team/_git/shop"),
        ("ssh://git@example.invalid:7999/team/shop.git", "https://example.invalid/scm/team/shop.git"),
    ],
)
def test_forges_with_a_path_for_each_protocol(at, repository, urls):
    assert len({at(repository(f"r{n}", url)).stats().project_id for n, url in enumerate(urls)}) == 1


def test_a_project_can_be_named_by_its_folder(at, repository, home):
    shop = repository("shop")
    at(home).remember(FACT, project_id=str(shop))
    assert knows(at(shop)) == knows(at(home), project_id=str(shop)) == [FACT]


def test_a_moved_repository_keeps_its_memories(at, repository, home):
    at(repository("shop")).remember(FACT)
    assert knows(at((home / "shop").rename(home / "renamed"))) == [FACT]


def test_another_clone_at_the_same_path_inherits_nothing(at, repository):
    shop = repository("shop", "git@example.invalid:acme/shop")
    at(shop).remember(FACT)
    shutil.rmtree(shop)
    assert knows(at(repository("shop", "git@example.invalid:other/shop"))) == []


def test_the_environment_and_an_argument_override_the_project(at, repository, monkeypatch):
    memory = at(repository("shop"))
    monkeypatch.setenv("MEMORY_PROJECT", "named")
    memory.remember(FACT)
    assert knows(memory, project_id="other") == []
    monkeypatch.delenv("MEMORY_PROJECT")
    assert (knows(memory), knows(memory, project_id="named")) == ([], [FACT])


def test_each_kind_of_write_has_its_default_scope(at, repository):
    memory = at(repository("shop"))
    written = (
        memory.remember("alpha"),
        memory.remember("bravo", scope="global"),
        memory.remember(category="other", key="k", value="v"),
        memory.remember(category="other", key="k", value="v", scope="project"),
        memory.save_lesson("one", "two", "three"),
        memory.save_lesson("four", "five", "six", scope="global"),
    )
    assert [result.memory.scope for result in written] == [
        "PROJECT",
        "GLOBAL",
        "GLOBAL",
        "PROJECT",
        "PROJECT",
        "GLOBAL",
    ]


def test_project_scope_outside_a_repository_is_refused(memory):
    with pytest.raises(InvalidInputError, match="`project_id`"):
        memory.remember(FACT, scope="project")


@pytest.mark.parametrize("name", ["session_id", "user_id", "project_id"])
def test_a_scoped_memory_is_seen_only_with_its_id(memory, name):
    memory.remember(FACT, **{name: "mine"})
    assert (knows(memory), knows(memory, **{name: "theirs"}), knows(memory, **{name: "mine"})) == ([], [], [FACT])


def test_a_projects_preference_hides_the_global_one_there(memory):
    memory.remember(category="coding_pref", key="indent", value="tabs")
    written = memory.remember(category="coding_pref", key="Indent", value="spaces", project_id="shop")
    assert not written.superseded
    assert not written.conflicts
    assert knows(memory, "indent") == ["[coding_pref] indent = tabs"]
    assert knows(memory, "indent", project_id="shop") == ["[coding_pref] Indent = spaces"]
    assert "tabs" not in f"{memory.profile(project_id='shop')}{memory.briefing(project_id='shop')}"


def test_stating_globally_what_one_project_knows_is_not_a_repeat(memory):
    memory.remember(FACT, project_id="shop")
    memory.remember(FACT, project_id="shop", scope="global")
    assert knows(memory) == [FACT]
