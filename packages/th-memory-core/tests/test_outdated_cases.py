"""A memory is saved, the repository changes, and the memory is or is not marked."""

import json

import pytest


def npm(scripts="", needs="", at="", **more):
    needed = dict((*one.split("="), "1.0.0")[:2] for one in needs.split())
    manifest = {"scripts": dict.fromkeys(scripts.split(), "true"), "dependencies": needed, **more}
    return {f"{at}package.json": json.dumps(manifest)}


def files(names):
    return {name: f"the text of {name}\n" for name in names.split()}


def make(text):
    return {"Makefile": text}


def just(text):
    return {"justfile": text}


def python(needs="", more=""):
    return {"pyproject.toml": f'[project]\nname = "shop"\ndependencies = {json.dumps(needs.split())}\n{more}'}


def cargo(needs):
    return {"Cargo.toml": f'[package]\nname = "shop"\n[dependencies]\n{needs}'}


def go(needs="", version="1.21"):
    return {"go.mod": f"module example.com/shop\n\ngo {version}\n\nrequire (\n\t{needs}\n)\n"}


SEED, LINT, NO_LINT = files("tools/seed.py tools/other.py"), make("lint:\n\truff .\n"), make("all:\n\ttrue\n")
NO_SEED = files("tools/other.py")
WEB, API = {"at": "apps/web/", "name": "@shop/web"}, {"at": "apps/api/", "name": "@shop/api"}

GONE = [
    ("# Do's and Don'ts\n- Always run `make lint`", LINT, NO_LINT, "make target lint is gone"),
    ("Old records are removed by tools/seed.py", SEED, NO_SEED, "tools/seed.py is gone"),
    ("Run `npm run e2e` before a release", npm("e2e build"), npm("build"), "script e2e is gone"),
    ("Types are checked with pnpm typecheck.", npm("typecheck"), npm("check"), "script typecheck is gone"),
    ("Use `yarn db:reset` to start afresh", npm("db:reset"), npm("db:seed"), "script db:reset is gone"),
    ("`bun run --silent gen` writes the client", npm("gen"), npm(), "script gen is gone"),
    ("`npm test` must pass", npm("test"), npm("unit"), "script test is gone"),
    (
        "Start it with `pnpm --filter @shop/web dev`",
        npm("dev", **WEB) | npm("dev", **API),
        npm("start", **WEB) | npm("dev", **API),
        "script dev is gone",
    ),
    ("Use `yarn workspace @shop/api migrate`", npm("migrate", **API), npm(**API), "script migrate is gone"),
    ("ก่อนพุชให้รันnpm run lintทุกครั้ง", npm("lint"), npm(), "script lint is gone"),
    ("Never push without running `make lint`", LINT, NO_LINT, "make target lint is gone"),
    ("Don't forget to run make lint", LINT, just("lint:\n  ruff .\n"), "make target lint is gone"),
    ("อย่าลืมรัน `make lint` ก่อน commit", LINT, NO_LINT, "make target lint is gone"),
    ("Run `make -j4 all lint V=1`", make("all lint:\n\ttrue\n"), NO_LINT, "make target lint is gone"),
    (
        "Use `make -C docs html`",
        {"docs/Makefile": "html:\n\ttrue\n"},
        {"docs/Makefile": "site:\n\ttrue\n"},
        "make target html is gone",
    ),
    ("Deploy with `just ship prod`", just("ship env:\n  true\n"), just("deploy:\n  true\n"), "recipe ship is gone"),
    (
        "`uv run shopctl` is the admin tool",
        python("", "[project.scripts]\nshopctl='a:b'"),
        python(),
        "script shopctl is gone",
    ),
    ("Format with `poe fmt`", python("", "[tool.poe.tasks]\nfmt='ruff'"), python(), "script fmt is gone"),
    (
        "Release with `cargo dist-all`",
        {".cargo/config.toml": "[alias]\ndist-all='run'"},
        cargo(""),
        "cargo alias dist-all is gone",
    ),
    ("Test data comes from tools/seed.py.", SEED, NO_SEED, "tools/seed.py is gone"),
    ("ข้อมูลทดสอบอยู่ในtools/seed.pyนะ", SEED, NO_SEED, "tools/seed.py is gone"),
    ("The rates are in `seed.py:40`", SEED, NO_SEED, "seed.py is gone"),
    ("Run `python ./tools/seed.py --all` first", SEED, NO_SEED, "tools/seed.py is gone"),
    ("Run tools\\seed.py first", SEED, NO_SEED, "tools/seed.py is gone"),
    ("See [the seeder](tools/seed.py)", SEED, NO_SEED, "tools/seed.py is gone"),
    ("Helpers go in `tools/*.py`", SEED, files("src/a.py"), "tools/ is gone"),
    (
        "Data comes from `tools/seed.py`",
        SEED,
        NO_SEED | {"db/fill.py": SEED["tools/seed.py"]},
        "tools/seed.py moved to db/fill.py",
    ),
    (
        "Helpers go in tools/",
        SEED,
        {f"dev/{name}": text for name, text in SEED.items()} | files("a"),
        "tools/ moved to dev/tools/",
    ),
    ("Buttons are in `ui/Button.tsx`", files("src/ui/Button.tsx"), files("src/a.ts"), "ui/Button.tsx is gone"),
    (
        "The page is `app/[id]/page.tsx`",
        files("app/[id]/page.tsx app/page.tsx"),
        files("app/page.tsx"),
        "app/[id]/page.tsx is gone",
    ),
    ("Read `docs/คู่มือ ทีม.md` first", {"docs/คู่มือ ทีม.md": "x"}, files("docs/a.md"), "docs/คู่มือ ทีม.md is gone"),
    ("Use `dayjs` for dates, never `moment`", npm("", "dayjs moment"), npm(), "dependency dayjs is gone"),
    ("Don't use `moment`; use `dayjs`", npm("", "dayjs moment"), npm(), "dependency dayjs is gone"),
    ("ห้ามใช้ `moment` ให้ใช้ `dayjs` แทน", npm("", "dayjs moment"), npm(), "dependency dayjs is gone"),
    ("We moved from `requests` to `httpx`", python("requests httpx>=0.2"), python(), "dependency httpx is gone"),
    (
        "Settings use `pydantic_settings`",
        {"requirements.txt": "Pydantic-Settings==2.1\n"},
        {"requirements.txt": "attrs\n"},
        "dependency pydantic_settings is gone",
    ),
    ("Errors are wrapped with `anyhow`", cargo('anyhow = "1"'), cargo('eyre = "0.6"'), "dependency anyhow is gone"),
    ("Routing is done by `chi`", go("github.com/go-chi/chi/v5 v5.0.1"), go(), "dependency chi is gone"),
    ("The project runs on Node 18", {".nvmrc": "v18.19.0\n"}, {".nvmrc": "22\n"}, "Node 18 is now 22"),
    ("โปรเจกต์นี้ใช้Python 3.10เท่านั้น", {".python-version": "3.10"}, {".python-version": "3.12"}, "Python 3.10 is now 3.12"),
    ("We build with Go 1.21", go(), go(version="1.23"), "Go 1.21 is now 1.23"),
    ("Django is pinned to 4.2", python("django==4.2.7"), python("django==5.1"), "Django 4.2 is now 5.1"),
    ("The app is on React 18", npm("", "react=^18.2.0"), npm("", "react=^19.0.0"), "React 18 is now 19.0.0"),
    ("สร้างข้อมูลตัวอย่างด้วย tools/seed.py", SEED, NO_SEED, "tools/seed.py is gone"),
    ("The `storybook` script previews components", npm("storybook"), npm(), "script storybook is gone"),
    ("Don't write the data by hand, generate it with tools/seed.py", SEED, NO_SEED, "tools/seed.py is gone"),
    ("I'd like the legacy rates kept in tools/seed.py", SEED, NO_SEED, "tools/seed.py is gone"),
]

