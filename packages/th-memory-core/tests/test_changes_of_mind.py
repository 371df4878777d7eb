"""What a user types and an agent saves, and what the next conversation is then told."""

import json
import re
import time
from itertools import count

import pytest

from th_memory_core import InvalidInputError, Memory, NotFoundError, hook


class Project:
    """A repository with a hook and a server in it."""

    sessions = count()

    def __init__(self, db, folder):
        self.memory = Memory(db, directory=folder)
        self.session = hook.Session(host="claude", session_id="", directory=str(folder), store_path=str(db))
        self.new_session()

    def new_session(self):
        self.session = self.session.replace(session_id=f"s{next(self.sessions)}")
        return self

    def type(self, text):
        return hook.prompt(self.session, text)

    def briefed(self):
        text = hook.start(self.new_session().session).context
        return sorted(re.findall(r"(?m)^\[\d+\] \(\S+\) (.*)", text))

    def notice(self):
        return hook.start(self.new_session().session).notice

    def stored(self):
        return [hit.memory for hit in self.memory.browse(everywhere=True, include_history=True).hits]


@pytest.fixture
def clock():
    return time.time


@pytest.fixture
def projects(db, git, home):
    both = [Project(db, git(home / name, "init")) for name in ("shop", "blog")]
    yield both
    for project in both:
        project.memory.close()


@pytest.fixture
def shop(projects):
    return projects[0]


@pytest.fixture
def blog(projects):
    return projects[1]


def test_switching_back_leaves_only_the_last_word(shop):
    said = ("We use Redis", "We switched from Redis to RabbitMQ", "We switched from RabbitMQ to Redis")
    for text in said:
        assert shop.memory.remember(f"{text} for queues").conflicts == ()
    assert shop.briefed() == [f"{said[-1]} for queues"]


@pytest.mark.parametrize(
    ("old", "new", "now"),
    [
        ("Always use lodash for collections", "no more lodash, the built-in methods are enough", "built-in"),
        ("Remember that we use Jest", "we moved over to Vitest last month", "Vitest"),
        ("Remember that the staging port is 8443", "the staging port moved to 9443, so put it in compose", "9443"),
        ("记住测试环境端口是 8081", "测试环境端口已经改成 8600 了", "8600"),
        ("记住，缓存用的是Memcached", "缓存已经从Memcached迁到Redis了", "Redis"),
    ],
)
def test_a_reported_change_ends_the_rule_and_names_what_follows(shop, old, new, now):
    shop.type(old)
    shop.new_session().type(new)
    (rule,) = shop.briefed()
    assert now in rule
    assert "compose" not in rule


@pytest.mark.parametrize("new", ["the docs site moved to port 4000", "we moved the docs site to port 4000"])
def test_a_change_of_another_subjects_number_ends_nothing(shop, new):
    shop.type("Remember that the API runs on port 8080")
    shop.new_session().type(new)
    assert "the API runs on port 8080" in shop.briefed()


def test_going_back_to_an_earlier_rule_in_the_same_words_starts_it_anew(shop):
    for tool in ("yarn", "pnpm", "yarn"):
        shop.new_session().type(f"From now on use {tool} to install packages")
    (rule,) = shop.briefed()
    assert "yarn" in rule


@pytest.mark.parametrize(
    ("old", "new", "now"),
    [
        ("I prefer yarn for installs", "I prefer bun now, not yarn", "bun"),
        ("I prefer yarn for installs", "we switched from yarn to pnpm", "pnpm"),
        ("ตอบเป็นภาษาไทยเสมอ", "ไม่ต้องตอบเป็นภาษาไทยแล้ว ตอบเป็นภาษาอังกฤษ", "อังกฤษ"),
    ],
)
def test_a_change_to_a_global_rule_is_global(shop, blog, old, new, now):
    blog.type(old)
    assert "replaces #1" in shop.type(new).notice
    (rule,) = blog.briefed()
    assert now in rule


@pytest.mark.parametrize(
    "exception", ["use npm for this one task", "in scripts/ always use npm", "from now on use npm for the docs site"]
)
def test_an_exception_changes_nothing(shop, exception):
    shop.type("I prefer yarn for installs")
    shop.type(exception)
    assert any(rule.startswith("I prefer yarn") for rule in shop.briefed())


