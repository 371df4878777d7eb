"""Semantic search with a tiny random BERT, in which the words on one line of MEANINGS share an embedding."""

import json
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import apsw
import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from th_memory_core import InvalidInputError, Memory, ThMemoryError

MEANINGS = [
    "physician doctor หมอ",
    "automobile car",
    "violin fiddle",
    "sofa couch",
    "volcano",
    "meadow pasture",
    *(f"w{number}" for number in range(100)),
]
WIDTH = 256


def write_model(folder, seed=0):
    chance = np.random.default_rng(seed)
    # Unknown words all count as the marker that an empty text consists of, and so mean nothing.
    lines = ["[UNK] [CLS]", *MEANINGS]
    words = [(word, row) for row, line in enumerate(lines) for word in line.split()]
    tokenizer = Tokenizer(models.WordLevel({word: number for number, (word, _) in enumerate(words)}, "[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A", special_tokens=[("[CLS]", 1)])
    weights = {
        "embeddings.word_embeddings.weight": chance.normal(size=(len(lines), WIDTH))[[row for _, row in words]],
        "embeddings.position_embeddings.weight": chance.normal(0, 0.01, (32, WIDTH)),
        "embeddings.token_type_embeddings.weight": chance.normal(0, 0.01, (2, WIDTH)),
    }
    layer = "encoder.layer.0"
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights |= {f"{name}.LayerNorm.weight": np.ones(WIDTH), f"{name}.LayerNorm.bias": np.zeros(WIDTH)}
    attention = ("self.query", "self.key", "self.value", "output.dense")
    for name in (*(f"attention.{part}" for part in attention), "intermediate.dense", "output.dense"):
        weights[f"{layer}.{name}.weight"] = chance.normal(0, 0.01, (WIDTH, WIDTH))
        weights[f"{layer}.{name}.bias"] = chance.normal(0, 0.01, WIDTH)
    config = {"model_type": "bert", "hidden_act": "gelu", "hidden_size": WIDTH, "max_position_embeddings": 32}
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps({**config, "num_attention_heads": 2, "num_hidden_layers": 1}))
    tokenizer.save(str(folder / "tokenizer.json"))
    save_file({name: values.astype(np.float32) for name, values in weights.items()}, folder / "model.safetensors")
    return folder


@pytest.fixture(autouse=True)
def cache(home, monkeypatch):
    monkeypatch.setenv("HF_ASSETS_CACHE", str(home / "cache"))
    return home / "cache"


@pytest.fixture
def model(home):
    return write_model(home / "tiny")


@pytest.fixture
def other(db, clock):
    """The same store, as another process sees it."""
    with Memory(db, clock=clock) as opened:
        yield opened


def found(memory, topic, **options):
    return [hit.memory.content for hit in memory.recall(topic, **options).hits]


def load(memory, texts):
    memory.import_export(json=json.dumps({"memories": [{"type": "FACT", "content": t} for t in texts]}), apply=True)


def finish_background():
    for thread in threading.enumerate():
        if thread.name == "th-memory-semantic":
            thread.join()


def test_on_finds_by_meaning_and_off_removes_the_vectors(memory, other, model):
    memory.remember("Ask the physician first")
    memory.remember("Park the automobile outside")
    assert found(memory, "fiddle") == found(memory, "couch") == found(memory, "car") == []

    lines = []
    status = other.semantic("on", model=model, progress=lines.append)
    assert (status.model, status.indexed, status.memories) == (str(model), 2, 2)
    assert lines == ["Preparing the model", "Indexing the memories: 0%"]
    assert memory.stats().semantic == "on"
    (hit,) = memory.recall("หมอ").hits
    assert (hit.memory.content, hit.keyword) == ("Ask the physician first", 0)
    assert hit.semantic > 0.9
    assert memory.stats().semantic == "ready"
    assert found(memory, "volcano") == found(memory, "?!") == []
    assert found(memory, "outside") == ["Park the automobile outside"]

    assert other.semantic("off").indexed == 0
    assert found(memory, "car") == []
    assert memory.stats().semantic == "off"


def test_changes_by_another_process_are_followed(memory, other, model):
    memory.semantic("on", model=model)
    assert found(memory, "fiddle") == []
    written = other.remember("Tune the violin").memory
    other.remember("Mow the meadow " + "slowly " * 100)
    assert found(memory, "fiddle") == ["Tune the violin"]
    other.update(written.id, content="Clean the sofa", supersede=False)
    assert (found(memory, "fiddle"), found(memory, "couch")) == ([], ["Clean the sofa"])
    other.forget(written.id)
    assert found(memory, "couch") == []
    assert len(found(memory, "pasture")) == memory.semantic().indexed == 1


def test_a_restored_backup_replaces_the_vectors_in_memory(memory, other, model):
    memory.remember("Tune the violin")
    memory.semantic("on", model=model)
    backup = memory.backup()
    memory.remember("Clean the sofa")
    assert found(memory, "couch") == ["Clean the sofa"]
    other.restore(backup.path)
    other.remember("Wash the automobile")
    assert (found(memory, "couch"), found(memory, "car")) == ([], ["Wash the automobile"])


