"""What a project's files declare: scripts, targets, dependencies and versions."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase
from functools import cache, lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    # From a pattern of paths to the texts of those files, or None if they cannot be known.
    Include = Callable[[str], list[str] | None]

# The usual endings of the files that a Makefile or a justfile includes.
INCLUDED = (".mk", ".just")
_SPELLINGS = {"nodejs": "node", "golang": "go", "postgresql": "postgres", "rustc": "rust", "tailwind": "tailwindcss"}
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*([^;#]*)")
_MAKE_REFERENCE = re.compile(r"\$(?:[({]([^(){}]*)[)}]|[^({])")
_MAX_INCLUDES = 50
_MAX_EXPANSIONS = 10
_MAX_EXPANDED_CHARACTERS = 5000


class Manifest:
    def __init__(self) -> None:
        self.name = ""
        """The package's own."""
        self.declared: dict[tuple[str, str], list[str]] = {}
        """By a mention's kind and `key`, with any versions as they are written."""
        self.possible: list[str] = []
        """Patterns of names that it may provide as well. `*` means that it could not be understood."""

    def add(self, kind: str, names: Iterable[str]) -> None:
        for name in filter(None, names):
            self.declared.setdefault((kind, key(kind, name)), [])

    def pin(self, name: str, version: object) -> None:
        self.declared.setdefault(("version", key("version", name)), []).append(str(version))

    def depend(self, name: str, version: object = "") -> None:
        self.add("dependency", [name])
        self.pin(name, version.get("version", "") if isinstance(version, dict) else version)

    def may_provide(self, kind: str, name: str) -> bool:
        name = key(kind, name)
        return name in self.possible or any(fnmatchcase(name, pattern) for pattern in self.possible if "*" in pattern)


@lru_cache(maxsize=4096)
def key(kind: str, name: str) -> str:
    """Spell a package's name as all its spellings agree: `Next.js` is `next`, and `a_b` is `a-b`."""
    if kind not in ("dependency", "version"):
        return name
    name = re.sub(r"[_.]", "-", name.lower().removesuffix(".js"))
    return _SPELLINGS.get(name, name)


def patterns(kind: str | None = None) -> list[str]:
    """Return those of the files that may declare something, or something of a kind, in any folder."""
    return [name for names, (_, kinds) in _FORMATS.items() if kind in (None, *kinds.split()) for name in names.split()]


def among(paths: Iterable[str], kind: str) -> list[str]:
    """Return those that may declare something of a kind, the topmost first."""
    endings = tuple(name.rpartition("*")[2] for name in patterns(kind))
    likely = (path for path in paths if path.endswith(endings))  # Ten times as fast as the patterns.
    return sorted(
        filter(_matcher(" ".join(patterns(kind))).search, likely),
        key=lambda path: (path.count("/"), not is_pin(path), path),
    )


def is_pin(path: str) -> bool:
    """Whether the file exists only to say which version is used."""
    return _reader(path) in (_version_file, _tool_versions, _toolchain, _mise)


def parse(path: str, text: str | None, include: Include) -> Manifest:
    """`text` is None if the file is there and cannot be read."""
    manifest = Manifest()
    try:
        if text is None or re.search(r"(?m)^<{7} |\x00", text):
            raise ValueError(path)
        _reader(path)(manifest, path, text.replace("\r\n", "\n").replace("\r", "\n"), include)
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError):  # Any shape may be in a user's file.
        manifest = Manifest()
        manifest.possible.append("*")
    return manifest


@cache
def _matcher(names: str) -> re.Pattern[str]:
    return re.compile(f"(?:^|/)(?:{'|'.join(map(re.escape, names.split()))})$".replace(r"\*", "[^/]*"))


def _reader(path: str) -> Callable[[Manifest, str, str, Include], None]:
    included = _justfile if path.endswith(".just") else _makefile
    return next((read for names, (read, _) in _FORMATS.items() if _matcher(names).search(path)), included)


