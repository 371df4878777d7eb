"""Where a checkout has what a text names, and later whether that is certainly gone."""

from __future__ import annotations

import os
import posixpath
import re
import sys

from th_memory_core.mentions import manifests
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.mentions.manifests import Manifest
    from th_memory_core.mentions.names import Mention
    from th_memory_core.mentions.working_tree import WorkingTree

_NOUNS = {"npm": "script", "python": "script", "make": "make target", "just": "recipe", "cargo": "cargo alias"}
_NUMBER = re.compile(r"(?:[\s^~=v]|>=?)*(\d+(?:\.\d+)*)")
_SUPPORT = re.compile(r"(?i)msrv|support|compatib|oldest|รองรับ|兼容")
_RUNTIMES = ("node", "python", "go", "rust", "bun", "npm", "pnpm", "yarn")
# What make builds a program from without being told how.
_SOURCES = (".c", ".cc", ".cpp", ".o", ".s", ".f", ".sh")


class Note(Struct):
    """A mention that a checkout was seen to have."""

    kind: str
    name: str
    detail: str
    place: str
    """The file or folder itself, or the manifest that declared it."""
    exact: bool
    """Whether the text means that place, so that the same name elsewhere is something else."""


class Verdict(Struct):
    gone: str = ""
    """What to tell, if it is certainly gone."""
    found: bool = False
    """With neither, nothing is certain."""
    evidence: tuple[str, ...] = ()
    """The paths that this rests on."""


def locate(tree: WorkingTree, mention: Mention, folder: str) -> Note | None:
    """Return a note if the checkout has it now. `folder` is where the text was written."""
    if mention.kind == "path":
        name, starts = _starts(tree, mention.name, folder)
        if place := next(filter(tree.has, starts), None):
            return _note(mention.replace(name=name), place, exact="/" in name)
        anywhere = tree.ending_in(name.rstrip("/")) if starts else []
        return _note(mention, anywhere[0], exact=False) if anywhere else None
    places = [path for path in tree.manifest_paths(mention.kind) if _declares(tree.manifest(path), mention)]
    if not places:
        return None
    if mention.kind in _NOUNS:
        words = {word.strip("./") for word in re.findall(r"[\w@./-]+", mention.around, re.ASCII)} - {mention.name}
        for place in places:
            home = posixpath.dirname(place)
            if home and {home, posixpath.basename(home), tree.manifest(place).name} & words:
                return _note(mention, place, exact=True)
    place = next((place for place in places if posixpath.dirname(place) == folder), places[0])
    # The oldest version that is supported need not be the one in use.
    is_pinned = manifests.is_pin(place) and not _SUPPORT.search(mention.around)
    is_the_only_choice = mention.kind in ("make", "just") or is_pinned or bool(folder and mention.kind in _NOUNS)
    return _note(mention, place, exact=is_the_only_choice and posixpath.dirname(place) == folder)


def locate_in_history(tree: WorkingTree, mention: Mention, folder: str) -> Note | None:
    """Return a note if the checkout once had it."""
    if mention.kind == "path":
        name, starts = _starts(tree, mention.name, folder)
        once = [*starts, *([] if "/" in name.rstrip("/") or not starts else [name.rstrip("/")])]
        places = [place for start in once for place in tree.once_ending_in(start)]
        return _note(mention.replace(name=name), places[0], exact=False) if places else None
    place = _former_place(tree, mention)
    return _note(mention, place, exact=False) if place else None


def judge(tree: WorkingTree, note: Note, *, was_here: bool) -> Verdict:
    """`was_here` says that this checkout had it on this branch. What a branch never had is not gone from it."""
    if note.kind == "path":
        return _judge_path(tree, note)
    if tree.has(note.place) and _declares(tree.manifest(note.place), note):
        return Verdict(found=True, evidence=_read_with(tree, [note.place]))
    places = tree.manifest_paths(note.kind)
    if note.exact and note.place in places and (note.kind != "version" or _versions(tree.manifest(note.place), note)):
        places = [note.place]
    if having := [place for place in places if _declares(tree.manifest(place), note)]:
        return Verdict(found=True, evidence=_read_with(tree, [note.place, having[0]]))
    unsure = Verdict(evidence=_read_with(tree, [note.place, *places]))
    gone = _other_version(tree, note, places) if note.kind == "version" else _missing(tree, note, places)
    return unsure.replace(gone=gone) if gone and (was_here or _former_place(tree, note, note.place)) else unsure


def _judge_path(tree: WorkingTree, note: Note) -> Verdict:
    if tree.has(note.place):
        return Verdict(found=True, evidence=(note.place,))
    if not note.exact and (others := tree.ending_in(note.name.rstrip("/"))):
        return Verdict(found=True, evidence=(others[0],))
    unsure = Verdict(evidence=(note.place,))
    if tree.is_left_out(note.place) or not (commit := tree.last_commit(note.place)) or tree.is_ignored(note.place):
        return unsure
    if target := tree.moved_to(note.place, commit):
        return Verdict(
            gone=f"{note.name} moved to {target}{'/' * note.name.endswith('/')}", evidence=(note.place, target)
        )
    return unsure.replace(gone=f"{note.name} is gone")


