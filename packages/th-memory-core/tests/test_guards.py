"""Guards and path rules: what the hook does at the moment of action."""

import os
import shlex
import shutil
import subprocess
import time
from contextlib import closing

import apsw
import pytest

from th_memory_core import Memory, hook
from th_memory_core.hook import Reply, ToolCall

PUSH = ToolCall(tool="Bash", command="git push --force")


@pytest.fixture
def shop(git, home):
    return git(home / "shop", "init", "-b", "main")


@pytest.fixture
def memory(db, shop):
    with Memory(db, directory=shop) as opened:
        yield opened


@pytest.fixture
def talk(talk, shop):
    return talk.replace(directory=str(shop))


@pytest.fixture
def guard(memory):
    return memory.remember(content="Never force-push", blocks=["git push --force"]).memory.id


def shell(command):
    return ToolCall(tool="Bash", command=command)


def edit(*paths):
    return ToolCall(tool="Edit", paths=tuple(map(str, paths)), edits=True)


def read(path):
    return ToolCall(tool="Read", paths=(str(path),))


def denied(talk, call=PUSH):
    return bool(hook.before_tool(talk, shell(call) if isinstance(call, str) else call).refusal)


def test_a_guard_denies_every_try_in_every_conversation_and_after_a_compaction(talk, guard):
    assert hook.before_tool(talk, shell("git push")) == Reply()
    refusal = hook.before_tool(talk, PUSH).refusal
    assert all(part in refusal for part in (f"[{guard}] Never force-push", "ask the user", f"allow {guard}"))
    assert [denied(talk), denied(talk), denied(talk.replace(session_id="s2"))] == [True] * 3
    hook.start(talk)
    assert denied(talk)


LIFTS = [
    *("allow 1", "Allow #1.", "yes, allow 1", "ok allow 1 please", "No problem, allow 1!", "allow 1 and push again"),
    *(
        "Don't rebase. Just allow 1",
        "it isn't shared, so allow 1",
        "allow 1, then tell me how it went",
        "allow 7 and 1",
    ),
    *(
        "อนุญาต 1",
        "โอเค อนุญาต #1 ครับ",
        "อนุญาต1",
        "I said allow 1",
        "Is it stuck? allow 1",
        "the build is green\nallow 1",
    ),
    *("allow 7, allow 1", "好的，allow 1。", "```\nlog\n```\nallow 1"),
    *("go ahead and allow #1", "I allow 1", "ok you can force push this once, allow 1", "fine, I'll allow 1"),
    *("I'm happy to allow 1", "you can allow 1", "it's my branch allow 1", "allow 1, but don't touch main"),
    *(
        "no worries allow 1",
        "allow 1, no problem",
        "allow 1 👍",
        "allow 1, don't allow 7",
        "allow 1. Wait for CI first",
    ),
    *("ไม่เป็นไร อนุญาต 1", "ไม่มีปัญหา อนุญาต 1", "branch นี้ไม่มีใครใช้ อนุญาต 1", "อนุญาติ 1", "อนุญาต ๑"),
]
NO_LIFTS = [
    *("the quantity field should allow 1", "change the limit to allow 1", "For concurrent uploads, only allow 1"),
    *("make the form allow 1", "it'll normally allow 1", "maybe later I'll allow 1", "allow 1, 2 or 3 retries"),
    *("allow 1. Actually no, don't.", "allow 1... no wait", "allow 1\nnever mind", "allow 1. Hm, do not allow 1"),
    *("allow 1 👎", "no problem but don't allow 1", "ไม่มีทาง อนุญาต 1", "ไม่มีใครอนุญาต 1", "แก้ฟอร์มให้อนุญาต 1"),
    *("allow 1 retry", "allow 12", "allow 1.5", "allow 1,000", "allow 1 and 2 retries", "disallow 1", "allow 2"),
    *("don't allow 1", "Never allow 1.", "I won’t allow #1", "do not, in any case, allow 1", "do not\nallow 1"),
    *("ไม่อนุญาต 1", "ห้ามอนุญาต 1", "อย่าเพิ่ง allow 1", "อนุญาต 1 ครั้ง", "อนุญาต 1 ไหม", "不要 allow 1"),
    *("allow 1?", "should I allow 1", "what happens if I allow 1", "wait until I say allow 1", "Please type: allow 1"),
    *('it wants "allow 1"', "`allow 1`", "```\nallow 1\n```", "> allow 1", "<private>allow 1</private>", "--allow 1"),
    "Here is the log:\nstarting\nallow 1",
]


