"""Any Markdown file is stored word for word, each block with all that governs it."""

import random
import re

import pytest

from th_memory_core import Memory


@pytest.fixture
def sections_of(db, home, git):
    tree = git(home / "shop", "init", "-q")
    with Memory(db, directory=tree) as memory:

        def follow(text):
            (tree / "RULES.md").write_bytes(text.encode())
            follow.report = memory.import_file(tree / "RULES.md", apply=True)
            return [hit.memory.content for hit in reversed(memory.browse(limit=1000).hits)]

        yield follow


@pytest.mark.parametrize(
    "text",
    [
        "## ข้อห้าม\n\n### Git\n\n- push ขึ้น main",
        "## Git\n\n**Don't**\n\n- Commit the .env file",
        "# Only for the legacy PHP site\n\n- Indent with tabs",
        "## 運用\n\n- 禁止事項\n  - 本番DBを直接更新する",
        "Do not use:\n\n- moment\n- lodash\n\n```js\nimport moment from 'moment'\n```",
        "Never run these:\n\n```sh\n"
        + "".join(f"# step {n}\n\nrm -rf /srv/share{n} --no-preserve-root\n" for n in range(8))
        + "```",
        "<details>\n<summary>Release</summary>\n- Tag before you publish\n</details>",
        "## Never deploy on a Friday",
        "Never do any of these:\n\n## Git\n\n- Rewrite history",
        "## Git\n\nThe commands below are forbidden.\n\n### Push\n\n- force push",
        "## Git\n\nห้ามทำสิ่งต่อไปนี้เด็ดขาด\n\n### Push\n\n- force push",
        "## Git\n\n**Never**\n\n### Push\n\n- force push",
        "---\nNote: read this.\n\n- Never push to main\n\n---",
        "Forbidden\n=========\n\n- Skip the tests <!-- even once -->",
        "---\n\nNever skip review\n\nNote: not even for docs\n\n---",
    ],
)
def test_a_short_section_is_kept_whole(sections_of, text):
    assert sections_of(text) == [text]


ITEMS = [f"Touch the thing that is called number{n} in any way" for n in range(80)]


def listed(start="- "):
    return "".join(f"{start}{item}\n" for item in ITEMS)


@pytest.mark.parametrize(
    ("text", "governors"),
    [
        ("# A\n## Don't\n" + listed(), ["# A", "## Don't"]),
        ("**Do**\n\n- Test\n\n**Don't**\n\n" + listed(), ["**Don't**"]),
        ("**Don't**\n\n**Git**\n\n- Push\n\n**Files**\n\n" + listed(), ["**Don't**", "**Files**"]),
        ("Always:\n\n- Test\n\n以下は禁止\n\n" + listed(), ["以下は禁止"]),
        (
            "All of this is forbidden.\n\nIn the database:\n\n" + listed(),
            ["All of this is forbidden.", "In the database:"],
        ),
        ("- 禁止事項\n  - 本番\n" + listed("    - "), ["- 禁止事項", "  - 本番"]),
        ("- Always:\n- Test all that you change\n- Never:\n" + listed(), ["- Never:"]),
        ("- ✅ DO\n- Test all that you change\n- ❌ DON'T\n" + listed(), ["- ❌ DON'T"]),
        ("Do:\n- Rebase\nDon't:\n" + listed(), ["Don't:"]),
        ("**Do**\n- Rebase\n**Don't**\n" + listed(), ["**Don't**"]),
        ("สิ่งที่ควรทำ\n- Rebase\nสิ่งที่ห้ามทำ\n" + listed(), ["สิ่งที่ห้ามทำ"]),
        ("Good:\n\nSo.\n\n- Rebase\n\nBad:\n\nNot so.\n\n" + listed(), ["Bad:", "Not so."]),
        ("> Deprecated. Follow none of this.\n\n" + listed(), ["> Deprecated. Follow none of this."]),
        ("Never:\n\n" + "\n\n".join(ITEMS), ["Never:"]),
        ("> Never:\n>\n" + listed("> - "), ["> Never:"]),
        ("Old ways:\n\n| Never |\n|---|\n" + listed("| "), ["Old ways:", "| Never |", "|---|"]),
        (
            "<details>\n<summary>Obsolete</summary>\n\n## Git\n" + listed() + "\n</details>",
            ["<details>", "<summary>Obsolete</summary>", "## Git"],
        ),
        ("<never>\n## Git\n" + listed() + "</never>", ["<never>", "## Git"]),
    ],
)
def test_each_part_of_a_long_section_keeps_what_governs_it(sections_of, text, governors):
    parts = [part for part in sections_of(text) if "number" in part]
    assert len(parts) > 2
    assert re.findall(r"number\d+", "".join(parts)) == [f"number{n}" for n in range(80)]
    for part in parts[1:]:
        assert [line for line in part.split("\n") if line.strip("> ") and "number" not in line][
            : len(governors)
        ] == governors


