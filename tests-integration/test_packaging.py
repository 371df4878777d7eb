import json
import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUNDLE, *PACKAGES = (
    tomllib.loads(path.read_text(encoding="utf-8"))["project"]
    for path in (ROOT / "pyproject.toml", *ROOT.glob("packages/*/pyproject.toml"))
)


def requirements(projects, *, ours):
    listed = [
        (extra, requirement)
        for project in projects
        for extra, group in {"": project["dependencies"], **project.get("optional-dependencies", {})}.items()
        for requirement in group
    ]
    return {(extra, requirement) for extra, requirement in listed if requirement.startswith("th-memory") == ours}


def test_everything_has_one_version_and_siblings_are_pinned_to_it(product):
    version = BUNDLE["version"]
    server = json.loads((ROOT / "server.json").read_text(encoding="utf-8"))
    assert {project["version"] for project in (*PACKAGES, server, *server["packages"])} == {version}
    assert {requirement.partition("==")[2] for _, requirement in requirements(PACKAGES, ours=True)} == {version}
    assert product.cli("--version") == f"th-memory {version}\n"


def test_the_bundle_is_the_union_of_the_packages():
    assert requirements([BUNDLE], ours=False) == requirements(PACKAGES, ours=False)
    assert requirements([BUNDLE], ours=True) == set()
    assert BUNDLE["scripts"] == {name: entry for found in PACKAGES for name, entry in found.get("scripts", {}).items()}


def test_every_dependency_has_a_lower_bound_and_a_cap():
    assert [
        found for _, found in requirements(PACKAGES, ours=False) if not re.search(r">=[\d.]+,<[\d.]+($|;)", found)
    ] == []