@pytest.mark.parametrize(
    ("old", "new", "now"),
    [
        ("Always use yarn for installs", "we moved to pnpm yesterday, reinstall it all", "we moved to pnpm yesterday"),
        ("Always use npm", "scratch that, always use pnpm", "always use pnpm"),
        ("Remember that the staging port is 8443", "staging port is 9443 now, ops did it", "staging port is 9443 now"),
        ("Remember that we use Python 3.10", "we upgraded to Python 3.12", "we upgraded to Python 3.12"),
        ("We decided to use Jest", "we migrated to vitest so write the new test with that", "we migrated to vitest"),
        ("จำไว้ว่าเราใช้ MySQL", "ย้ายจาก MySQL ไป Postgres แล้ว แก้ query ให้หน่อย", "ย้ายจาก MySQL ไป Postgres แล้ว"),
        ("ตอบเป็นภาษาไทยนะ อ่านอังกฤษไม่คล่อง", "ต่อไปนี้ตอบเป็นภาษาอังกฤษ", "ต่อไปนี้ตอบเป็นภาษาอังกฤษ"),
        ("记住，测试环境端口是8080", "测试环境端口改成9090了", "测试环境端口改成9090了"),
        ("Always squash commits", "never squash commits", "never squash commits"),
        ("Always use bun", "we switched from pnpm to bun", "Always use bun"),
    ],
)
def test_a_reported_change_leaves_one_memory_without_the_errand(shop, old, new, now):
    shop.type(old)
    shop.type(new)
    assert [rule.partition(" (stated")[0] for rule in shop.briefed()] == [now]


@pytest.mark.parametrize(
    ("rule", "remark"),
    [
        ("Never push to main", "you can push to main now"),
        ("Always branch off master", "we switched to main"),
        ("Always reply in English", "已经切换到中文了"),
        ("Always use Netlify", "my friend switched from Netlify to Vercel"),
        ("Always use axios", "stop using axios here"),
    ],
)
def test_a_go_ahead_or_a_remark_ends_no_rule(shop, rule, remark):
    shop.type(rule)
    shop.type(remark)
    assert any(line.startswith(rule) for line in shop.briefed())


def test_a_report_that_ends_nothing_is_not_briefed(shop):
    shop.type("the test count is 12 now")
    assert shop.briefed() == []


@pytest.mark.parametrize("change", ["in shop we use bun now", "I prefer bun for shop from now on"])
def test_a_change_that_names_the_project_stays_in_it(shop, blog, change):
    blog.type("I prefer yarn")
    shop.type(change)
    assert (shop.briefed(), blog.briefed()) == ([change], ["I prefer yarn"])


@pytest.mark.parametrize("route", ["typed", "replaces", "merge"])
def test_a_projects_exception_leaves_the_global_rule_to_the_others(shop, blog, route, home):
    rule = shop.memory.remember("Always add type hints", scope="global").memory
    if route == "typed":
        shop.type("From now on never add type hints in this repo")
    elif route == "replaces":
        assert "holds elsewhere" in str(shop.memory.remember("Never add type hints", scope="project", replaces=[1]))
    else:
        shop.memory.merge(rule.id, shop.memory.remember("Never add type hints").memory.id)
    (here,) = shop.briefed()
    assert "never" in here.lower()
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


def test_editing_a_keyed_preference_ends_its_restatement(shop):
    keyed = shop.memory.remember(category="coding_pref", key="package_manager", value="npm").memory
    shop.memory.remember("I prefer npm", scope="global")
    shop.memory.update(keyed.id, content="pnpm")
    assert shop.briefed() == ["[coding_pref] package_manager = pnpm"]


@pytest.mark.parametrize(
    ("typed", "saved"),
    [
        ("Remember that I prefer tabs", {"category": "coding_pref", "key": "indentation", "value": "tabs"}),
        ("Remember that I prefer tabs", {"content": "I prefer tabs"}),
        ("from now on always use pnpm. now fix the login page", {"content": "Install packages with pnpm, never npm"}),
        ("dont push to main", {"content": "Never push to the main branch", "blocks": ["git push origin main"]}),
        ("ต่อไปนี้ให้สำรองฐานข้อมูลก่อน deploy เสมอ", {"content": "Back up the database before every deploy"}),
        ("ต่อไปนี้ตอบสั้นๆ เสมอ", {"content": "The user wants terse responses"}),
        ("以后总是用中文回答", {"content": "Reply in Chinese"}),
        ("From now on always be concise", {"content": "Keep explanations to a minimum", "cues": "concise answers"}),
        ("Always use pnpm", {"content": "The package manager is pnpm"}),
        ("ห้ามแก้ไฟล์ที่ generate มาเด็ดขาด", {"content": "ห้ามแก้ไขไฟล์ที่ถูก generate ด้วยมือ"}),
        ("ต่อไปนี้ถามก่อนลบไฟล์ทุกครั้ง", {"content": "Ask for confirmation before deleting any file"}),
        ("we switched from pnpm to bun", {"content": "Use bun for installs"}),
        ("ตอบเป็นภาษาไทยนะ อ่านอังกฤษไม่ค่อยคล่อง", {"content": "ตอบผู้ใช้เป็นภาษาไทย"}),
        ("I prefer short commit messages", {"content": "เขียน commit message ให้สั้น"}),
    ],
)
def test_what_the_agent_saves_takes_the_place_of_what_was_captured(shop, typed, saved):
    shop.type(typed)
    (captured,) = shop.stored()
    written = shop.memory.remember(**saved).memory
    assert shop.stored() == [written]
    assert (written.id, written.origin, written.source) == (captured.id, shop.session.session_id, "explicit")
    assert not written.tentative
    assert captured.scope in ("PROJECT", written.scope)
    shop.memory.forget(written.id)
    assert shop.briefed() == []
    assert shop.memory.recent().interactions == ()