SPARED = [
    *(
        (text, npm("", "moment"), npm())
        for text in (
            "Keep it small, and do not use\n`moment` in new code",
            "| Use | Don't use |\n|---|---|\n| dates | with `moment` |",
            "# Anti-patterns\n- Importing `moment`",
            "Banned: `moment`",
            "Never use `lodash`. Same for `moment`.",
            "We chose `dayjs` because `moment` is too heavy",
            "ไม่แนะนำให้ใช้ `moment`",
            "เปลี่ยน `moment` เป็น `dayjs` ให้หมด",
            "<!-- Use `moment` -->",
        )
    ),
    ("In the infra repo, run `make lint`", LINT, NO_LINT),
    (
        "Keep supporting Node 18",
        {".nvmrc": "18"} | npm(engines={"node": ">=18"}),
        {".nvmrc": "22"} | npm(engines={"node": ">=18"}),
    ),
    ("- For dates and times of any kind in this app, never use\n  `moment`.", npm("", "moment"), npm()),
    ("Não use `moment`", npm("", "moment"), npm()),
    ("`moment`は使わない", npm("", "moment"), npm()),
    ("Do not, for any reason, run tools/seed.py", SEED, NO_SEED),
    ("Stop putting helpers in tools/seed.py", SEED, NO_SEED),
    ("The outage in May was caused by tools/seed.py", SEED, NO_SEED),
    ("Scripts are named after their job (`seed.py` for seeding)", SEED, NO_SEED),
    ("Prefer `dayjs` to `moment`", npm("", "dayjs moment"), npm("", "dayjs")),
    ("Look it up on crates.io", files("crates.io"), NO_SEED),
    ("Settings live in the `Config` struct", cargo('config = "1"'), cargo("")),
    ("Install it with `pip`", python("pip"), python()),
    ("Never run `npm run nuke`", npm("nuke"), npm()),
    ("ห้ามรัน npm run nuke เด็ดขาด", npm("nuke"), npm()),
    ("不要使用`moment`", npm("", "moment"), npm()),
    ("Do not import `moment`, `lodash` or `request`", npm("", "moment lodash request"), npm()),
    ("Use `dayjs` instead of `moment`", npm("", "dayjs moment"), npm("", "dayjs")),
    ("`moment` is deprecated here", npm("", "moment"), npm()),
    ("`tools/seed.py` must not be used", SEED, NO_SEED),
    ("We removed tools/seed.py in March", SEED, NO_SEED),
    ("tools/seed.py will be deleted after the migration", SEED, NO_SEED),
    ("เลิกใช้ tools/seed.py แล้ว", SEED, NO_SEED),
    ("Name scripts with a verb, e.g. `tools/seed.py`", SEED, NO_SEED),
    ("ตั้งชื่อไฟล์เป็นคำกริยา เช่น seed.py", SEED, NO_SEED),
    ("## Don't\n\n- Run `make lint` on the server", LINT, NO_LINT),
    ("If `tools/seed.py` exists, run it", SEED, NO_SEED),
    ("The rates are in `seed.py`", SEED, files("db/seed.py")),
    ("The plan is to add tools/plan.py", SEED, NO_SEED),
    ("Secrets are in `.env`", files(".env"), {".gitignore": ".env\n"}),
    ("The bundle is dist/app.js", files("dist/app.js") | {".gitignore": "dist/\n"}, {".gitignore": "dist/\n"}),
    ("See https://example.com/tools/seed.py", SEED, NO_SEED),
    ("The route /tools/seed.py is public", SEED, NO_SEED),
    ("Run `pnpm audit` weekly", npm("audit"), npm()),
    ("Run `yarn eslint`", npm("eslint", "eslint"), npm("", "eslint")),
    ("Run `bun test`", npm("test"), npm()),
    ("Run `npm start`", npm("start"), npm() | files("server.js")),
    ("Run `npm run dev`", npm("dev"), npm() | npm("dev", **WEB)),
    ("Run `npm run dev`", npm("dev"), {"package.json": '<<<<<<< HEAD\n{"scripts": {}}'}),
    ("Run `npm run dev`", npm("dev"), {"package.json": '{"scripts": 7}'}),
    ("Run `make lint`", LINT, make("include mk/*.mk\n") | {"mk/check.mk": "lint:\n\ttrue\n"}),
    ("Run `make lint`", LINT, make("include $(SDK)/rules.mk\n")),
    ("Run `make lint`", LINT, make("JOBS = lint test\n$(JOBS):\n\ttrue\n")),
    ("Run `make lint`", LINT, make("%:\n\t./do $@\n")),
    ("Run `make hello`", make("hello:\n\ttrue\n"), NO_LINT | files("hello.c")),
    ("Please make clean commits", make("clean:\n\ttrue\n"), NO_LINT),
    ("If unsure, just test it", just("test:\n  true\n"), just("check:\n  true\n")),
    ("Run `just t`", just("t:\n  true\n"), just("alias t := test\ntest:\n  true\n")),
    ("Run `just fmt`", just("fmt:\n  true\n"), just("import 'a.just'\n") | {"a.just": "@fmt:\n  true\n"}),
    ("We cache in redis", python("redis"), python()),
    ("Tests use `pytest`", python("pytest"), python("", "[dependency-groups]\ndev=['pytest']")),
    ("Tests use `pytest`", python("pytest"), python() | {"setup.py": "setup(extras_require={'t': ['pytest']})"}),
    ("Records are `dataclasses`", python("dataclasses"), python()),
    ("Forms use `zod`", npm("", "zod"), npm() | npm("", "zod", **WEB)),
    ("The app is on React 18", npm("", "react=^18.2.0"), npm("", "react=^18.3.1")),
    ("You need Node 18 or later", {".nvmrc": "18"}, {".nvmrc": "22"}),
    ("The project runs on Node 18", {".nvmrc": "18"}, {".nvmrc": "lts/hydrogen"}),
    ("The project runs on Node 18", {".nvmrc": "18"}, {".tool-versions": "nodejs 18.19.0"}),
    ("Django 4.2 is what we run", python("django==4.2"), python("django>=4.0")),
]


@pytest.mark.parametrize(("text", "before", "after", "mark"), GONE)
def test_what_is_gone_is_named(shop, text, before, after, mark):
    shop.commit(before)
    memory_id = shop.memory.remember(text, scope="project").memory.id
    assert shop.memory.show(memory_id).outdated == ()
    shop.commit(after)
    assert shop.memory.show(memory_id).outdated == (mark,)


@pytest.mark.parametrize(("text", "before", "after"), SPARED)
def test_nothing_uncertain_is_marked(shop, text, before, after):
    shop.commit(before)
    memory_id = shop.memory.remember(text, scope="project").memory.id
    shop.commit(after)
    assert shop.memory.show(memory_id).outdated == ()