def _missing(tree: WorkingTree, note: Note, places: list[str]) -> str:
    if any(tree.manifest(place).may_provide(note.kind, note.name) for place in places) or _is_supplied(tree, note):
        return ""
    return f"{_NOUNS.get(note.kind, note.kind)} {note.name} is gone"


def _is_supplied(tree: WorkingTree, note: Note) -> bool:
    """Whether the name works without being declared."""
    home = posixpath.dirname(note.place)
    if note.kind == "dependency":
        is_python = not note.place.endswith((".json", "Cargo.toml", ".mod"))
        is_standard = note.name in (*_RUNTIMES, "pip", "uv") or (is_python and note.name in sys.stdlib_module_names)
        # Only Python's packages are spelled in any case. Elsewhere `Config` is rather a type than the crate `config`.
        is_other = not (is_python or note.detail or "/" in note.name or note.name.islower())
        # It may have become a part of the repository, or the word may have meant such a part all along.
        return is_standard or is_other or bool(tree.ending_in(note.name))
    if note.kind == "make":
        return any(tree.has(posixpath.join(home, note.name + suffix)) for suffix in _SOURCES)
    if note.kind == "npm" and note.name == "start" and tree.has(posixpath.join(home, "server.js")):
        return True
    if note.kind not in ("npm", "python") or note.detail in ("npm", "poe"):
        return False
    # The other runners also start a dependency's program.
    program = note.replace(kind="dependency", name="typescript" if note.name == "tsc" else note.name)
    return any(_declares(tree.manifest(path), program) for path in tree.manifest_paths("dependency")) or any(
        tree.has(posixpath.join(start, "node_modules/.bin", note.name)) for start in ("", home)
    )


def _other_version(tree: WorkingTree, note: Note, places: list[str]) -> str:
    if any("*" in tree.manifest(place).possible for place in places):
        return ""
    written = [version for place in places for version in _versions(tree.manifest(place), note)]
    if not written:
        is_package = note.place in tree.manifest_paths("dependency") and not manifests.is_pin(note.place)
        if not is_package or manifests.key(note.kind, note.name) in _RUNTIMES:
            return ""
        return _missing(tree, note.replace(kind="dependency"), tree.manifest_paths("dependency"))
    stated, numbers = _parts(note.detail), []
    for version in written:
        number = _NUMBER.match(version)
        if not number or "||" in version:
            return ""
        parts = _parts(number[1])
        # A range, or a version that is given less exactly, may still mean the stated one.
        if stated[: len(parts)] == parts or (version.lstrip().startswith(">") and parts < stated):
            return ""
        numbers.append(number[1])
    return f"{note.name} {note.detail} is now {numbers[0]}"


def _declares(manifest: Manifest, named: Mention | Note) -> bool:
    if named.kind != "version":
        return (named.kind, manifests.key(named.kind, named.name)) in manifest.declared
    numbers = filter(None, map(_NUMBER.match, _versions(manifest, named)))
    return any(f"{number[1]}.".startswith(f"{named.detail}.") for number in numbers)


def _versions(manifest: Manifest, named: Mention | Note) -> list[str]:
    return manifest.declared.get(("version", manifests.key("version", named.name)), [])


def _parts(number: str) -> list[int]:
    return [int(part[:18]) for part in number.split(".")]


def _former_place(tree: WorkingTree, named: Mention | Note, only: str | None = None) -> str | None:
    is_runtime = named.kind == "version" and manifests.key(named.kind, named.name) in _RUNTIMES
    word = named.detail if is_runtime else manifests.key(named.kind, named.name)
    return next((path for path, old in tree.former_manifests(word, only) if _declares(old, named)), None)


def _starts(tree: WorkingTree, name: str, folder: str) -> tuple[str, list[str]]:
    """Return a path's name, and what it is from the folder and from the top. One that leads outside is neither."""
    name = name.removeprefix(tree.top.replace(os.sep, "/") + "/")
    paths = dict.fromkeys(posixpath.normpath(posixpath.join(start, name)) for start in (folder, ""))
    return name, [path for path in paths if ":" not in path and path.split("/")[0] not in ("", ".", "..", ".git")]


def _read_with(tree: WorkingTree, places: list[str]) -> tuple[str, ...]:
    return tuple(path for place in places for path in (place, *tree.included.get(place, ())))


def _note(mention: Mention, place: str, *, exact: bool) -> Note:
    return Note(kind=mention.kind, name=mention.name, detail=mention.detail, place=place, exact=exact)
