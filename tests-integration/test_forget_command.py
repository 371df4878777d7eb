import sys

import pytest


@pytest.fixture
def contents(product):
    return lambda: [content for (content,) in product.sql("SELECT content FROM memories ORDER BY id")]


def test_forget_takes_several_ids(product, contents):
    for text in ("Tea is at four", "Logs rotate weekly", "Builds use yarn"):
        product.cli("remember", text)
    product.cli("forget", "1", "#3")
    assert contents() == ["Logs rotate weekly"]


def test_words_list_the_matches_and_erase_only_what_is_chosen(product, contents):
    texts = ["Builds use yarn", "The yarn cache lives on the big disk", "Tea is at four"]
    for text in texts:
        product.cli("remember", text)
    refused = product.run("th-memory", "forget", "yarn", "--yes", stdin=b"")
    assert (refused.returncode, contents()) == (1, texts)
    assert b"#1 Builds use yarn" in refused.stderr

    product.run("th-memory", "forget", "yarn", stdin=b"1\n")
    assert contents() == texts[1:]


def test_exclude_keeps_this_project_out_of_the_log(product):
    product.cli("exclude")
    product.hook("UserPromptSubmit", prompt="Remember that the client is zzquietco")
    assert product.files_holding("zzquietco") == []
    product.cli("exclude", ".", "--undo")
    product.hook("UserPromptSubmit", "s2", prompt="Remember that the client is zzquietco")
    assert product.files_holding("zzquietco")


def test_thai_in_utf16_without_a_mark_is_refused(product):
    done = product.run("th-memory", "remember", "-", stdin="ใช้แท็บเสมอ".encode("utf-16-le"))
    assert done.returncode == 1
    assert b"send it as UTF-8" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not delete an open file")
def test_a_store_deleted_under_an_idle_server_starts_anew(product, contents):
    server = product.server()
    server.write("remember", content="Tea is at four")
    product.db.unlink()
    product.cli("remember", "Logs rotate weekly")
    server.write("remember", content="Builds use yarn")
    assert contents() == ["Logs rotate weekly", "Builds use yarn"]
