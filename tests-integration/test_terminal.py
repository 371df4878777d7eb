"""What a person gets at a terminal, here a pseudo-terminal."""

import json
import os
import re
import select
import subprocess
from contextlib import closing, contextmanager, suppress
from subprocess import PIPE

import apsw
import pytest

pty = pytest.importorskip("pty", reason="Windows has no pseudo-terminal", exc_type=ImportError)


class Terminal:
    def __init__(self, product, arguments, env):
        self._ours, theirs = pty.openpty()
        product.cleanup.callback(os.close, self._ours)
        argv = [product.executable("th-memory"), *arguments]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self.process = subprocess.Popen(argv, cwd=product.project, env=product.env | env, **streams)
        product.cleanup.enter_context(self.process)
        product.cleanup.callback(self.process.kill)
        os.close(theirs)

    def read(self, until=b"\n> "):
        """Return what is printed up to the next question, or the end, without the progress that was wiped."""
        return re.sub(r"(\r[^\r\n]+)+\r +\r", "", self.read_all(until))

    def read_all(self, until=b"\n> "):
        printed = b""
        with suppress(OSError):  # How Linux tells of the end.
            while not printed.endswith(until):
                assert select.select([self._ours], [], [], 60)[0], printed
                if not (more := os.read(self._ours, 65536)):
                    break
                printed += more
        return printed.decode().replace("\r\n", "\n")

    def answer(self, line, until=b"\n> "):
        os.write(self._ours, f"{line}\n".encode())
        return self.read(until)


@pytest.fixture
def terminal(product):
    return lambda *arguments, **env: Terminal(product, arguments, env)


def test_list_adds_scope_and_local_date_and_a_pipe_stays_plain(product, terminal):
    rows = """[
        {"type": "FACT", "content": "Tea is at four", "createdAt": "2020-03-01T20:00:00Z", "validUntil": "2021-01-01"},
        {"type": "DECISION", "content": "ใช้ pnpm\\u001b[2J", "scope": "PROJECT", "projectId": "acme/shop",
         "createdAt": "2020-03-01T10:00:00Z", "tentative": true}]"""
    product.cli("import", "--json", rows, "--apply")
    everything = ("list", "--everywhere", "--include-history")
    assert terminal(*everything, TZ="ICT-7", NO_COLOR="1").read().splitlines() == [
        "#2    ใช้ pnpm[2J",
        "      decision · acme/shop · 2020-03-01 · tentative",
        "#1    Tea is at four",
        "      fact · global · 2020-03-02 · expired 2021-01-01",
    ]
    styled = terminal(*everything, "--limit", "1").read()
    assert "\x1b[1m#2" in styled
    assert "--offset 1" in styled
    assert (
        product.cli(*everything) == "[2] (DECISION/active) [tentative] ใช้ pnpm[2J\n[1] (FACT/active) Tea is at four\n"
    )


def test_history_names_each_prompts_project(product, terminal):
    product.hook("UserPromptSubmit", cwd=product.repository("blog"), prompt="fix the footer")
    shown = terminal("history", "footer", "--everywhere", "--plain").read()
    assert re.fullmatch(
        r"#\d+ fix the footer\n +[\d-]{10} \d\d:\d\d · claude · blog@\w+ · \w+ · conversation=s1\n", shown
    )


@contextmanager
def locked(product):
    """Keep every writer waiting inside one call of SQLite."""
    with closing(apsw.Connection(str(product.db))) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def test_a_wait_shows_progress_which_is_wiped_before_the_result_and_kept_from_programs(product, terminal):
    product.cli("remember", "Tea is at four")
    with locked(product):
        for_a_program = terminal("remember", "Logs rotate weekly", "--json")
        argv = [product.executable("th-memory"), "remember", "Builds run nightly"]
        piped = subprocess.Popen(argv, cwd=product.project, env=product.env, stdout=PIPE, stderr=PIPE)
        watched = terminal("remember", "Releases are cut on Tuesdays")
        first = watched.read_all(until=b" s)")
    line = r"\rWorking \(\d+ s\) *"
    assert re.fullmatch(rf"({line})+\r {{13,}}\r[^\r]*id=\d[^\r]*", first + watched.read_all())
    assert json.loads(printed := for_a_program.read_all())["ok"]
    assert "\r" not in printed
    assert piped.communicate()[1] == b""


def test_progress_is_wiped_before_a_question_and_stays_away_from_it(product, terminal):
    product.cli("remember", "Tea is at four", "--project-id", "shop")
    with locked(product):
        forget = terminal("forget", "--project", "shop")
        forget.read_all(until=b" s)")
    assert re.search(r"\r +\r[^\r]+\[y/N\] \Z", forget.read_all(until=b"[y/N] "))
    with locked(product):
        # Its line shows that the question has stood for as long as progress takes to appear.
        terminal("remember", "Logs rotate weekly").read_all(until=b" s)")
    assert forget.answer("n").startswith("n\nerror: nothing was forgotten")


def test_backfill_shows_how_far_it_is(product, terminal):
    product.cli("remember", "Tea is at four")
    here = {"sessionId": "s1", "cwd": str(product.project), "timestamp": "2026-01-01T00:00:00Z"}
    (folder := product.home / ".claude/projects/shop").mkdir(parents=True)
    (folder / "s1.jsonl").write_text(json.dumps({**here, "type": "user", "message": {"content": "fix the footer"}}))
    with locked(product):
        backfill = terminal("backfill", "claude", "--apply")
        first = backfill.read_all(until=b" s)")
    assert re.match(r"\r[A-Z][a-z ]+(: \d+%)? \(\d+ s\)", first)
    assert "Working" not in first
    assert re.search(r"\r +\rread 1 transcript", backfill.read_all())


