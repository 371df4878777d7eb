import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from th_memory_core.conflicts import classify
from th_memory_core.text.canonical import canonical_form


def pairs(listing):
    return pytest.mark.parametrize(("old", "new"), [line.strip().split(" / ") for line in listing.strip().splitlines()])


@pairs("""
    ตอบเป็นภาษาไทยเสมอ / ตอบเป็นภาษาไทยเสมอ นะครับ
    ตอบเป็นภาษาไทย / ตอบเป็นภาษาไทยนะคะ
    Use pnpm. /   use  ＰＮＰＭ!
    ใช้ Redis ทำ cache / ใช้Redisทำcache
    提交前运行测试。 / 提交前运行测试
""")
def test_a_gist_ignores_how_a_statement_is_typed(old, new):
    assert canonical_form(old) == canonical_form(new)


@pairs("""
    Use C++ / Use C#
    Use C++ / Use C
    offset -5 / offset 5
    version 1.10 / version 11.0
    ส่งข่าว / ส่งข้าว
    ชอบโยคะ / ชอบโย
    git branch -d / git branch -D
    git add . / git add
    We use Redis / We use Redis?
    ห้อง ๑ ๒ / ห้อง ๑๒
    ครับ / ค่ะ
""")
def test_a_gist_keeps_what_changes_the_meaning(old, new):
    assert canonical_form(old) != canonical_form(new)


@pairs("""
    Logs are shipped to Loki. / We ship logs to Loki.
    Never commit .env files. / Do not commit .env files!
    Run the linter before pushing. / Before you push, run the linter.
    Backups are kept for 30 days. / Backups are retained for thirty days.
    The billing service owns the invoices table. / The invoices table is owned by the billing service.
    Redis and Postgres run in Docker. / Postgres and Redis run in Docker.
    The scheduler is single-threaded. / the scheduler is single threaded
    The report runs daily. / The report runs every day.
    ห้าม commit ไฟล์ .env / อย่า commit ไฟล์ .env นะคะ
    ใบแจ้งหนี้ออกทุกวันที่ 25 / ออกใบแจ้งหนี้ทุกวันที่ ๒๕ ค่ะ
    请用中文回答 / 用中文回答
""")
def test_a_rewording_is_a_repeat(old, new):
    assert classify(old, new) == classify(new, old) == "repeat"


@pairs("""
    Commit the lockfile. / Never commit the lockfile.
    ให้ squash ก่อน merge / ห้าม squash ก่อน merge
    The rate limit is 100 requests per minute. / The rate limit is 250 requests per minute.
    Releases are cut every two weeks. / Releases are cut every week.
    Use Poetry for dependency management. / Use uv for dependency management.
    The on-call lead is Somchai. / The on-call lead is Malee.
    Review is mandatory for docs changes. / Review is optional for docs changes.
    Auto-merge is on for bots. / Auto-merge is off for bots.
    Prefer composition over inheritance. / Prefer inheritance over composition.
    Run lint before tests. / Run tests before lint.
    Use tabs, not spaces. / Use spaces, not tabs.
    Passwords are hashed with bcrypt. / Passwords are hashed with argon2id because bcrypt truncates.
    ประชุมทีมทุกวันจันทร์ / ประชุมทีมทุกวันพุธ
    ไฟล์แนบต้องไม่เกิน 10 MB / ไฟล์แนบต้องไม่เกิน 25 MB
    แจ้งเตือนคนไข้ทาง SMS / แจ้งเตือนคนไข้ทาง LINE
    周五可以部署 / 周五不可以部署
""")
def test_statements_that_cannot_both_hold_conflict(old, new):
    assert classify(old, new) == classify(new, old) == "conflict"


@pairs("""
    We use Jest for unit tests. / We switched from Jest to Vitest for unit tests.
    Emails are sent through SendGrid. / We no longer use SendGrid for emails.
    The pool size is 10. / We raised the pool size to 25.
    State management uses Redux. / Zustand replaced Redux for state management.
    ระบบจองห้องใช้ MySQL / ระบบจองห้องเลิกใช้ MySQL แล้ว
    คิวงานใช้ RabbitMQ / คิวงานเปลี่ยนเป็น Kafka แล้ว
    数据库使用 MySQL / 数据库改用 PostgreSQL
""")
def test_an_announced_change_replaces_the_old_value_and_never_the_reverse(old, new):
    assert classify(old, new) == "change"
    assert classify(new, old) in ("conflict", "distinct")


