import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from th_memory_core.conflicts import classify, lifts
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
    The pool size is 10. / We raised the pool size from 10 to 25.
    State management uses Redux. / Zustand replaced Redux for state management.
    ระบบจองห้องใช้ MySQL / ระบบจองห้องเลิกใช้ MySQL แล้ว
    คิวงานใช้ RabbitMQ / คิวงานเปลี่ยนจาก RabbitMQ เป็น Kafka แล้ว
    数据库使用 MySQL / 数据库从 MySQL 改用 PostgreSQL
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
        ("The package manager changed to yarn", "conflict"),
        ("The package manager changed from pnpm to yarn", "change"),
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
    Always sign commits / stop signing commits, it slows me down
    We deploy with Terraform / we dropped Terraform, it is all Pulumi now
    We use Sentry for errors / we use Rollbar instead of Sentry
    ใช้ webpack build หน้าเว็บ / เลิกใช้ webpack แล้ว ต่อไปใช้ vite
    我们用 yarn 安装依赖 / 以后不要再用 yarn，改用 pnpm
""")
def test_a_change_of_mind_needs_the_old_value_but_not_the_old_words(old, new):
    assert classify(old, new, is_change=True) == "change"


@pairs("""
    Always use npm / actually use bun now
    Always use npm to install packages / เปลี่ยนไปใช้ bun แล้วนะ
    Always reply in Thai / from now on answer in English
    Keep lines under 80 characters / we raised the line limit to 120 characters
    Never use semicolons / from now on use semicolons
    The pool size is 10. / We raised the pool size to 25.
    数据库使用 MySQL / 数据库改用 PostgreSQL
    Always test on Linux / Always test on Windows
    Always test on Linux / From now on always test on Windows
    ทดสอบบน Linux เสมอ / ต่อไปนี้ทดสอบบน Windows เสมอ
    总是在 Linux 上测试 / 以后都在 Windows 上测试
""")
def test_a_new_value_ends_nothing_without_the_old_one(old, new):
    assert classify(old, new, is_change=True) in ("conflict", "distinct")


@pairs("""
    We use yarn / we've migrated from yarn to pnpm
    We use yarn / we moved to pnpm from yarn last week
    We use yarn / we replaced yarn with pnpm
    We use yarn / we don't use yarn anymore
    We use yarn / we dropped yarn
    We use Node 18 / we upgraded Node from 18 to 22
    The timeout is 30 seconds / we raised the timeout from 30 to 60 seconds
    เราใช้ yarn / เราเปลี่ยนจาก yarn มาใช้ pnpm แล้วนะ
    เราใช้ yarn / ย้ายจาก yarn มา pnpm แล้ว
    เราใช้ yarn / เราไม่ใช้ yarn แล้ว
    เราใช้ yarn / ใช้ pnpm แทน yarn แล้ว
    ประชุมทีมวันจันทร์ / ประชุมทีมย้ายจากวันจันทร์ไปวันพุธแล้ว
    我们用 yarn / 我们已经从 yarn 切换到 pnpm
    我们用 yarn / 我们把 yarn 换成了 pnpm
    我们用 yarn / 我们不用 yarn 了
    测试环境端口是 8081 / 测试环境端口已经从 8081 改成 8600 了
""")
def test_a_switch_that_names_the_old_value_is_a_change_in_any_language(old, new):
    assert classify(old, new) == "change"


@pairs("""
    Use yarn / if we switched from yarn to pnpm, it would be faster
    Use yarn / suppose we switched from yarn to pnpm
    Use yarn / I wish we had switched from yarn to pnpm
    Use yarn / we should have switched from yarn to pnpm
    Use yarn / we almost switched from yarn to pnpm
    Use yarn / we never switched from yarn to pnpm
    Use yarn / never replace yarn with pnpm
    Use yarn / we are going to replace yarn with pnpm
    Use yarn / we may replace yarn with pnpm
    Use yarn / we will no longer use yarn
    Use yarn / starting in March we no longer use yarn
    Use yarn / we switched from yarn to pnpm, but switched back
    ใช้ yarn / สมมติว่าเปลี่ยนจาก yarn เป็น pnpm แล้ว
    ใช้ yarn / ยังไม่ได้เปลี่ยนจาก yarn เป็น pnpm
    ใช้ yarn / เปลี่ยนจาก yarn เป็น pnpm เดือนหน้า
    我们用 yarn / 从 yarn 换成 pnpm 的计划取消了
    ใช้ yarn / ปีหน้าจะใช้ pnpm แทน yarn
    ใช้ yarn / เปลี่ยนจาก yarn เป็น pnpm แล้วหรือยัง
    我们用 yarn / 如果我们从 yarn 换成 pnpm 了会更快
    我们用 yarn / 我们还没从 yarn 换成 pnpm
    我们用 yarn / 我们下个月从 yarn 换成 pnpm
    我们用 yarn / 不要把 yarn 换成 pnpm