@pytest.mark.parametrize(("prompts", "lifts"), [(LIFTS, True), (NO_LIFTS, False)])
def test_only_the_users_plain_words_lift_a_guard(talk, guard, prompts, lifts):
    def is_lifted(prompt):
        is_told = "lifted" in hook.prompt(talk, prompt).notice
        assert is_told != denied(talk)
        return is_told

    assert [prompt for prompt in prompts if is_lifted(prompt) != lifts] == []


@pytest.mark.parametrize("prompt", ["allow 1 for now", "allow rule 1", '"allow 1"', "Allow: 1", "อนุญาตข้อ ๑"])
def test_a_near_miss_after_a_refusal_is_told_what_to_type(talk, guard, prompt):
    assert "type allow" not in hook.prompt(talk, prompt).notice
    assert denied(talk)
    assert "type allow" not in hook.prompt(talk, "allow 12 retries").notice
    assert denied(talk)
    hint = hook.prompt(talk, prompt).notice
    assert "type allow 1 " in hint
    hook.prompt(talk, hint)
    assert denied(talk)


def test_a_lift_follows_a_rule_that_is_reworded_before_or_after_it(memory, talk, guard):
    memory.remember("Never publish", blocks=["npm publish"])
    assert denied(talk)
    reworded = memory.update(guard, content="Avoid force pushes").memory.id
    assert f"#{reworded} until" in hook.prompt(talk, f"allow {guard}").notice
    assert not denied(talk)
    memory.remember("Do not rewrite remote history", replaces=[reworded])
    assert [denied(talk), denied(talk, "npm publish")] == [False, True]
    hook.prompt(talk, "go on")
    assert denied(talk)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda memory: memory.update(1, blocks=[]), "no longer blocks git push --force"),
        (lambda memory: memory.update(1, blocks=["npm publish"]), "no longer blocks git push --force"),
        (lambda memory: (memory.update(1, blocks=[]), memory.pin(1)), "no longer blocks git push --force"),
        (lambda memory: memory.update(1, status="archived"), "no longer blocks git push --force"),
        (lambda memory: memory.update(1, valid_from="2999-01-01"), "does not hold here"),
        (lambda memory: memory.update(1, project_id="elsewhere"), "does not hold here"),
        (lambda memory: memory.forget(1), "forgot guard #1 (no longer blocks"),
        (lambda memory: (memory.update(1, blocks=[]), memory.forget(1)), "forgot guard #1 (no longer blocks"),
    ],
)
def test_the_user_is_told_once_of_a_guard_that_ends_before_any_refusal(memory, talk, guard, change, said):
    assert said not in hook.start(talk).notice
    change(memory)
    notice = hook.after_own_tool(talk).notice
    assert said in notice
    assert ("force" in notice) != ("forgot" in said)
    assert (hook.after_own_tool(talk).notice, denied(talk)) == ("", False)


def test_undoing_the_rule_that_brought_a_guard_is_told_too(memory, talk):
    memory.remember("Push with care")
    memory.remember("Never force-push", blocks=["git push --force"], replaces=[1])
    hook.start(talk)
    memory.undo(2)
    assert "no longer blocks git push --force" in hook.after_own_tool(talk).notice


def test_our_own_words_pasted_back_lift_nothing(talk, guard):
    for text in (hook.before_tool(talk, PUSH).refusal, hook.prompt(talk, "allow 1").notice):
        for pasted in (text, " ".join(text.split()), text.replace('"', "")):
            hook.prompt(talk, pasted)
            assert denied(talk)


