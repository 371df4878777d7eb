"""Files as people really save them, broken files, and the limits."""

import io
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from th_memory_core import InvalidInputError, Memory, NotFoundError
from th_memory_core.domain.arguments import MAX_FILE_BYTES
from th_memory_core.transfer import parser

ROWS = [
    {"type": "DECISION", "content": "ใช้ PostgreSQL 🐘", "importance": 0.9, "createdAt": "2025-03-01T06:30:00Z"},
    {"type": "FACT", "content": "Tea is at four", "importance": 1, "createdAt": "2025-03-02T00:00:00Z"},
]
CLEAN = json.dumps({"memories": ROWS}, ensure_ascii=False, indent=2)
SPELLED = [
    {"Type": "decision", "CONTENT": " ใช้ PostgreSQL 🐘", "importance": "0.9", "created_at": "2025-03-01 13:30+07:00"},
    {"type": None, "content": "Tea is at four", "Importance": "1", "CreatedAt": "20250302T000000Z", "userId": ""},
]
SAVED = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "powershell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "escaped array": json.dumps(ROWS).encode(),
    "json lines": "".join(json.dumps(row) + "\r\n\r\n" for row in ROWS).encode(),
    "other spellings": json.dumps({"notes": [[1], {}], "lessons": None, "Memories": SPELLED}).encode(),
}


@pytest.fixture
def load(memory, home):
    def run(data):
        (home / "file").write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
        return memory.import_file(home / "file", apply=True)

    return run


@pytest.mark.parametrize("form", SAVED)
def test_a_file_imports_however_it_was_saved(memory, load, form):
    assert load(SAVED[form]).imported == 2
    stored = [memory.show(number).memory for number in (1, 2)]
    assert [(row.type, row.content, row.importance, row.created_at) for row in stored] == [
        ("DECISION", "ใช้ PostgreSQL 🐘", 0.9, "2025-03-01T06:30:00.000Z"),
        ("FACT", "Tea is at four", 1, "2025-03-02T00:00:00.000Z"),
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "line 1: it is empty"),
        (CLEAN[:-8].encode(), "invalid JSON at line 14"),
        (CLEAN.replace('"FACT",', '"FACT"').encode(), "line 11: expecting ','"),
        (CLEAN.encode() * 2, "more follows"),
        (b'{"content": "a"}\n{"content": "b"}\n{"content', "line 3: unterminated string"),
        (CLEAN.encode("cp874", "ignore"), "line 5 is neither UTF-8 nor UTF-16"),
        (b'{"name": "a package"}', "holds no memories"),
        (b'[{"content": "a"}, ' + b"[" * 40 + b"]" * 41, "nested over 32 deep"),
        (b"[" * 100_000, "nested over 32 deep"),
        (b'[{"content": "a"}, ' + b"9" * 5000 + b"]", "too many digits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_named_by_line_and_cause_and_writes_nothing(memory, load, data, cause):
    with pytest.raises(InvalidInputError, match=cause):
        load(data)
    assert memory.browse().hits == ()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"content": " "}, "content should have at least 1 character"),
        ({"content": "x" * 20_001}, "content should have at most 20000 characters"),
        ({"type": "FACT"}, "content is missing"),
        ({"content": "x", "type": "NOTE"}, "type must be one of"),
        ({"content": "x", "confidence": float("nan")}, "confidence should be"),
        ({"content": "x", "createdAt": "01/02/2025"}, "createdAt must be a date"),
        ({"content": "x", "validFrom": "2025-02-01", "validUntil": "2025-01-01"}, "validUntil is before validFrom"),
        ({"content": "x", "scope": "PROJECT", "project": "shop"}, "scope is project, but projectId is missing"),
        ("text", "must be an object"),
    ],
)
def test_an_invalid_row_is_named_and_the_rest_imported(load, row, cause):
    report = load([ROWS[0], row, ROWS[1]])
    assert (report.imported, report.invalid) == (2, 1)
    assert report.details[0].startswith(f"invalid row 2: {cause}")


def test_what_other_programs_write_beyond_strict_json_costs_no_text(memory, load):
    # JavaScript cuts text through the middle of an emoji, and a hand-edited file can hold a bare tab.
    load(b'[{"content": "a\\ud83d\\u0e01 b\\udc18c\td", "metadata": {"n": 18446744073709551615}}]')
    stored = memory.show(1).memory
    assert (stored.content, stored.metadata) == ("a\ufffdก b\ufffdc\td", {"n": 2**64 - 1})


def test_json_lines_may_begin_with_an_invalid_row(load):
    report = load(b'{"type": "FACT"}\n{"content": "a"}\n')
    assert (report.imported, report.details) == (1, ("invalid row 1: content is missing",))


def test_links_may_come_first_and_must_name_one_row_each(load):
    links = [{"sourceId": "1", "relation": "Depends On", "targetId": target} for target in (2.0, 3, 4)]
    rows = [{"id": number, "content": text} for number, text in ((1, "a"), (2, "b"), (3, "c"), (3, "d"))]
    report = load({"memoryLinks": links, "memories": rows})
    assert (report.links, report.invalid_links) == (1, 2)


def test_the_reply_is_bounded(load):
    reply = str(load([{"content": "same"}] * 300 + [{}] * 300))
    assert "299 duplicate(s) skipped, 300 invalid" in reply
    assert len(reply) < 2000