@pairs("""
    The API service listens on port 8100 / The admin service listens on port 8200
    Debug logging is on in development. / Debug logging is off in production.
    The gateway calls the auth service. / The auth service calls the gateway.
    Teachers can message students. / Students can't message teachers.
    Never commit .env files. / Never commit build artifacts.
    The app supports Thai. / The app supports English.
    The backend uses FastAPI. / The backend uses Postgres.
    Use Redis for caching. / Use Redis for rate limiting.
    Port 80 is open. / Port 443 is open.
    Emails must be lowercase. / Emails must be unique.
    Cache GET responses. / Don't cache authenticated GET responses.
    Backups are kept for 30 days. / Backups are kept for 30 days in a second region.
    ผู้จัดการอนุมัติวันลาได้ / พนักงานอนุมัติวันลาไม่ได้
    สาขาเชียงใหม่เปิด 9 โมง / สาขาภูเก็ตเปิด 10 โมง
    测试环境端口是 8080 / 生产环境端口是 443
""")
def test_statements_that_can_both_hold_are_distinct(old, new):
    assert classify(old, new) == classify(new, old) == "distinct"


@pairs("""
    Copy staging to prod / Copy prod to staging
    Alice reviews Bob / Alice is reviewed by Bob
    The staging API calls the worker / The API calls the staging worker
    Only admins can delete orders / Admins can only delete orders
    Build and test the app / Test and build the app
    Retries: 3, timeout: 5 / Retries: 5, timeout: 3
    Use pnpm / Use pnpm 9
    Use http / Use https
    Retry GET requests / Retry requests
    The folder is `test` / The folder is `tests`
    Use the key in the vault / Use the key for the vault
    Don't always squash / Don't squash
    You don't have to squash / You must not squash
    Prices increased by 5% / Prices decreased by 5%
    Check if (!ready) / Check if (ready)
    ไม่ต้อง squash / ห้าม squash
    หมอเรียกพยาบาล / พยาบาลเรียกหมอ
    猫追狗 / 狗追猫
    We use Redis / We used Redis
    We use Redis / We might switch from Redis to Valkey
    We use Redis / We haven't switched from Redis to Valkey
    We use Redis / Should we stop using Redis?
    We use Redis / Don't stop using Redis
    We use Redis / We switched from Redis to Valkey for sessions
    We use Redis / We switched from Redis to Valkey; it was rolled back
    We use Redis and Kafka / We no longer use Redis
    The API port is 80 / The API port changed to 81 in staging
    The API is written in Go / The API moved to Frankfurt
    Uploads are kept in S3 / Uploads are moved to GCS
    ใช้ Redis / อยากเลิกใช้ Redis
    ใช้ Redis / ถ้าช้าให้เปลี่ยนเป็น Valkey
""")
def test_a_look_alike_costs_neither_text(old, new):
    assert {classify(old, new), classify(new, old)} <= {"conflict", "distinct"}


@pytest.mark.parametrize(
    ("new", "verdict"),
    [
        ("[coding_pref] package_manager = PNPM.", "repeat"),
        ("[coding_pref] package_manager = yarn", "conflict"),
        ("[coding_pref] script_runner = pnpm", "distinct"),
        ("The package manager is yarn", "conflict"),
        ("The package manager changed to yarn", "change"),
    ],
)
def test_a_preference_is_judged_by_its_key(new, verdict):
    assert classify("[coding_pref] package_manager = pnpm", new) == verdict


@pytest.mark.parametrize(
    ("situation", "mistake", "correction", "verdict"),
    [
        ("merging PRs", "kept every commit", "Always squash the commits.", "repeat"),
        ("merging a PR", "lost the history", "never squash commits", "conflict"),
        ("merging a PR", "squash commits", "rebase", "conflict"),
        ("merging a PR", "kept every commit", "write one message", "distinct"),
        ("merging a PR", "left fixups in", "squash commits", "distinct"),
        ("cutting a release", "kept every commit", "never squash commits", "distinct"),
    ],
)
def test_lessons_conflict_only_when_they_prescribe_opposites(situation, mistake, correction, verdict):
    old = "Situation: merging a PR | Mistake: kept every commit | Correction: squash commits"
    assert classify(old, f"Situation: {situation} | Mistake: {mistake} | Correction: {correction}") == verdict


def test_extra_opposites_come_from_the_environment(monkeypatch):
    old, new = "Kittens guard the office", "Puppies guard the office"
    assert classify(old, new) == "distinct"
    monkeypatch.setenv("MEMORY_ANTONYMS_EXTRA", "kitten, Puppy,")
    assert classify(old, new) == "conflict"