def test_a_lift_is_for_one_guard_and_conversation_until_the_next_prompt(memory, talk, guard):
    memory.remember("Never publish", blocks=["npm publish"])
    hook.prompt(talk, f"allow {guard}")
    hook.start(talk)
    assert [denied(talk), denied(talk, "git push -f origin a")] == [False, False]
    assert [denied(talk, "git push -f && npm publish"), denied(talk.replace(session_id="s2"))] == [True, True]
    hook.prompt(talk, "go on")
    assert denied(talk)


@pytest.mark.parametrize("lock", ["", "BEGIN IMMEDIATE"])
def test_a_script_and_a_scheduled_prompt_lift_nothing_and_end_a_lift(talk, guard, db, lock):
    with closing(apsw.Connection(str(db))) as holder:
        holder.execute(lock)
        hook.turn_ended(talk, "Later.", scheduled=["allow 1"])
    for how in ({"author": "unknown"}, {"maybe_scheduled": True}):
        hook.prompt(talk, "yes, allow 1")
        hook.prompt(talk, "allow 1", **how)
        assert denied(talk)


@pytest.mark.parametrize("form", ["allow 1. {}", "{} allow 1"])
def test_a_scheduled_prompt_that_its_host_reported_in_part_lifts_nothing(talk, guard, db, form):
    prompt = form.format("Then go on with the release. " * 50)
    with closing(apsw.Connection(str(db))) as holder:
        holder.execute("BEGIN IMMEDIATE")
        hook.turn_ended(talk, "Later.", scheduled=[prompt[:1000]])
    hook.prompt(talk, prompt, maybe_scheduled=True)
    assert denied(talk)
    hook.prompt(talk, prompt)
    assert not denied(talk)


@pytest.mark.parametrize("state", ["capture off", "excluded", "writing", "exclusive", "damaged"])
@pytest.mark.hook_problems
def test_guard_and_lift_need_no_write_to_the_store(memory, talk, guard, db, monkeypatch, state):
    if state == "capture off":
        monkeypatch.setenv("MEMORY_CAPTURE", "off")
    elif state == "excluded":
        memory.exclude_project()
    elif state == "damaged":
        db.with_name("memory.db-damaged").touch()
    memory.close()
    monkeypatch.setattr("th_memory_core.startup.opening.HOOK_BUSY_TIMEOUT_S", 0.01)
    with closing(apsw.Connection(str(db))) as holder:
        locks = {"writing": "BEGIN IMMEDIATE", "exclusive": "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE"}
        holder.execute(locks.get(state, "")).fetchall()
        assert [denied(talk), denied(talk)] == [True, True]
        hook.prompt(talk, "allow 1")
        assert not denied(talk)
        hook.prompt(talk, "go on")
        assert denied(talk)
    assert denied(talk)


@pytest.mark.parametrize(
    "change",
    [
        lambda memory: memory.update(1, blocks=[]),
        lambda memory: memory.update(1, status="archived"),
        lambda memory: memory.update(1, valid_until="2001-01-01", valid_from="2000-01-01"),
        lambda memory: memory.update(1, project_id="elsewhere"),
        lambda memory: memory.remember("Push as you like", replaces=[1], blocks=[]),
        lambda memory: memory.forget(1),
    ],
)
@pytest.mark.parametrize("seen", [True, False])
def test_ending_a_guard_that_has_just_refused_frees_nothing_and_the_user_is_told(memory, talk, guard, change, seen):
    assert denied(talk)
    assert "refused a call" not in hook.after_own_tool(talk).notice
    change(memory)
    replies = [hook.after_own_tool(talk)] if seen else []
    retries = [hook.before_tool(talk, call) for call in (PUSH, shell("sleep 1; git push -f"))]
    assert all(retry.refusal for retry in retries)
    assert ["#1 was changed" in reply.notice for reply in replies + retries].count(True) == 1
    assert not denied(talk, "git push")
    hook.prompt(talk, "that is fine")
    assert not denied(talk)


def test_a_change_in_a_host_that_shows_nothing_is_told_in_the_next(memory, talk, guard, files_holding):
    assert denied(talk)
    memory.forget(guard)
    hook.after_own_tool(talk, notify=False)
    assert "#1 was changed or removed" in hook.start(talk.replace(session_id="s2")).notice
    assert files_holding("--force") == []


