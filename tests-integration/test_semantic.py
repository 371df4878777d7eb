"""Semantic search through the executables. It needs the `semantic` extra: `tox -e semantic`, and `tox -e model`."""

import json
import time
from urllib.request import ProxyHandler, build_opener

import pytest
from driver import NETWORK_SETTINGS, inherited

onnx = pytest.importorskip("onnx")
np = pytest.importorskip("numpy")
tokenizers = pytest.importorskip("tokenizers")


@pytest.fixture
def model(product):
    """A ready ONNX model that is only a table, in which two pairs of words mean the same."""
    meanings = {"[UNK]": 0, "violin": 1, "fiddle": 1, "sofa": 2, "couch": 2}
    folder = product.home / "table"
    folder.mkdir()
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({w: n for n, w in enumerate(meanings)}, "[UNK]"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    graph = onnx.parser.parse_model(
        """<ir_version: 9, opset_import: ["": 20]>
        table (int64[1, n] input_ids, int64[1, n] attention_mask) => (float[1, n, 3] tokens) {
            tokens = Gather(rows, input_ids)
        }"""
    )
    rows = np.eye(3, dtype=np.float32)[list(meanings.values())]
    graph.graph.initializer.append(onnx.numpy_helper.from_array(rows, "rows"))
    onnx.save(graph, folder / "model.onnx")
    product.env |= {"HF_ASSETS_CACHE": str(product.home / "cache"), "HF_HUB_OFFLINE": "1"}
    return folder


def wait_until_ready(server):
    deadline = time.monotonic() + 120
    while "semantic: ready" not in (stats := server.call("memory_stats")):
        assert "semantic: loading" in stats
        assert time.monotonic() < deadline


def test_a_running_server_follows_the_switch(product, model):
    server = product.server()
    violin = server.write("remember", content="Tune the violin")
    assert server.ids("recall", topic="fiddle") == []

    done = product.run("th-memory", "--json", "semantic", "on", "--model", model)
    assert json.loads(done.stdout)["result"] == {"model": str(model), "indexed": 1, "memories": 1, "problem": None}
    assert b"Indexing" in done.stderr
    assert server.ids("recall", topic="violin") == [violin]
    wait_until_ready(server)
    assert server.ids("get_context", query="fiddle") == [violin]
    product.cli("remember", "Clean the sofa")
    assert "Clean the sofa" in server.call("recall", topic="couch")
    assert "Clean the sofa" in product.cli("recall", "couch")

    assert product.cli("semantic", "off") == "semantic: off\n"
    assert server.ids("recall", topic="fiddle") == []
    assert server.stop() == (0, b"")


def test_a_server_exits_cleanly_while_the_model_loads(product, model):
    product.cli("semantic", "on", "--model", model)
    assert product.server().stop() == (0, b"")


def test_the_viewer_loads_the_model_before_the_first_search(product, model):
    product.cli("semantic", "on", "--model", model)
    stats = product.viewer().address.replace("/?", "/api/stats?")
    with build_opener(ProxyHandler({})).open(stats, b"{}") as reply:
        assert json.load(reply)["semantic"] in ("loading", "ready")


def test_hooks_and_distill_do_without_the_model(product, model):
    product.cli("semantic", "on", "--model", model)
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Remember that I play the violin"}
    trace = {"PYTHONPROFILEIMPORTTIME": "1"}
    hook = product.run("th-memory-hook", "claude", stdin=json.dumps(prompt).encode(), env=trace)
    distill = product.run("th-memory", "distill", env=trace)
    for done in (hook, distill):
        assert b"apsw" in done.stderr
        assert b"numpy" not in done.stderr
    assert "indexed: 0 of 1" in product.cli("semantic", "status")
    assert "violin" in product.cli("recall", "fiddle")


def test_a_failed_download_says_what_to_do(product, model):
    done = product.run("th-memory", "semantic", "on")
    assert done.returncode == 1
    assert b"give a folder as --model" in done.stderr
    assert product.cli("semantic", "status") == "semantic: off\n"


@pytest.mark.model
def test_the_default_model_crosses_languages(product):
    product.env |= inherited("HF_HOME", "HF_HUB_", *NETWORK_SETTINGS)
    questions = {
        "My daughter is allergic to peanuts": "ลูกสาวกินอะไรไม่ได้บ้าง",
        "ร้านปิดทุกวันอาทิตย์และวันหยุดราชการ": "is the shop open on weekends?",
        "The violin lesson is on the third floor": "where is the music class?",
    }
    server = product.server()
    ids = [server.write("remember", content=text) for text in questions]
    assert [server.ids("recall", topic=question) for question in questions.values()] == [[], [], []]
    product.cli("semantic", "on")
    wait_until_ready(server)
    assert [server.ids("recall", topic=question)[:1] for question in questions.values()] == [[i] for i in ids]
    assert server.ids("recall", topic="quantum chromodynamics") == []