@pytest.mark.parametrize(
    ("typed", "saved", "survivor"),
    [
        ("Always use pnpm. Never commit to main.", "Do not commit directly to the main branch", "Always use pnpm"),
        ("Always use pnpm. Never commit to main.", "ใช้ pnpm เสมอ", "Never commit to main"),
        ("ตอบเป็นภาษาไทยเสมอ", "Name Thai fonts in the stylesheet", "ตอบเป็นภาษาไทยเสมอ"),
        ("Never push to main", "Never force push", "Never push to main"),
        ("Always use pnpm", "The pnpm store is on another disk", "Always use pnpm"),
        ("ตอบเป็นภาษาไทยเสมอ", "Run the linter before pushing", "ตอบเป็นภาษาไทยเสมอ"),
        ("Remember that I prefer tabs", "The staging port is 5433", "I prefer tabs"),
        ("Remember that I prefer tabs", "Run the linter before pushing", "I prefer tabs"),
        (
            "Always run the tests before a commit. Why is checkout slow?",
            "Payment tests need Docker",
            "Always run the tests before a commit",
        ),
    ],
)
def test_another_statement_of_the_same_turn_survives(shop, typed, saved, survivor):
    shop.type(typed)
    shop.memory.remember(saved)
    assert shop.briefed() == sorted([saved, survivor])


def test_saying_again_what_the_agent_reworded_does_not_double_it(shop):
    shop.type("Always use pnpm. Never push to main.")
    saved = ["Never push to main; open a PR instead", "Use pnpm for package management"]
    for text in saved:
        shop.memory.remember(text)
    shop.notice()
    for text in ("always use pnpm", "from now on never push to main"):
        assert shop.type(text).notice == ""
    shop.type("Never force push")
    assert shop.briefed() == ["Never force push", *saved]


def test_the_agents_wording_keeps_what_the_captured_change_replaced(shop):
    shop.memory.remember("We use Jest")
    shop.type("we switched from Jest to Vitest")
    for replaces in ([1], [2]):
        shop.memory.remember("Tests run on Vitest", replaces=replaces)
    assert shop.briefed() == ["Tests run on Vitest"]
    shop.memory.undo(2)
    assert shop.briefed() == ["We use Jest"]


def test_a_save_belongs_to_the_session_that_said_it(shop, blog):
    shop.type("Always round invoices to two decimals")
    first = shop.session.session_id
    shop.new_session().type("fix the footer")
    blog.type("Always round invoices up")
    assert shop.memory.remember("Invoices are rounded to two decimals").memory.origin == first


def test_an_order_turns_firm_in_the_third_conversation(shop):
    for text in ("dont push to main", "dont push to main", "please do not push to main. fix the footer"):
        assert shop.new_session().type(text).notice == ""
    assert shop.briefed() == []
    assert "#1" in shop.type("don't push directly to main").notice
    assert shop.briefed() == ["dont push to main"]


def test_a_limit_that_comes_with_task_after_task_turns_firm(shop):
    for task in ("fix the header", "rename the column", "implement the export"):
        shop.new_session().type(f"{task}. dont push to main. dont use regexes")
    assert shop.briefed() == ["dont push to main"]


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
    shop.type("we switched from Jest to Vitest")
    if how == "update":
        shop.memory.update(2, scope="project")
    else:
        shop.memory.remember("we switched from Jest to Vitest here", scope="project", replaces=[1])
    (here,) = shop.briefed()
    assert ("Vitest" in here, blog.briefed()) == (True, ["We use Jest"])
    shop.memory.update(2, scope="global")
    assert blog.briefed() == [here]