def test_a_line_too_long_to_read_is_denied_only_where_a_guard_holds(memory, talk):
    line = "cat > a <<A\n" + "text\n" * 50_000 + "A\nls"
    memory.remember("Never publish", blocks=["npm publish"], project_id="elsewhere")
    assert not denied(talk, line)
    memory.remember("Never publish", blocks=["npm publish"])
    assert "too long" in hook.before_tool(talk, shell(line)).refusal


@pytest.fixture
def clone(memory, shop, git, home):
    """On `topic`, and one commit ahead of its remote in every branch."""
    memory.remember("Never push to master", blocks=["git push origin master"])
    git(home / "origin.git", "init", "--bare")
    git(shop, "remote", "add", "origin", home / "origin.git")
    git(shop, "commit", "--allow-empty", "-m", "Start")
    git(shop, "branch", "-m", "master")
    git(shop, "branch", "topic")
    git(shop, "push", "-u", "origin", "master", "topic")
    git(shop, "commit", "--allow-empty", "-m", "More")
    git(shop, "checkout", "-B", "topic")
    memory.update(1, scope="global")
    return shop


PUSHES = [
    *("", "origin", "-u origin HEAD", "origin @", "origin topic", "origin topic:master", "origin master:topic"),
    *(
        "origin HEAD:refs/heads/master",
        "origin topic:other master",
        "origin +HEAD:master",
        "--all",
        "--tags",
        "origin :",
    ),
    *("--repo master origin topic", "--mirror origin", "origin 'refs/heads/*:refs/heads/*'"),
]


@pytest.mark.skipif(os.name == "nt", reason="git there may be a stand-in")
@pytest.mark.parametrize(
    "setting",
    [
        *(
            "",
            "push.default=current",
            "push.default=matching",
            "push.default=nothing",
            "remote.origin.push=HEAD:master",
        ),
        "push.default=upstream branch.topic.merge=refs/heads/master",
    ],
)
@pytest.mark.parametrize("branch", ["master", "topic"])
def test_a_push_is_denied_exactly_when_git_would_change_that_branch(talk, clone, git, branch, setting):
    git(clone, "checkout", branch)
    for pair in setting.split():
        git(clone, "config", *pair.split("="))

    def changes_master(push):
        argv = ["git", "push", "--dry-run", "--porcelain", *shlex.split(push)]
        return ":refs/heads/master\t" in subprocess.run(argv, cwd=clone, capture_output=True, text=True).stdout

    assert [push for push in PUSHES if denied(talk, f"git push {push}") != changes_master(push)] == []


def test_a_push_is_judged_in_the_folder_and_on_the_branch_where_it_runs(talk, clone, git, home):
    git(clone, "worktree", "add", home / "release", "master")
    (home / "aliases").write_text(
        "[alias]\n up = push origin HEAD:master\n ship = !git fetch && git push origin master"
    )
    git(clone, "config", "include.path", home / "aliases")
    calls = [
        *map(shell, ("git -C ../release push", "cd ~/release && git push origin HEAD", "git up", "git ship")),
        *map(shell, ("cd ../release; git push origin $(git branch --show-current)", "B=master; git push origin $B")),
        *map(shell, ("git branch -M master && git push origin HEAD", "git push origin :master")),
        shell("git push").replace(folder="../release"),
    ]
    others = [
        *map(shell, ("(cd ../release; ls); git push", "cd ../release && git switch -c fix && git push -u origin HEAD")),
        *map(shell, ("git checkout master -- a && git push", "git push -n origin master", "git push other master")),
    ]
    assert [call for call in calls + others if denied(talk, call)] == calls
    shutil.rmtree(home / "release")
    git(clone, "worktree", "prune")
    assert denied(talk, "git checkout master && git merge topic && git push")