def _toml(text: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(text)


def _tables(table: dict[str, Any], above: str = "") -> Iterator[tuple[str, str, Any]]:
    """Yield every value with its key and the key above. Each tool nests its lists in its own way."""
    for name, value in table.items():
        yield above, name, value
        if isinstance(value, dict):
            yield from _tables(value, name)


def _package_json(manifest: Manifest, _path: str, text: str, _include: Include) -> None:
    import json

    package = json.loads(text)
    manifest.name = str(package.get("name", ""))
    manifest.add("npm", package.get("scripts", {}).keys())
    manifest.add("dependency", [manifest.name, *(package["bin"] if isinstance(package.get("bin"), dict) else ())])
    for section in ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies"):
        for name, version in package.get(section, {}).items():
            manifest.depend(name, version)
    for name, version in (*package.get("engines", {}).items(), *package.get("volta", {}).items()):
        manifest.pin(name, version)
    if "packageManager" in package:
        manifest.pin(*package["packageManager"].partition("+")[0].split("@", 1))


def _pyproject(manifest: Manifest, _path: str, text: str, _include: Include) -> None:
    document = _toml(text)
    manifest.name = str(document.get("project", {}).get("name", ""))
    manifest.add("dependency", [manifest.name])
    for above, name, value in _tables(document):
        if name in ("scripts", "gui-scripts", "tasks") and isinstance(value, dict):
            manifest.add("python", value)
        elif name == "requires-python" or (name == "python" and above == "dependencies"):
            manifest.pin("python", value)
        elif above in ("dependencies", "dev-dependencies", "packages", "dev-packages") and not isinstance(value, list):
            manifest.depend(name, value)
        elif isinstance(value, list) and ("dependenc" in above + name or name == "requires"):
            _require(manifest, (line for line in value if isinstance(line, str)))
            for constraint in value if above == "dependencies" else ():  # Poetry's, for several platforms.
                manifest.depend(name, constraint)
        elif (above, name) == ("poe", "include"):
            manifest.possible.append("*")
    # A tool that is configured here may be installed by other means.
    manifest.possible += [key("dependency", tool) for tool in document.get("tool", {})]


def _requirements(manifest: Manifest, _path: str, text: str, _include: Include) -> None:
    _require(manifest, text.splitlines())
    manifest.possible += [key("dependency", name) for name in re.findall(r"egg=([\w.-]+)", text)]


def _require(manifest: Manifest, lines: Iterable[str]) -> None:
    for requirement in filter(None, map(_REQUIREMENT.match, lines)):
        manifest.depend(requirement[1], requirement[2])


def _cargo(manifest: Manifest, _path: str, text: str, _include: Include) -> None:
    document = _toml(text)
    manifest.name = str(document.get("package", {}).get("name", ""))
    manifest.add("dependency", [manifest.name])
    for above, name, value in _tables(document):
        if above.endswith("dependencies"):
            manifest.depend(name, value)
            manifest.add("dependency", [value.get("package", name)] if isinstance(value, dict) else [])
        elif name in ("rust-version", "edition") and isinstance(value, str):
            manifest.pin(name.removesuffix("-version"), value)


def _cargo_config(manifest: Manifest, _path: str, text: str, _include: Include) -> None:
    manifest.add("cargo", _toml(text).get("alias", {}).keys())


def _go_mod(manifest: Manifest, _path: str, text: str, _include: Include) -> None:
    if not re.search(r"(?m)^[ \t]*module\b", text):
        raise ValueError("no module")
    for version in re.findall(r"(?m)^[ \t]*(?:go[ \t]+|toolchain[ \t]+go)(\d\S*)", text):
        manifest.pin("go", version)
    for module, version in re.findall(r"(?m)^[ \t]*(?:require[ \t]+)?([\w.~/-]+)[ \t]+v(\d\S*)", text):
        unversioned = re.sub(r"[/.]v\d+$", "", module)
        short = unversioned.rpartition("/")[2]
        # The standard library has packages of these names too.
        is_ambiguous = module.startswith("golang.org/") or short in ("errors", "log", "context", "json")
        for name in {module, unversioned, unversioned.partition("/")[2], module if is_ambiguous else short}:
            manifest.depend(name, version)


def _version_file(manifest: Manifest, path: str, text: str, _include: Include) -> None:
    tool = posixpath.basename(path).strip(".").partition("-")[0].replace("nvmrc", "node")
    for version in re.sub("#.*", "", text).split() or [""]:
        manifest.pin(tool, version)


def _tool_versions(manifest: Manifest, _path: str, text: str, _include: Include) -> None:
    for tool, *versions in filter(None, map(str.split, re.sub("#.*", "", text).splitlines())):
        manifest.possible.append(key("dependency", tool))
        for version in versions:
            manifest.pin(tool, version)


def _toolchain(manifest: Manifest, _path: str, text: str, _include: Include) -> None:
    manifest.pin("rust", _toml(text)["toolchain"]["channel"] if "[" in text else text.strip())


def _mise(manifest: Manifest, _path: str, text: str, _include: Include) -> None:
    for tool, version in _toml(text).get("tools", {}).items():
        manifest.possible.append(key("dependency", re.split("[:/]", tool)[-1]))
        manifest.pin(tool, version)


def _images(manifest: Manifest, _path: str, text: str, _include: Include) -> None:
    for image, tag in re.findall(r"(?mi)^[ \t]*(?:FROM|image:)[ \t]+(?:--\S+ )?[\"']?([\w./-]+):([^\s\"']+)", text):
        manifest.pin(image.rpartition("/")[2], tag)


def _words(manifest: Manifest, _path: str, text: str, _include: Include) -> None:
    """A program, or a format that is not parsed here. Any word in it may be a dependency or a script."""
    words = {*re.findall(r"@?\w[\w./-]*", text), *re.findall(r"\w[\w-]*", text)}
    manifest.possible += [*words, *(key("dependency", word) for word in words)]


def _lines(
    manifest: Manifest, path: str, text: str, include: Include, included: Callable[[str], list[str]]
) -> list[str]:
    """Return the lines of a file and of all that it includes. `included` finds the paths that a line names."""
    lines: list[str] = []
    texts = [text]
    for whole in texts:
        for line in re.sub(r"\\\r?\n", " ", whole).splitlines():
            lines.append(line)
            for pattern in included(line):
                found = include(posixpath.join(posixpath.dirname(path), pattern))
                if found is None or len(texts) > _MAX_INCLUDES or not (found or re.match(r"[-s]|import\?", line)):
                    manifest.possible.append("*")
                else:
                    texts += [one for one in found if one not in texts]
    return lines


def _makefile(manifest: Manifest, path: str, text: str, include: Include) -> None:
    def included(line: str) -> list[str]:
        directive = re.match(r" *[-s]?include\s+([^#]*)", line)
        return directive[1].split() if directive else []

    variables: dict[str, str] = {}
    rules = []
    for whole in _lines(manifest, path, text, include, included):
        line = "" if whole.startswith("\t") else whole.partition("#")[0].strip()
        if assigned := re.match(r"(?:(?:export|override)\s+)?([\w.-]+)\s*([:?+!]*)=(.*)", line):
            value = "*" if assigned[2] == "!" else assigned[3].strip()
            variables[assigned[1]] = f"{variables.get(assigned[1], '')} {value}".strip()
        elif ":" in line:
            rules.append(line.removeprefix("$(eval "))
    for rule in rules:
        for target in _targets(rule, variables):
            pattern = "*" if target == ".DEFAULT" else target.replace("%", "*")
            if "*" in pattern:
                manifest.possible.append(pattern)
            else:
                manifest.add("make", [target])


def _targets(rule: str, variables: dict[str, str]) -> list[str]:
    """`*` stands for what only make could work out."""

    def value(reference: re.Match[str]) -> str:
        known = variables.get(reference[1], "*")
        return known if len(known) <= _MAX_EXPANDED_CHARACTERS else "*"

    for _ in range(_MAX_EXPANSIONS):
        targets, colon, _rest = rule.partition(":")
        if "$" not in targets:
            return targets.split() if colon else []
        if len(rule) > _MAX_EXPANDED_CHARACTERS:
            break
        rule = _MAKE_REFERENCE.sub(value, rule)
    return ["*"]


def _justfile(manifest: Manifest, path: str, text: str, include: Include) -> None:
    def included(line: str) -> list[str]:
        return re.findall(r"""^import\??\s+['"]([^'"]+)""", line)

    for line in _lines(manifest, path, text, include, included):
        if re.match(r"set\s+fallback(?!\s*:=\s*false)", line):
            manifest.possible.append("*")
        elif named := re.match(r"(?:alias|mod\??)\s+([\w-]+)", line) or re.match(
            r"@?([\w-]+)(?![\w-])[^:]*:(?!=)", line
        ):
            manifest.add("just", [named[1]])


# Patterns of files' names, with their reader and the kinds of mention that they bear on.
_FORMATS: dict[str, tuple[Callable[[Manifest, str, str, Include], None], str]] = {
    "package.json": (_package_json, "npm dependency version"),
    "pyproject.toml Pipfile": (_pyproject, "python dependency version"),
    "*requirements*.txt *requirements*.in requirements/*.txt": (_requirements, "dependency version"),
    "Cargo.toml": (_cargo, "dependency version"),
    ".cargo/config.toml .cargo/config": (_cargo_config, "cargo"),
    "go.mod": (_go_mod, "dependency version"),
    "Makefile makefile GNUmakefile": (_makefile, "make"),
    "justfile Justfile .justfile": (_justfile, "just"),
    ".nvmrc .node-version .python-version .go-version .bun-version": (_version_file, "version"),
    ".tool-versions": (_tool_versions, "dependency version"),
    "rust-toolchain rust-toolchain.toml": (_toolchain, "version"),
    "mise.toml .mise.toml": (_mise, "dependency version"),
    "Dockerfile *compose*.yml *compose*.yaml": (_images, "version"),
    "setup.py setup.cfg tox.ini noxfile.py environment.yml poe_tasks.toml hatch.toml": (_words, "python dependency"),
    ".pre-commit-config.yaml deno.json deno.jsonc": (_words, "dependency"),
    "package.yaml package.json5": (_words, "npm dependency"),
}