def test_scope_and_validity_apply_before_the_cut(memory, model):
    past = {"validFrom": "2020-01-01", "validUntil": "2021-01-01"}
    rows = [{"type": "FACT", "content": f"violin number{n}", **past} for n in range(60)]
    rows += [{"type": "FACT", "content": f"violin item{n}", "scope": "PROJECT", "projectId": "far"} for n in range(60)]
    memory.import_export(json=json.dumps({"memories": rows}), apply=True, trusted=True)
    memory.remember("The violin is on the sofa")
    memory.semantic("on", model=model)
    assert found(memory, "fiddle") == ["The violin is on the sofa"]
    assert [text[:11] for text in found(memory, "fiddle", project_id="far", limit=3)] == ["violin item"] * 3
    assert [text[:13] for text in found(memory, "fiddle", as_of="2020-06-01", limit=3)] == ["violin number"] * 3
    assert memory.browse("fiddle", type="DECISION").hits == ()


def test_the_retrieval_mode_selects_the_channel(memory, model, monkeypatch):
    memory.remember("Tune the violin")
    memory.remember("Water the ferns")
    memory.semantic("on", model=model)
    expected = {"fts-only": ["Water the ferns"], "vector-only": ["Tune the violin"]}
    for mode in ("fts-only", "vector-only", "rrf", "fts-only"):
        monkeypatch.setenv("MEMORY_RETRIEVAL_MODE", mode)
        assert sorted(found(memory, "fiddle ferns")) == expected.get(mode, ["Tune the violin", "Water the ferns"])


def test_the_background_loads_the_model_and_catches_up(memory, other, model):
    other.semantic("on", model=model)
    load(other, ["Tune the violin", *(f"Filler number{n}" for n in range(50))])
    memory.load_model_in_background()
    finish_background()
    assert other.semantic().indexed == 51
    assert memory.stats().semantic == "ready"

    load(other, ["Clean the sofa", *(f"Padding item{n}" for n in range(50))])
    assert found(memory, "sofa") == ["Clean the sofa"]
    finish_background()
    assert other.semantic().indexed == 102
    assert found(memory, "couch") == ["Clean the sofa"]


def test_the_background_creates_no_store(memory, db):
    memory.load_model_in_background()
    assert not db.parent.exists()


def test_a_locked_store_does_not_hold_up_a_search(memory, db, model):
    memory.semantic("on", model=model)
    memory.remember("Tune the violin")
    writer = apsw.Connection(str(db))
    writer.execute("BEGIN IMMEDIATE")
    assert found(memory, "violin") == ["Tune the violin"]
    writer.close()
    assert found(memory, "fiddle") == ["Tune the violin"]


@pytest.mark.parametrize("loss", ["files", "damage", "extra"])
def test_a_lost_model_leaves_word_search_and_one_notice(memory, model, cache, monkeypatch, loss):
    memory.remember("Tune the violin")
    memory.semantic("on", model=model)
    with monkeypatch.context() as patch:
        if loss == "files":
            shutil.rmtree(cache)
        elif loss == "damage":
            next(cache.rglob("model.onnx")).write_bytes(b"damaged")
        else:
            patch.setitem(sys.modules, "onnxruntime", None)
        assert (found(memory, "violin"), found(memory, "fiddle")) == (["Tune the violin"], [])
        (notice,) = memory.take_notices()
        assert ("[semantic]" if loss == "extra" else "th-memory semantic on") in notice
        assert memory.stats().semantic.startswith("unavailable: ")
    memory.semantic("on")
    assert found(memory, "fiddle") == ["Tune the violin"]
    assert memory.take_notices() == []


def test_another_model_replaces_every_vector(memory, other, model):
    memory.remember("Tune the violin")
    memory.semantic("on", model=model)
    assert found(memory, "fiddle") == ["Tune the violin"]
    other.semantic("on", model=write_model(model, seed=1))
    assert found(memory, "fiddle") == ["Tune the violin"]


def test_a_bad_model_is_refused_and_changes_nothing(memory, model, home):
    memory.remember("Tune the violin")
    before = memory.semantic("on", model=model)
    with pytest.raises(InvalidInputError, match="neither a folder"):
        memory.semantic("on", model="./missing")
    with pytest.raises(InvalidInputError, match="goes with on"):
        memory.semantic("off", model=model)
    for file, content, complaint in [
        ("model.safetensors", "damaged", "cannot read"),
        ("config.json", '{"model_type": "t5"}', "not a standard BERT"),
        ("tokenizer.json", "{}", "cannot run"),
    ]:
        (write_model(home / "bad") / file).write_text(content)
        with pytest.raises(ThMemoryError, match=complaint):
            memory.semantic("on", model=home / "bad")
    with pytest.raises(ThMemoryError, match=r"needs tokenizer\.json"):
        memory.semantic("on", model=home)
    assert memory.semantic() == before


def test_stores_that_race_to_prepare_a_model_share_one_copy(home, model, cache):
    together = threading.Barrier(3)

    def switch_on(number):
        with Memory(home / f"{number}.db") as memory:
            memory.remember("Tune the violin")
            memory.semantic("on", model=model, progress=lambda line: "Preparing" in line and together.wait(60))
            return found(memory, "fiddle")

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(switch_on, range(3))) == [["Tune the violin"]] * 3
    assert len(list(cache.rglob("model.onnx"))) == 1


@pytest.mark.parametrize("fillers", [0, 2500])
def test_consolidation_groups_by_meaning(memory, model, fillers):
    chance = np.random.default_rng(0)
    load(memory, [" ".join(f"w{n}" for n in chance.choice(100, 10, replace=False)) for _ in range(fillers)])
    alike = ["Our physician owns an automobile", "That doctor drives some car"]
    for text in (*alike, "Tune the violin"):
        memory.remember(text)
    assert memory.consolidate(threshold=0.9).clusters == ()
    memory.semantic("on", model=model)
    (cluster,) = memory.consolidate(threshold=0.9).clusters
    assert [member.content for member in cluster.members] == alike