def tentative(product, *texts):
    rows = [{"type": "FACT", "content": text, "tentative": True} for text in texts]
    product.cli("import", "--apply", "--json", json.dumps(rows))


def states(product):
    rows = product.sql("SELECT status, tentative FROM memories ORDER BY id")
    return ["tentative" if row == ("active", 1) else row[0] for row in rows]


def test_review_takes_a_hundred_by_the_page(product, terminal):
    tentative(product, *(f"service{number} listens on port {7000 + number}" for number in range(1, 101)))
    review = terminal("review", "--plain")
    assert re.findall(r"(?m)^#(\d+)", review.read()) == [str(number) for number in range(100, 90, -1)]
    assert "Nothing was done" in review.answer("d 100 90")
    assert "archived #100, #98" in review.answer("d #100, 98")
    assert "(90 to go)" in review.answer("k all")
    assert "(80 to go)" in review.answer("")
    for _ in range(8):
        last = review.answer("D all")
    assert "That was all" in last
    assert "(10 to go)" in review.answer("u")
    assert "Left for later: 0 conflicts and 20 memories." in review.answer("q")
    waiting, dropped, kept = ["tentative"], ["archived"], ["active"]
    assert states(product) == waiting * 10 + dropped * 70 + waiting * 10 + kept * 7 + dropped + kept + dropped
    assert review.process.wait() == 0


def test_an_undo_in_review_names_the_memory_that_it_left_alone(product, terminal):
    tentative(product, "service1 listens on port 7001", "service2 listens on port 7002")
    review = terminal("review", "--plain")
    review.read()
    review.answer("k all")
    product.cli("update", "1", "--importance", "0.8")
    assert "but not #1, which has changed since" in review.answer("u")
    assert states(product) == ["active", "tentative"]


def test_list_and_review_show_what_is_outdated_and_keeping_clears_it(product, terminal):
    (product.project / "Makefile").write_text("lint:\n\ttrue\n")
    product.cli("remember", "Run `make lint` first")
    (product.project / "Makefile").write_text("check:\n\ttrue\n")
    marked = "Run `make lint` first (outdated? make target lint is gone)\n"
    assert marked in terminal("list", "--plain").read()
    review = terminal("review", "--plain")
    assert marked in review.read()
    assert "That was all" in review.answer("k 1")
    assert "outdated" not in product.cli("list")


def test_review_acts_on_nothing_that_changed_after_it_was_shown(product, terminal):
    tentative(product, "Tea is at four", "Logs rotate weekly")
    review = terminal("review", "--plain")
    review.read()
    product.cli("update", "1", "--content", "Tea is at five", "--in-place")
    before = states(product)
    shown = review.answer("d all")
    assert "memory 1 changed meanwhile, so nothing was done" in shown
    assert "Logs rotate weekly" in shown
    assert states(product) == before


def test_review_settles_conflicts_and_takes_an_answer_back(product, terminal):
    for text in ("Tea is at four", "Logs rotate weekly"):
        product.cli("remember", text)
    product.cli("link", "2", "1", "--relation", "contradicts")
    review = terminal("review", "--plain")
    assert "Which holds? 1, 2 or both" in review.read()
    assert "Which holds?" in review.answer("3")
    assert '#2 "Logs rotate weekly" no longer holds' in review.answer("1")
    assert states(product) == ["active", "superseded"]
    assert "Which holds?" in review.answer("u")
    review.answer("both")
    assert "Nothing is left" in review.answer("")
    assert states(product) == ["active", "active"]


def test_review_shows_the_sides_of_a_conflict_by_time(product, terminal):
    days = {"Tea is at five": "2025-06-01", "Tea is at four": "2025-05-01"}
    product.cli("import", "--apply", "--json", json.dumps([{"content": t, "updatedAt": d} for t, d in days.items()]))
    product.cli("link", "2", "1", "--relation", "contradicts")
    shown = terminal("review", "--plain").read()
    assert re.search(r"(?s)#2 .*older, as of 2025-05-01 00:00:00 UTC.*#1 .*newer, as of 2025-06-01", shown)


def test_review_ends_at_once_on_a_bad_argument(terminal):
    assert terminal("review", "--project-id", "x" * 201).read().startswith("error: --project-id must be")


def test_review_keeps_rewords_and_dismisses_what_the_user_repeats(product, terminal):
    if "libedit" in pytest.importorskip("readline").__doc__:
        pytest.skip("libedit cannot fill the line in")
    wishes = {"take a screenshot of the result": 5, "bump the version number": 4, "walk me through the diff": 3}
    for wish, count in wishes.items():
        for number in range(count):
            product.hook("UserPromptSubmit", f"s{number}", prompt=wish)
    review = terminal("review", "--plain", TERM="dumb")
    assert "take a screenshot of the result\n  in 5 conversations" in review.read()
    assert 'kept #1 "take a screenshot of the result"' in review.answer("k")
    assert "dismissed" in review.answer("d")
    assert "bump the version number\n" in review.answer("u")
    review.answer("d")
    review.answer("e", until=b"> walk me through the diff")
    review.answer(" line by line", until=b"q quits\r\n> ")
    assert "Nothing is left" in review.answer("")
    assert product.sql("SELECT content FROM memories WHERE NOT tentative") == [
        ("take a screenshot of the result",),
        ("walk me through the diff line by line",),
    ]
    assert product.cli("review") == "nothing to review\n"
