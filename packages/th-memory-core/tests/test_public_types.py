import inspect
import pickle
import typing

import pytest

import th_memory_core
from th_memory_core import Memory, ModelError, PastEvent, Record, ThMemoryError

EXPORTED = {getattr(th_memory_core, name) for name in th_memory_core.__all__}
TIMES = dict.fromkeys(("valid_from", "created_at", "updated_at"), "2026-01-01T00:00:00.000Z")


def classes_in(hint):
    yield from [hint] if inspect.isclass(hint) and hint.__module__.startswith("th_memory_core") else []
    for argument in typing.get_args(hint):
        yield from classes_in(argument)


def test_every_result_and_field_has_a_type_that_can_be_imported():
    methods = [found for name, found in inspect.getmembers(Memory, inspect.isfunction) if not name.startswith("_")]
    hints = [typing.get_type_hints(method)["return"] for method in methods]
    hints += [hint for exported in EXPORTED - {Memory} for hint in typing.get_type_hints(exported).values()]
    named = {found for hint in hints for found in classes_in(hint)}
    assert Record in named
    assert named <= EXPORTED


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        (PastEvent, {"host": "claude", "session_id": "s", "at": "2026", "text": "x"}),
        (Record, {"content": "x", **TIMES}),
    ],
)
def test_a_misspelt_or_missing_field_is_refused(kind, fields):
    with pytest.raises(TypeError, match="sesion_id"):
        kind(**fields, sesion_id="s")
    with pytest.raises(TypeError, match="sesion_id"):
        kind(**fields).replace(sesion_id="s")
    with pytest.raises(TypeError, match=next(iter(fields))):
        kind(**dict(list(fields.items())[1:]))


def test_results_compare_by_value(memory):
    assert Record(content="x", **TIMES) == Record(content="x", type="FACT", **TIMES) != Record(content="y", **TIMES)
    detail = memory.show(memory.remember("Logs rotate weekly").memory.id)
    assert pickle.loads(pickle.dumps(detail)) == detail == memory.show(1)


def test_a_model_error_is_in_the_error_tree():
    assert issubclass(ModelError, ThMemoryError)
