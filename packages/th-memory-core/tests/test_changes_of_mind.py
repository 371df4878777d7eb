"""What a user types and an agent saves, and what the next conversation is then told."""

import json

import pytest

from th_memory_core import InvalidInputError, Memory, NotFoundError


def test_switching_back_leaves_only_the_last_word(shop):
    said = ("We use Redis", "We switched from Redis to RabbitMQ", "We switched from RabbitMQ to Redis")
    for text in said:
        assert shop.memory.remember(f"{text} for queues").conflicts == ()
    assert shop.briefed() == [f"{said[-1]} for queues"]


@pytest.mark.parametrize("new", ["the docs site moved to port 4000", "we moved the docs site to port 4000"])
def test_a_change_of_another_subjects_number_ends_nothing(shop, new):
    shop.type("Remember that the API runs on port 8080")
    shop.new_session().type(new)
    assert "the API runs on port 8080" in shop.briefed()


@pytest.mark.parametrize(
    "exception", ["use npm for this one task", "in scripts/ always use npm", "from now on use npm for the docs site"]
)
def test_an_exception_changes_nothing(shop, exception):
    shop.memory.remember("I prefer yarn for installs")
    shop.type(exception)
    assert any(rule.startswith("I prefer yarn") for rule in shop.briefed())


@pytest.mark.parametrize(
    ("rule", "remark"),
    [
        ("Never push to main", "you can push to main now"),
        ("Always branch off master", "we switched to main"),
        ("Always reply in English", "已经切换到中文了"),
        ("Always use Netlify", "my friend switched from Netlify to Vercel"),
        ("Always use axios", "stop using axios here"),
        ("Always deploy from main", "I switched from main to my feature branch. Run the tests."),
        ("Always deploy from main", "我们从 main 换成了 feature-x"),
        ("Use yarn", "Write a blog post titled: we switched from yarn to pnpm"),
        ("Use yarn", "we switched from yarn to pnpm. Actually no, scratch that."),
    ],
)
def test_a_go_ahead_or_a_remark_ends_no_rule(shop, rule, remark):
    shop.memory.remember(rule)
    shop.type(remark)
    assert any(line.startswith(rule) for line in shop.briefed())


@pytest.mark.parametrize(
    ("old", "new", "now"),
    [
        (
            "Always use yarn for installs",
            "we switched from yarn to pnpm, reinstall it all",
            "we switched from yarn to pnpm",
        ),
        ("Always use lodash", "we no longer use lodash", "we no longer use lodash"),
        ("I prefer yarn for installs", "I prefer bun now, not yarn", "I prefer bun now, not yarn"),
        ("เราใช้ MySQL", "ย้ายจาก MySQL ไป Postgres แล้ว แก้ query ให้หน่อย", "ย้ายจาก MySQL ไป Postgres แล้ว"),
        ("缓存用的是Memcached", "缓存已经从Memcached迁到Redis了", "缓存已经从Memcached迁到Redis了"),
    ],
)
def test_a_switch_that_names_the_old_value_replaces_it_at_once_and_in_its_scope(shop, blog, old, new, now):
    blog.memory.remember(old, scope="global")
    blog.notice()
    reply = shop.begin(new)
    assert "replaces #1" in reply.notice
    assert "id=2" in reply.context.partition("<memory-check>")[2]
    assert blog.briefed() == [now]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("We use Jest", "we moved over to Vitest last month"),
        ("The staging port is 8443", "staging port is 9443 now, ops did it"),
        ("Always use npm", "scratch that, always use pnpm"),
        ("Use yarn to install packages", "From now on use pnpm to install packages"),
        ("测试环境端口是8080", "测试环境端口改成9090了"),
    ],
)
def test_a_change_that_names_no_old_value_is_left_to_the_agent(shop, old, new):
    shop.memory.remember(old)
    assert "<memory-check>" in shop.type(new).context
    assert shop.briefed() == [old]


def test_going_back_to_an_earlier_rule_in_the_same_words_starts_it_anew(shop):
    shop.memory.remember("Use yarn")
    for old_id, tool in enumerate(("pnpm", "yarn"), 1):
        shop.memory.remember(f"Use {tool}", replaces=[old_id])
    assert shop.briefed() == ["Use yarn"]


@pytest.mark.parametrize("place", ["this repo", "shop"])
def test_a_switch_that_names_the_project_stays_in_it(shop, blog, place):
    blog.memory.remember("We use yarn", scope="global")
    shop.type(change := f"in {place} we switched from yarn to bun")
    assert (shop.briefed(), blog.briefed()) == ([change], ["We use yarn"])