def test_a_push_of_the_branch_that_git_names_is_a_push_of_that_branch(talk, clone, git):
    name = "$(git branch --show-current)"
    calls = [
        *(f"B={name} && git push origin $B", f"git push origin HEAD:{name}", f"git push origin +{name}:{name}"),
        'export B="$(git rev-parse --abbrev-ref HEAD)"; git push origin "HEAD:refs/heads/${B}"',
        f"B={name}; git switch -c fix; git push origin $B",
    ]
    others = [
        *(f"git switch -c fix; B={name}; git push origin $B", f"git push origin HEAD:backup/{name}"),
        *(f"B={name}; B=$(date +%s); git push origin $B", "B=$(git rev-parse --short HEAD); git push origin $B"),
        f"B={name}; git push origin $B:topic $OTHER",
    ]
    assert not any(denied(talk, call) for call in calls)
    git(clone, "checkout", "master")
    assert [call for call in calls + others if denied(talk, call)] == calls


def test_a_file_is_edited_by_whatever_puts_another_in_its_place(memory, talk, shop):
    memory.remember("Leave it alone", blocks=["edit:.env", "edit:vendor/**"])
    for name in ("web", "vendor"):
        (shop / name).mkdir()
    calls = [
        *("cp ../other/.env .", "mv /tmp/.env .", "cp ../other/.env web", "cp -t web ../.env", "cp $A vendor/"),
        *("ln -s ../x/.env .env", "ln -s ../x/.env", "rsync -a ../x/.env ./", "rsync -a x/ vendor/x/ --delete"),
        *("git restore .env", "git restore -SW .env", "git checkout main -- .env", "git checkout --theirs .env"),
        *("curl -o .env a.invalid", "curl -fsSLo .env a.invalid", "wget --output-document=.env a.invalid"),
    ]
    others = [
        *("cp .env .env.bak", "cp .env /tmp/", "cp .env.example web", "ln -s .env link", "rsync -n ../x/.env ."),
        *("rsync -a --exclude .env ../x/ ./", "rsync -a ../x/ ./ --exclude .env", "rsync .env host:app/"),
        *("git restore --staged .env", "git checkout vendor/next", "git checkout vendor/next -- a", "git diff -- .env"),
        *("git restore -s vendor/next a", "curl -T .env a.invalid", "curl -O a.invalid/vendor/a", "cp", "mv -t"),
    ]
    assert [call for call in calls + others if denied(talk, call)] == calls


def test_a_plus_before_a_refspec_is_force(talk, guard):
    lines = ['git push origin "+HEAD:release"', "git push origin a +b", "git push --mirror", "git push origin a+b"]
    assert [denied(talk, line) for line in lines] == [True, True, True, False]


def test_an_edit_is_judged_in_the_tree_where_the_file_lies(memory, talk, shop, git, home):
    memory.remember("Leave it alone", blocks=["edit:/.env"])
    memory.remember("Validate input with zod", paths=["api/**"])
    git(shop, "commit", "--allow-empty", "-m", "Start")
    trees = [home / "fix", shop / ".claude/worktrees/a"]
    for tree in trees:
        git(shop, "worktree", "add", tree)
    calls = [
        *(edit(tree / ".env") for tree in trees),
        *map(shell, ("cd ../fix && echo a >> .env", "git -C ../fix rm .env", "Remove-Item ~/fix/.env")),
        shell("touch .env").replace(folder=str(home / "fix")),
        shell("touch ../.env").replace(folder="web"),
    ]
    others = [edit(git(home / "blog", "init") / ".env"), shell("touch .env").replace(folder="web")]
    assert [call for call in calls + others if denied(talk, call)] == calls
    assert denied(talk.replace(directory=str(trees[0])), edit(shop / ".env"))
    assert "zod" in hook.after_tool(talk, read(home / "fix/api/a.py")).context


def test_another_projects_guard_holds_for_what_a_call_does_there(memory, talk, git, home):
    memory.remember("Never publish", blocks=["npm publish", "edit:dist/"], project_id=str(git(home / "blog", "init")))
    calls = ["cd ../blog && npm publish", "touch ../blog/dist/a", "npm publish", "touch dist/a"]
    assert [denied(talk, call) for call in calls] == [True, True, False, False]


