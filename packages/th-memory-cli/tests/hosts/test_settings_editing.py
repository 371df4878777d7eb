"""The JSONC and TOML editors: whatever a user wrote survives our entries coming and going."""

import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from th_memory_cli.wiring import jsonc
from th_memory_cli.wiring.files import UneditableError
from th_memory_cli.wiring.settings import Settings
from th_memory_hooks.hosts import SettingsFile

JSONC = SettingsFile(path="settings.json", dialect="jsonc")
TOML = SettingsFile(path="config.toml", dialect="toml")
SERVER = ("mcp_servers", "th-memory")
ENTRY = {"command": 'C:\\ผู้ใช้ "x"\\th-memory-mcp', "args": ["--db", "// /* #\x7f"], "always": True}

awkward_text = st.text('ab"\\/*,]}#= ก\n', max_size=6)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | awkward_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward_text, inner, max_size=3),
    max_leaves=8,
)


@st.composite
def documents(draw):
    """Data, and a spelling of it with comments, spare commas and odd spacing between any two tokens."""
    newline = draw(st.sampled_from(["\n", "\r\n"]))
    gaps = st.sampled_from(["", " ", "\n", "\n\t", "\n    ", ' // note, "}\n', "/* note ] */", "\n  /* note\n*/ "])

    def spell(value):
        if isinstance(value, dict):
            brackets, items = "{}", [f"{json.dumps(k)}{draw(gaps)}:{draw(gaps)}{spell(v)}" for k, v in value.items()]
        elif isinstance(value, list):
            brackets, items = "[]", [spell(item) for item in value]
        else:
            return json.dumps(value, ensure_ascii=False)
        body = ",".join(draw(gaps) + item + draw(gaps) for item in items)
        return brackets[0] + body + ("," if items and draw(st.booleans()) else "") + draw(gaps) + brackets[1]

    data = {
        **draw(st.dictionaries(awkward_text, values, max_size=2)),
        "table": draw(st.dictionaries(awkward_text, values, max_size=2)),
        "list": draw(st.lists(values, max_size=3)),
    }
    return data, (draw(gaps) + spell(data) + draw(gaps)).replace("\n", newline)


def is_subsequence(short, long):
    remaining = iter(long)
    return all(character in remaining for character in short)


@settings(max_examples=200)
@given(documents())
def test_adding_to_jsonc_only_inserts_and_removing_restores_every_token(document):
    data, text = document
    edited = Settings(JSONC, text.encode())
    places = [("new",), ("table", "new"), ("list", len(data["list"]))]
    for place in places:
        edited.put(place, ENTRY)
    result = edited.content.decode()
    assert jsonc.parse(result) == {
        **data,
        "new": ENTRY,
        "table": {**data["table"], "new": ENTRY},
        "list": [*data["list"], ENTRY],
    }
    assert is_subsequence(text, result)
    assert result.count("\r") == (result.count("\n") if "\r" in text else 0)
    for place in places:
        edited.drop(place)
    assert "".join(edited.content.decode().split()) == "".join(text.split())


@given(documents(), st.data())
def test_any_item_can_be_dropped_from_jsonc(document, choices):
    data, text = document
    key = choices.draw(st.sampled_from(sorted(data)))
    assert jsonc.parse(jsonc.drop(text, (key,))) == {name: value for name, value in data.items() if name != key}


@pytest.mark.parametrize("file", [JSONC, TOML], ids=["jsonc", "toml"])
@given(
    st.binary(max_size=30)
    | st.text('{}[]",:/*\\\n=.a1 ', max_size=30).map(str.encode)
    | documents().map(lambda d: d[1].encode()[:-9])
)
def test_any_bytes_are_edited_or_refused(file, content):
    try:
        edited = Settings(file, content)
        edited.put(SERVER, ENTRY)
    except UneditableError:
        return
    assert Settings(file, edited.content).get(SERVER) == ENTRY


def test_new_members_follow_the_style_of_the_file():
    edited = Settings(JSONC, b'\xef\xbb\xbf{\r\n\t"theme": "dark" // mine\r\n}')
    edited.put(("a", "b"), 1)
    assert edited.content == b'\xef\xbb\xbf{\r\n\t"theme": "dark", // mine\r\n\t"a": {\r\n\t\t"b": 1\r\n\t}\r\n}'


@pytest.mark.parametrize(
    "content", [b'{"a": 1} /* open', b"{,}", b'{"a": [1,,]}', b"[]", b'{"a": "' + b'\\"' * 200_000], ids=range(5)
)
def test_broken_jsonc_is_refused(content):
    with pytest.raises(UneditableError):
        Settings(JSONC, content)


TOP_LEVEL = [
    'model = "o3" # mine',
    'mcp_servers.dotted.command = "x"',
    'notes = """\n[mcp_servers.th-memory]\ncommand = "only a string"\n"""',
    'matrix = [\n[1],\n  # inside\n["mcp_servers"]\n]',
    "# a comment",
    "",
]
TABLES = [
    '# about other\n[mcp_servers.other]\ncommand = "y"',
    '[mcp_servers."th-memory-2".env]\nA = "b"\n',
    "[[list]]\nx = 1\n[[list]]\nx = nan",
    '  [projects."/home/ผู้ใช้"] # mine\n  since = 2026-01-01',
]


@given(
    st.lists(st.sampled_from(TOP_LEVEL), unique=True),
    st.lists(st.sampled_from(TABLES), unique=True),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_toml_table_comes_changes_and_goes_without_a_trace(top, tables, newline):
    text = "".join(f"{statement}\n" for statement in [*top, *tables]).replace("\n", newline)
    edited = Settings(TOML, text.encode())
    edited.put(SERVER, ENTRY)
    edited.put((*SERVER, "command"), "moved")
    edited.put((*SERVER, "added"), 1)
    result = edited.content.decode()
    assert tomllib.loads(result)["mcp_servers"]["th-memory"] == {**ENTRY, "command": "moved", "added": 1}
    assert result.startswith(text)
    assert result.count("\r") == (result.count("\n") if "\r" in text else 0)
    edited.drop(SERVER)
    assert edited.content.decode() == text


def test_an_inline_toml_table_is_refused_rather_than_rewritten():
    edited = Settings(TOML, b'mcp_servers = { other = { command = "x" } }\n')
    with pytest.raises(UneditableError, match="settings around it"):
        edited.put(SERVER, ENTRY)