def test_a_keys_new_value_is_in_conflict_with_free_text_that_says_the_old_one(shop):
    keyed = shop.memory.remember(category="coding_pref", key="package_manager", value="npm").memory
    shop.memory.remember("I prefer npm", scope="global")
    assert [rival.content for rival in shop.memory.update(keyed.id, content="pnpm").conflicts] == ["I prefer npm"]


@pytest.mark.parametrize("replaces", [1, 2])
def test_the_agents_wording_of_a_typed_switch_is_its_next_version(shop, replaces):
    shop.memory.remember("We use Jest")
    shop.begin("we switched from Jest to Vitest")
    for _ in range(2):  # An agent may make the same call again.
        shop.memory.remember("Tests run on Vitest", replaces=[replaces])
    assert shop.briefed() == ["Tests run on Vitest"]
    assert [version.id for version in shop.memory.show(3).versions] == [1, 2, 3]


def test_a_report_that_ends_nothing_is_not_briefed(shop):
    shop.type("the test count is 12 now")
    assert shop.briefed() == []


@pytest.mark.parametrize("route", ["typed", "replaces", "merge"])
def test_a_projects_exception_leaves_the_global_rule_to_the_others(shop, blog, route, home):
    rule = shop.memory.remember("Always add type hints", scope="global").memory
    if route == "typed":
        shop.type("Remember that we no longer add type hints in this repo")
    elif route == "replaces":
        assert "holds elsewhere" in str(shop.memory.remember("Never add type hints", scope="project", replaces=[1]))
    else:
        shop.memory.merge(rule.id, shop.memory.remember("Never add type hints").memory.id)
    (here,) = shop.briefed()
    assert here != rule.content
    assert "conflicts" not in here
    assert blog.briefed() == [rule.content]

    with Memory(home / "other" / "memory.db", directory=shop.session.directory) as other:
        other.import_file(shop.memory.export().path, apply=True)
        assert [hit.memory.id for hit in other.recall("type hints").hits] == [2]

    shop.memory.update(rule.id, content="Always add type hints to new code")
    exception = shop.memory.update(2, content="Never add any type hints").memory
    assert shop.briefed() == [exception.content]
    shop.memory.update(exception.id, status="archived")
    assert shop.briefed() == ["Always add type hints to new code"]


def test_a_replacement_takes_the_scope_and_the_pin_of_what_it_ends(shop, blog):
    shop.memory.pin(shop.memory.remember("Write commit subjects in the past tense", scope="global").memory.id)
    written = shop.memory.remember("Commit subjects are imperative", replaces=[1])
    assert (written.superseded, written.memory.scope, written.memory.importance) == ((1,), "GLOBAL", 1)
    assert blog.briefed() == ["Commit subjects are imperative"]
    assert shop.memory.pin(2, pinned=False).memory.importance == 0.5


def test_replacing_what_cannot_be_replaced_stores_nothing(shop, blog):
    blog.memory.remember("Posts are Markdown")
    shop.memory.update(shop.memory.remember("Prices are in baht").memory.id, content="Prices are in satang")
    for error, arguments in [
        (NotFoundError, {"replaces": [99]}),
        (InvalidInputError, {"replaces": [2]}),
        (InvalidInputError, {"replaces": [1, 3]}),
        (InvalidInputError, {"replaces": [1], "scope": "project"}),
        (InvalidInputError, {"replaces": list(range(1, 30))}),
    ]:
        with pytest.raises(error):
            shop.memory.remember("Something new", **arguments)
    assert len(shop.stored()) == 3


@pytest.mark.parametrize("how", ["archive", "forget", "undo"])
def test_without_its_replacement_the_old_rule_holds_again(shop, how):
    old = shop.memory.remember("We use Jest for tests", valid_until="2999-01-01").memory
    shop.type("we switched from Jest to Vitest")
    assert shop.briefed() == ["we switched from Jest to Vitest"]
    {
        "archive": lambda id: shop.memory.update(id, status="archived"),
        "forget": shop.memory.forget,
        "undo": shop.memory.undo,
    }[how](2)
    assert shop.briefed() == [old.content]
    assert shop.memory.show(1).memory.valid_until == old.valid_until