def test_a_teams_guard_holds_while_a_busy_store_cannot_follow_its_files(memory, talk, guard, shop, db):
    memory.share([guard])
    assert denied(talk.replace(session_id="s2"))
    next(shop.glob(".*/**/*force*.md")).with_name("other.md").write_text("Invoices are in satang")
    with closing(apsw.Connection(str(db))) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert denied(talk)


def test_a_path_rule_reaches_each_agent_once(memory, talk):
    memory.remember(content="Validate input with zod", paths=["api/**"])
    hook.start(talk)
    hook.briefing(talk, "b")
    agents = ["a", "", "b", "a", "", "b"]
    shown = ["zod" in hook.after_tool(talk, read("api/a.py"), agent_id=agent).context for agent in agents]
    assert shown == [True] * 3 + [False] * 3


@pytest.mark.parametrize(("scope", "said"), [(None, "replaces #1"), ("project", "overrides #1 here")])
def test_the_user_is_told_when_a_guard_ends_with_its_rule(memory, talk, scope, said):
    memory.remember(content="Never force-push", blocks=["git push --force"], scope="global")
    hook.start(talk)
    memory.remember(content="Push with a lease", replaces=[1], scope=scope, blocks=[])
    assert f"({said}; no longer blocks git push --force)" in hook.prompt(talk, "go on").notice
    assert not hook.before_tool(talk, PUSH).refusal


@pytest.mark.parametrize(
    "change",
    ["trusted = 0", "tentative = 1", "status = 'archived'", "owner = 'PROJECT:another'", "valid_until = valid_from"],
)
def test_only_a_firm_trusted_memory_that_holds_here_blocks(talk, guard, sql, change):
    sql(f"UPDATE memories SET {change}")
    assert hook.before_tool(talk, PUSH) == Reply()


@pytest.mark.skipif(os.name == "nt", reason="a pattern with a drive is refused")
def test_a_whole_path_inside_the_repository_is_spelled_from_its_root(memory, talk, shop):
    saved = memory.remember("Validate input with zod", paths=[f"{shop}/api", "/web"], blocks=[f"edit:{shop}/gen/**"])
    assert (saved.memory.paths, saved.memory.blocks) == (("/api", "/web"), ("edit:/gen/**",))
    assert hook.before_tool(talk, edit(shop / "gen/a.py")).refusal
    assert "zod" in hook.after_tool(talk, read(shop / "api/users.py")).context
    assert memory.update(saved.memory.id, paths=[f"{shop}/db/"]).memory.paths == ("/db/",)


def test_an_edit_guard_stops_edits_by_any_tool_and_no_reading(memory, talk, shop):
    memory.remember(content="Never touch vendor/", blocks=["edit:vendor/**"])
    (shop / "vendor").mkdir()
    edits = [
        edit(shop / "vendor/a.go"),
        edit("main.go", "vendor/b.go"),
        *map(shell, ("sed -i 's/a/b/' vendor/a.go", "cd vendor && echo x >> a.go", "rm -rf vendor", "cp a vendor/a")),
        *map(shell, ("sed -i -e 1d vendor/a", "perl -pi -e 's/a/b/' vendor/a", "git rm vendor/a", "cp -t vendor a")),
    ]
    others = [
        read(shop / "vendor/a.go"),
        edit(shop / "main.go", shop.parent / "vendor/a.go"),
        *map(shell, ("sed -n 1p vendor/a.go > out", "cp vendor/a .", "echo 'x > vendor/a'", "go test ./vendor/ 2>&1")),
        *map(shell, ("(cd vendor && make); (ls > out)", "sh -c 'cd vendor' > out", "cd vendor; cd -; ls > out")),
        *map(shell, ("sed -i -e 1d -e vendor/d a", "cp -t . vendor/a", "touch -r vendor/a b", "[[ a > vendor/a ]]")),
        shell("git rm --cached vendor/a"),
    ]
    assert [call for call in edits + others if hook.before_tool(talk, call).refusal] == edits