""")
def test_a_switch_that_has_not_happened_ends_nothing(old, new):
    assert classify(old, new, is_change=True) != "change"


@pairs("""
    Use yarn / the docs site switched from yarn to pnpm
    Use yarn / they no longer use yarn
    Use yarn / we no longer use yarn, only in the docs site
    Use yarn / we no longer use yarn workspaces
    Always test on Linux / I switched from Linux to Windows
    Always test on Linux / we no longer deploy on Linux
    Back up Postgres nightly / we switched from Postgres to MySQL
    The API timeout is 30 seconds / we raised the cache timeout from 30 seconds to 60 seconds
    Keep 30 backups / we raised the timeout from 30 to 60
    ใช้ yarn / เว็บเอกสารเปลี่ยนจาก yarn เป็น pnpm แล้ว
    ใช้ yarn / เว็บเอกสาร เลิกใช้ yarn แล้ว
    我们用 yarn / 文档站已经从 yarn 换成 pnpm 了
    我们用 yarn / 他们已经不再用 yarn 了
    我们用 yarn / 我们已经把 pnpm 换成 yarn 了
    Always use tabs / from now on use spaces in YAML files
    Use tabs in Go / from now on use spaces in Python
    Use Redis for caching / we switched from Redis to RabbitMQ for queues
    Redis listens on port 6380 / we switched from Redis to Valkey
    Run Jest with --runInBand / we switched from Jest to Vitest
    We use Jest and Playwright / we dropped Jest
    Never use yarn / we switched from yarn to pnpm
    Always use pnpm / we switched from yarn to pnpm
    Always add type hints / from now on never add type hints to test helpers
    Log errors to Sentry / from now on log errors with a request id
    We use Postgres / we switched to MySQL in staging
    Use npm for the storefront / from now on use pnpm for the admin site
    ใช้ ruff จัด format / ต่อไปนี้ใช้ prettier สำหรับไฟล์ markdown
""")
def test_a_change_to_something_else_or_something_narrower_ends_nothing(old, new):
    assert classify(old, new, is_change=True) != "change"


def guarded(listing):
    cases = [line.strip().split(" / ") for line in listing.strip().splitlines()]
    return pytest.mark.parametrize(("old", "new", "guard"), cases)


@guarded("""
    Never force push / You can force push now / git push --force
    Never force push / Force pushing is fine / git push --force
    Never edit vendor/ / You may edit vendor/ / edit:vendor/**
    Never use npm / Always use npm / npm
    Always use pnpm / We no longer use pnpm / npm
    Use pnpm, never npm / We switched from pnpm to npm / npm
    ห้าม force push / force push ได้แล้ว / git push --force
    ห้ามใช้ npm / อนุญาตให้ใช้ npm / npm
    ใช้ pnpm / เปลี่ยนจาก pnpm เป็น npm แล้ว / npm
    不要强制推送 / 允许强制推送 / git push --force
    禁止使用 npm / 现在可以使用 npm 了 / npm
    使用 pnpm / 我们已经从 pnpm 换成 npm 了 / npm
""")
def test_a_rule_that_is_plainly_reversed_or_dropped_lifts_its_guard(old, new, guard):
    assert lifts(old, new, guard)


@guarded("""
    Never force push / Force pushing is forbidden / git push --force
    Never force push / Force pushing is off limits / git push --force
    Never force push / Stop force pushing / git push --force
    Never force push / Force push only to your own branch / git push --force
    Never force push / You can force push if I say so / git push --force
    Never force push / Can we force push / git push --force
    Never force push / We used to force push / git push --force
    Never force push or rebase / You can force push / git rebase
    Never push to main / Push from main / git push origin main
    Never copy prod to staging / You can copy staging to prod / pg_dump
    Never push without tests / Push with tests / git push
    Never use npm / Use pnpm instead of npm / npm
    Never use npm / We replaced npm / npm
    Use pnpm, never npm / Never use pnpm / npm
    Use pnpm / We switched from pnpm to bun / npm
    Use pnpm / We switched from pnpm to npm / npm publish
    Use pnpm for installs / We switched from pnpm to bun for installs / install
    ห้าม force push / force push ไม่ได้ / git push --force
    ห้าม force push / force push ได้ถ้าผมอนุญาต / git push --force
    ห้าม force push / force push ได้ไหม / git push --force
    ห้ามใช้ npm / เลิกใช้ npm / npm
    不要强制推送 / 严禁强制推送 / git push --force
    不要强制推送 / 可以强制推送吗 / git push --force
    禁止使用 npm / 如果需要可以使用 npm / npm
""")
def test_a_rewording_or_a_doubt_leaves_the_guard(old, new, guard):
    assert not lifts(old, new, guard)