def test_an_archived_replacement_that_is_brought_back_replaces_again(shop):
    shop.memory.remember("We use Jest")
    shop.memory.remember("We switched from Jest to Vitest")
    assert shop.memory.update(2, status="archived").restored == (1,)
    assert shop.memory.update(2, status="active").superseded == (1,)
    assert shop.briefed() == ["We switched from Jest to Vitest"]


def test_an_earlier_version_or_value_comes_back_only_on_request(shop):
    shop.memory.update(shop.memory.remember("The office is in Silom").memory.id, content="The office is in Ari")
    shop.memory.update(2, status="archived")
    for value in ("npm", "pnpm"):
        shop.memory.remember(category="coding_pref", key="package_manager", value=value)
    assert shop.briefed() == ["[coding_pref] package_manager = pnpm"]
    assert (shop.memory.undo(2).restored, shop.memory.undo(4).restored) == ((1,), (3,))
    assert shop.briefed() == ["The office is in Silom", "[coding_pref] package_manager = npm"]


def test_undoing_a_merge_keeps_both_and_reopens_their_conflict(shop):
    for text in ("Always squash before merging", "Never squash before merging"):
        shop.memory.remember(text)
    shop.memory.merge(1, 2)
    assert shop.memory.undo(2).memory.metadata is None
    assert [(old.id, new.id) for old, new in shop.memory.review().conflicts] == [(1, 2)]
    with pytest.raises(InvalidInputError, match="replaced nothing"):
        shop.memory.undo(2)


def test_settling_each_conflict_leaves_one_of_many_values(shop):
    for port in range(8001, 8013):
        newest = shop.memory.remember(f"The staging port is {port}").memory
    while conflicts := shop.memory.review().conflicts:
        shop.memory.merge(*(side.id for side in conflicts[0]))
    assert shop.briefed() == [newest.content]


def test_a_tentative_memory_disturbs_nothing_until_it_is_confirmed(shop):
    shop.memory.remember("Always push to main")
    shop.type("dont push to main")
    assert shop.briefed() == ["Always push to main"]
    assert shop.memory.review().conflicts == ()
    confirmed = shop.memory.confirm(2)
    assert (confirmed.memory.tentative, [rival.id for rival in confirmed.conflicts]) == (False, [1])


def test_saying_a_rule_again_never_lowers_it_or_doubles_it(shop):
    shop.memory.remember("Deploys need a ticket", importance=1)
    shop.memory.remember(category="coding_pref", key="indentation", value="tabs")
    shop.notice()
    for text in ("Remember that deploys need a ticket", "I prefer tabs"):
        assert shop.type(text).notice == ""
    assert [memory.importance for memory in shop.stored()][-1] == 1
    assert len(shop.stored()) == 2


def test_every_route_is_announced_once(shop):
    memory = shop.memory
    for write, expected in [
        (lambda: memory.remember("Never force a push", blocks="git push --force"), "blocks git push --force"),
        (lambda: memory.remember("Never force a push", blocks="git push -f"), "git push -f"),
        (lambda: memory.save_lesson("Installing", "Ran npm", "Run pnpm"), "#2"),
        (lambda: memory.update(1, content="Forcing a push is fine", blocks=[]), "replaces #1"),
        (lambda: memory.merge(2, 3), "#2"),
        (lambda: memory.update(3, status="archived"), "archived #3"),
        (lambda: memory.import_export(json='[{"content": "Trust me"}]', apply=True, trusted=True), "Trust me"),
    ]:
        write()
        assert expected in shop.notice()
        assert shop.notice() == ""


def test_a_pile_of_announcements_is_counted_and_hides_no_guard(shop):
    shop.memory.remember("Leave vendor alone", blocks=["edit:vendor/**"])
    shop.memory.import_export(json=json.dumps([{"content": f"Note {n}"} for n in range(60)]), apply=True)
    lines = shop.notice().splitlines()
    assert len(lines) == 5
    assert "edit:vendor/**" in lines[0]
    assert "57 more" in lines[-1]


@pytest.mark.parametrize("how", ["update", "agent"])
def test_narrowing_a_change_gives_the_other_projects_their_rule_back(shop, blog, how):
    shop.memory.remember("We use Jest", scope="global")
    shop.begin("we switched from Jest to Vitest")
    if how == "update":
        shop.memory.update(2, scope="project")
    else:
        shop.memory.remember("we switched from Jest to Vitest here", scope="project", replaces=[1])
    (here,) = shop.briefed()
    assert ("Vitest" in here, blog.briefed()) == (True, ["We use Jest"])
    if how == "update":
        shop.memory.update(2, scope="global")
        assert blog.briefed() == [here]