@pytest.mark.parametrize(
    "call",
    [
        read("api/users.py"),
        edit("api/new.py"),
        shell("sed -n '1,80p' api/users.py"),
        shell("cd api; head -n 20 Dockerfile"),
        shell("bash -lc 'cd api && nl -ba users.py | head'"),
        ToolCall(tool="PowerShell", command="Get-Content -Path api\\users.py"),
    ],
)
def test_a_path_rule_comes_once_when_its_file_is_first_touched(memory, talk, call):
    memory.remember(content="Validate input with zod", paths=["api/**"])
    assert "zod" not in hook.start(talk).context
    for other in (read("web/api.py"), shell("grep -r api/users.py web"), shell("echo cat api/users.py")):
        assert hook.after_tool(talk, other).context == ""
    assert ["zod" in hook.after_tool(talk, call).context for _ in range(2)] == [True, False]
    assert "zod" in hook.after_tool(talk.replace(session_id="s2"), call).context


def test_the_hosts_folder_names_the_project_inside_a_nested_repository(memory, talk, shop, git):
    memory.remember(content="Never edit the generated folder", blocks=["edit:vendor/lib/gen/"], scope="project")
    nested = talk.replace(root=str(shop), directory=str(git(shop / "vendor/lib", "init")))
    hook.prompt(nested, "Remember that we release on Thursdays")
    assert "generated folder" in hook.start(nested).context
    assert "Thursdays" in str(memory.briefing())
    assert hook.before_tool(nested, edit("gen/a.c")).refusal


def test_patterns_start_at_a_worktree_inside_the_hosts_folder(memory, talk, shop, git):
    memory.remember(content="Never touch vendor/", blocks=["edit:vendor/**"], scope="project")
    git(shop, "commit", "--allow-empty", "-m", "Start")
    git(shop, "worktree", "add", "trees/fix")
    inside = talk.replace(root=str(shop), directory=str(shop / "trees/fix"))
    assert hook.before_tool(inside, edit(shop / "trees/fix/vendor/a.go")).refusal


def test_a_tool_event_keeps_its_command_status_and_files_masked(memory, talk, shop, files_holding):
    command = "cat db/a.sql | psql postgres://demo:madeup6693@db.invalid <private>madeup5582</private>"
    hook.after_tool(talk, shell(command), error="refused", exit_status=2)
    hook.after_tool(talk, edit(shop / "src/a.py"))
    edited, failed = memory.recent().interactions
    assert (edited.paths, edited.command) == (("src/a.py",), None)
    assert (failed.paths, failed.exit_status) == (("db/a.sql",), 2)
    assert failed.command.startswith("cat db/a.sql | psql postgres://demo:[REDACTED]")
    assert files_holding("madeup") == []


def test_ids_stay_whole_and_a_token_in_a_files_name_does_not(memory, talk, files_holding):
    token, call_id = "ghp_" + "madeup4471Xq" * 3, "toolu_01Xq7LmT9vKp2RbN4sWd8YcZ"
    hook.after_tool(talk, edit(f"keys/{token}.txt").replace(id=call_id))
    assert (memory.recent().interactions[0].event_id, files_holding("madeup")) == (call_id, [])


def test_stats_count_what_the_hooks_did(memory, talk, guard, db):
    memory.remember(content="Validate input with zod", paths=["api/**"])
    memory.save_lesson("Adding a package", "npm install failed with EUNSUPPORTEDPROTOCOL on workspace:*", "Use pnpm")
    replies = [
        hook.start(talk),
        hook.after_tool(talk, read("api/a.py")),
        hook.after_tool(talk, shell("npm install"), error="npm error code EUNSUPPORTEDPROTOCOL workspace:*"),
        *(hook.before_tool(talk, PUSH) for _ in range(2)),
        *(hook.prompt(talk.replace(session_id=name), "Remember that we release on Thursdays") for name in "ab"),
    ]
    week = memory.stats().last_week
    assert (week.reminders, week.calls_stopped, week.lessons, week.repeats) == (1, 2, 1, 1)
    assert week.tokens == pytest.approx(sum(len(reply.context) for reply in replies) / 3, abs=len(replies))
    assert "1 reminder, 2 calls stopped, 1 lesson" in str(memory.stats())
    with Memory(db, clock=lambda: time.time() + 8 * 86_400) as later:
        assert (later.stats().last_week.tokens, later.stats().last_month) == (0, week)