def test_what_is_too_large_is_refused_in_bounded_memory(memory, home):
    with (home / "sparse.json").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    (home / "row.json").write_bytes(b'[{"content": "' + b"x" * (40 << 20) + b'"}]')
    with pytest.raises(InvalidInputError, match="over 512 MiB"):
        memory.import_file(home / "sparse.json")
    with pytest.raises(InvalidInputError, match="over 8 MiB"):
        memory.import_export(json=json.dumps(["ก" * (3 << 20)], ensure_ascii=False))
    tracemalloc.start()
    try:
        with pytest.raises(InvalidInputError, match="over 4 MiB"):
            memory.import_file(home / "row.json")
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()


def test_what_is_no_export_is_refused(memory, db, home):
    with pytest.raises(NotFoundError):
        memory.import_file(home / "missing.json")
    with pytest.raises(InvalidInputError, match="holds no Markdown file"):
        memory.import_file(home)
    with pytest.raises(InvalidInputError, match="the store itself"):
        memory.import_file(db)
    with pytest.raises(InvalidInputError, match="give `file`"):
        memory.import_export()


class Trickle(io.BytesIO):
    """Cuts the text at every possible place."""

    def read(self, _):
        return super().read(1 if self.tell() else 4)


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
JSON = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)


@given(st.lists(JSON, max_size=5), st.sampled_from(["utf-8", "utf-16", "utf-32"]), st.booleans())
def test_the_reader_agrees_with_json_wherever_the_text_is_cut(rows, encoding, escaped):
    data = json.dumps({"other": rows, "memories": rows}, ensure_ascii=escaped, indent=1).encode(encoding)
    assert [row for section, row in parser.items_in(Trickle(data)) if section == "memories"] == rows


KEYS = """id uid type content summary status source trusted confidence projectId category key value validFrom validUntil
    createdAt updated_at useCount metadata supersedesId situation mistake correction sourceId targetId relation section
    owner ts kind meta memory_ids name count formerId"""
LIKELY = st.sampled_from([1, "other", "superseded", "deleted", "0001-01-02", "9999-12-31", "\ud800", "\0", 10**30])
VALID = {"id": 1, "content": "a", "category": "other", "key": "k", "value": "v", "section": "s", "kind": "prompt"}
VALID |= {"ts": "2025-01-01", "situation": "a", "mistake": "b", "correction": "c", "relation": "supersedes"}
VALID |= {"sourceId": 1, "targetId": 1}
ODD_ROWS = st.lists(
    st.dictionaries(st.sampled_from(KEYS.split()), LIKELY | JSON, max_size=3).map(VALID.__or__), max_size=3
)
SECTIONS = ("memories", "memoryLinks", "preferences", "lessons", "profile", "interactions", "formerProjects")


def test_no_row_crashes_an_import_and_what_got_in_can_be_exported_and_imported(memory, load):
    @given(ODD_ROWS)
    def check(rows):
        assert load(dict.fromkeys(SECTIONS, rows)).applied

    check()
    report = memory.import_file(memory.export(include_interactions=True).path)
    assert report.duplicates > 0
    assert (report.imported, report.updated, report.invalid, report.interactions) == (0, 0, 0, 0)


@given(st.sampled_from(list(SAVED.values())), st.integers(0, 400), st.integers(0, 20), st.binary(max_size=6))
def test_damage_is_read_or_refused(data, start, length, patch):
    try:
        items = list(parser.items_in(io.BytesIO(data[:start] + patch + data[start + length :])))
    except InvalidInputError as error:
        items = [("refused", str(error))]
    assert len(items) <= len(ROWS) + 1


def test_a_category_in_another_letter_case_still_makes_a_keyed_preference(memory, load):
    row = {"type": "preference", "key": "indent", "content": "Indent with tabs"}
    load([{**row, "category": "Coding_Pref"}, {**row, "category": ["unheard of"], "content": "Wrap at 100"}])
    stored = [memory.show(number).memory for number in (1, 2)]
    assert [(found.category, found.key) for found in stored] == [("coding_pref", "indent"), (None, None)]


def test_a_keyed_value_has_one_limit_however_it_is_given(memory):
    rows = [{"content": f"[other] key{size} = {'x' * size}"} for size in (5000, 5001)]
    report = memory.import_export(json=json.dumps(rows), apply=True, trusted=True)
    assert (report.imported, report.invalid) == (1, 1)


def test_a_dry_run_names_what_it_would_replace(memory, clock):
    memory.remember(category="other", key="editor", value="vim")
    clock.advance(days=2)
    rows = [{"content": "[other] editor = helix", "createdAt": "2026-01-02"}]
    assert "replaces memory 1: [other] editor = vim" in str(memory.import_export(json=json.dumps(rows), trusted=True))


def test_a_lesson_keeps_its_parts_even_if_one_holds_a_label(memory, home):
    parts = {"situation": "Reading A | Mistake: B", "mistake": "Split it", "correction": "Keep it whole"}
    memory.save_lesson(**parts)
    path = memory.export().path
    with open(path, encoding="utf-8") as file:
        assert json.load(file)["lessons"][0].items() >= parts.items()
    with Memory(home / "other.db") as other:
        other.import_file(path, apply=True)
        assert other.show(1).memory.situation == parts["situation"]
