"""Whatever a release offered is still offered. `released/describe_surface.py` wrote the JSON file from 0.2.0."""

import json
from pathlib import Path

HERE = Path(__file__).resolve().parent


def breaks(released, current):
    for name, facts in released.items():
        if name not in current:
            yield f"{name} is gone"
            continue
        for fact in facts:
            if fact not in current[name] and not fact.startswith("requires "):
                yield f"{name} lost: {fact}"
        for fact in current[name]:
            if fact not in facts and fact.startswith("requires "):
                yield f"{name} now {fact}"


def test_nothing_released_is_removed_renamed_or_newly_required(product):
    released = json.loads((HERE / "released_surface.json").read_bytes())
    current = json.loads(product.output("python", HERE / "released" / "describe_surface.py"))
    found = [problem for section in released for problem in breaks(released[section], current[section])]
    assert not found, "\n".join(found)