def test_judging_loads_nothing_that_the_hook_cannot_afford():
    script = (
        "import sys; before = set(sys.modules)\n"
        "from th_memory_core.conflicts import classify\n"
        "print(classify('ใช้ npm', 'ใช้ pnpm'), *{'icu4py', 'typing', 'dataclasses'} & set(sys.modules) - before)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "conflict"


WORDS = (
    "we use not be to from switched instead of before and only all now by for in 5 10 days npm pnpm api , ; ? ใช้ ไม่ คลัง"
)
sentences = st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=4), max_size=9).map(" ".join)


@given(sentences, sentences)
def test_any_two_texts_get_a_verdict_and_repeats_are_mutual(old, new):
    assert classify(old, old) == "repeat"
    assert (classify(old, new) == "repeat") == (classify(new, old) == "repeat")


@given(sentences, sentences, st.integers(0, 999), st.integers(1, 999))
def test_another_number_is_never_a_repeat(before, after, number, step):
    assert classify(f"{before} {number} {after}", f"{before} {number + step} {after}") != "repeat"


@given(sentences, sentences)
def test_an_added_fact_is_never_a_repeat(before, after):
    assert classify(f"{before} {after}", f"{before} zookeeper {after}") != "repeat"


@pairs("""
    The default branch is dev / The default branch is development
    Rows are in the user table / Rows are in the users table
    Run test before pushing / Run just test before pushing
    Logs go to the config folder / Logs go to the configuration folder
    Deploy from branch prod / Deploy from branch production
""")
def test_a_name_is_compared_letter_for_letter(old, new):
    assert "repeat" not in (classify(old, new), classify(new, old))


@pairs("""
    We use Jest for tests / We switched from Jest to Vitest
    We switched from Redis to RabbitMQ for queues / We switched from RabbitMQ to Redis for queues
    I prefer yarn for installs / I prefer bun now, not yarn
    [coding_pref] package_manager = yarn / I prefer bun now, not yarn
    ตอบเป็นภาษาไทยเสมอ / ไม่ต้องตอบเป็นภาษาไทยแล้ว ตอบเป็นภาษาอังกฤษ
    Always use npm / actually use bun now
    Always use npm to install packages / เปลี่ยนไปใช้ bun แล้วนะ
    Always reply in Thai / from now on answer in English
    Always end test file names with _spec / From now on, end all test file names with _test
    Keep lines under 80 characters / we raised the line limit to 120 characters
    Always sign commits / stop signing commits, it slows me down
    Never use semicolons / from now on use semicolons
    We deploy with Terraform / we dropped Terraform, it is all Pulumi now
    Start commit subjects with a verb / changed my mind, start commit subjects with the ticket id
    We use Sentry for errors / we use Rollbar instead of Sentry
    Indent with 4 spaces / from now on indent with 2 spaces
    ใช้ webpack build หน้าเว็บ / เลิกใช้ webpack แล้ว ต่อไปใช้ vite
    我们用 yarn 安装依赖 / 以后不要再用 yarn，改用 pnpm
""")
def test_a_change_of_mind_needs_neither_the_old_words_nor_the_old_value(old, new):
    assert classify(old, new, is_change=True) == "change"


@pairs("""
    Always use tabs / from now on use spaces in YAML files
    Use tabs in Go / from now on use spaces in Python
    Use Redis for caching / we switched from Redis to RabbitMQ for queues
    Redis listens on port 6380 / we switched from Redis to Valkey
    Run Jest with --runInBand / we switched from Jest to Vitest
    We use Jest and Playwright / we dropped Jest
    Never use yarn / we switched from yarn to pnpm
    Always use pnpm / we switched from yarn to pnpm
    Always add type hints / from now on never add type hints to test helpers
    Never commit to main / from now on always commit after each task
    Never use inline styles / from now on convert inline styles to classes
    End fixture names with _fx / from now on end fixture argument names with _in
    Start table names with t_ / from now on end table names with _tbl
    Access tokens expire after 15 minutes / we raised the refresh token lifetime to 30 days
    The app supports Thai / the app supports English now
    Log errors to Sentry / from now on log errors with a request id
    Write comments in Thai / from now on reply in English
    We use Postgres / we switched to MySQL in staging
    Use npm for the storefront / from now on use pnpm for the admin site
    Keep answers short / from now on keep commit messages detailed
    ใช้ ruff จัด format / ต่อไปนี้ใช้ prettier สำหรับไฟล์ markdown
""")
def test_a_change_to_something_else_or_something_narrower_ends_nothing(old, new):
    assert classify(old, new, is_change=True) != "change"