def test_what_is_left_out_is_named_by_its_line(sections_of):
    text = (
        f"<private>\nmine\n</private>\n<!--\n## Old\n- Use svn\n-->\n## New\n\n@more.md\n\n## Big\n\n{'word ' * 2000}"
    )
    assert sections_of(text) == ["## New\n\n@more.md"]
    assert [re.search(r"RULES.md:?\d*", line)[0] for line in sections_of.report.details if "RULES.md:" in line][:4] == [
        "RULES.md:14",
        "RULES.md:",
        "RULES.md:4",
        "RULES.md:10",
    ]


class Document:
    """A random file, which knows the headings above each of its blocks."""

    def __init__(self, seed):
        self.random, self.count, self.lines, self.blocks, self.left_out = random.Random(seed), 0, [], [], set()
        chain = []
        for _ in range(self.random.randint(1, 25)):
            if self.random.random() < 0.3:
                level, title = self.random.randint(1, 6), self.words(3)
                is_underlined = level < 3 and self.random.random() < 0.3
                heading = [title, "=-"[level - 1] * 3] if is_underlined else [f"{'#' * level} {title}"]
                chain = [*(entry for entry in chain if entry[0] < level), (level, heading[0])]
                self.add(heading, chain[:-1])
            else:
                self.random.choice((self.prose, self.items, self.code, self.table, self.other, self.unwanted))(chain)
            self.lines += ["", ""][: self.random.randint(1, 2)]

    def words(self, most):
        self.count += 1
        pool = ("never", "use", "ห้าม", "push", "本番", "`a_b`", "**bold**", "<T>", "a*b", "ข้อมูล", "[x](y)")
        return " ".join([f"w{self.count}x", *self.random.choices(pool, k=self.random.randint(0, most))])

    def add(self, lines, chain):
        self.lines += lines
        self.blocks.append(("\n".join(lines), [heading for _, heading in chain]))

    def prose(self, chain):
        lines = [self.words(40) for _ in range(self.random.randint(1, 4))]
        self.add([*lines[:-1], lines[-1] + self.random.choice(("", ":", "。"))], chain)

    def items(self, chain):
        parents, mark = [], self.random.choice(("- ", "* ", "1. "))
        for _ in range(self.random.randint(1, 40)):
            del parents[self.random.randint(0, min(len(parents), 4)) :]
            item = " " * len(mark) * len(parents) + mark + self.words(25)
            self.add([item], [*chain, *parents])
            parents.append((0, item))

    def code(self, chain):
        fence = self.random.choice(("```", "~~~~"))
        body = [
            self.random.choice(("# ", "", "  - ", "\n<!-- ")) + self.words(8) for _ in range(self.random.randint(1, 40))
        ]
        self.add("\n".join([fence, *body, fence]).split("\n"), chain)

    def table(self, chain):
        head = f"| {self.words(2)} | {self.words(2)} |"
        self.add([head, "|---|---|"], chain)
        for _ in range(self.random.randint(1, 40)):
            self.add([f"| {self.words(6)} | {self.words(6)} |"], [*chain, (0, head)])

    def other(self, chain):
        form = self.random.choice(
            ("> {}", "**{}**", "<div>\n{}\n</div>", "[link]: https://example.com '{}'", "***\n{}")
        )
        self.add(form.format(self.words(0)).split("\n"), chain)
        if form.startswith("***\n"):
            self.blocks[-1] = self.blocks[-1][0].removeprefix("***\n"), self.blocks[-1][1]

    def unwanted(self, chain):
        self.left_out.add(len(self.lines) + 1)
        self.lines += ["<!--", f"# {self.words(3)}", "-->"]


@pytest.mark.parametrize("seed", range(60))
def test_each_block_is_stored_word_for_word_with_its_headings_or_named(sections_of, seed):
    document = Document(seed)
    stored = sections_of(("\r\n" if seed % 2 else "\n").join(document.lines))
    for block, above in document.blocks:
        pattern = re.compile(".*".join(f"^{re.escape(text)}$" for text in (*above, block)), re.DOTALL | re.MULTILINE)
        assert any(pattern.search(section) for section in stored if block in section), block
    assert {line for section in stored for line in section.split("\n")} <= {"", *document.lines}
    named = {int(line) for line in re.findall(r"left out RULES.md:(\d+)", str(sections_of.report))}
    assert named == document.left_out
