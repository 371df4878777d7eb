"""Importing a rule file. The file is the source of its memories: importing it again replaces what changed."""

import os
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from th_memory_core.domain.record import Record
from th_memory_core.domain.rendering import id_list
from th_memory_core.errors import InvalidInputError, NotFoundError
from th_memory_core.files.markdown_rules import Rule, rules_in
from th_memory_core.hosts import HOSTS
from th_memory_core.lifecycle import announcements, comparison, rows
from th_memory_core.redaction import without_private
from th_memory_core.repository import path_patterns
from th_memory_core.retrieval import indexer
from th_memory_core.schema import records, scopes
from th_memory_core.schema.scopes import ScopeKey
from th_memory_core.schema.store import Store
from th_memory_core.text.cleaning import one_line, sanitize
from th_memory_core.text.decoding import decode
from th_memory_core.text.front_matter import FrontMatter
from th_memory_core.transfer.report import ImportCounts, ImportReport

_MAX_FILE_BYTES = 256 << 10
_MAX_RULES = 1000
_MAX_RULE_CHARACTERS = 2000
_MAX_PATTERNS = 20
_NAME = re.compile(r"(?i)\.(?:md|mdc|markdown|cursorrules|windsurfrules|clinerules)$")
# These hold the user's rules for every project.
_PERSONAL = tuple(f"{host.home}/" for host in HOSTS.values() if host.personal_rules)
_OF_ONE_PROJECT = re.compile(r"/(?:projects|tmp)/")
# Hosts read a file of these names for the folder that it is in.
_FOLDER_FILES = {host.personal_rules.lower() for host in HOSTS.values() if host.personal_rules in host.project_rules}


@dataclass(frozen=True)
class RuleFile:
    name: str
    """From the top of the working tree, from `~/`, or absolute."""
    markdown: str


def read(path: str, tree: str | None) -> RuleFile | None:
    """Return None for a file that is no Markdown."""
    if not _NAME.search(path):
        return None
    try:
        with open(path, "rb") as file:
            data = file.read(_MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise NotFoundError(f"file not found: {path}; check `file`") from None
    except OSError as error:
        raise InvalidInputError(f"cannot read {path} ({error.strerror}); give a readable file as `file`") from error
    if re.match(r'\s*(?:\[\s*)?{\s*"', decode(data[:200], errors="ignore")):
        return None
    if len(data) > _MAX_FILE_BYTES:
        raise InvalidInputError(f"{path} is over {_MAX_FILE_BYTES >> 10} KiB, which is no rule file; import a part")
    try:
        return RuleFile(name_of(os.path.abspath(path), tree), decode(data))
    except UnicodeError:
        raise InvalidInputError(f"{path} is not UTF-8; save it as UTF-8") from None


def import_rules(store: Store, file: RuleFile, scope_key: ScopeKey, *, apply: bool, trusted: bool) -> ImportReport:
    if file.name.startswith(_PERSONAL) and not _OF_ONE_PROJECT.search(file.name):
        scope_key = scope_key.replace(project_id=None)
    counts = ImportCounts()
    drafts = _drafts(file, scope_key, counts, store.now(), trusted=trusted)
    with store.writing() if apply else store.dry_run():
        _replace_memories(store, file.name, scope_key, drafts, counts, trusted=trusted)
    return counts.report(applied=apply, trusted=trusted)


def outdated(store: Store, project_id: str | None, tree: str | None) -> list[str]:
    """Return a warning for each rule file that no longer says all that was imported from it, here or globally."""
    owners = [*scopes.same_scope(store, ScopeKey(project_id=project_id)), ScopeKey().owner]
    # A host's own notes are cut into memories in another way, and `backfill` follows them.
    imported = store.rows(
        """SELECT source_file, id, content FROM memories WHERE source_file NOT NULL AND source = 'imported'
            AND metadata ->> 'host' IS NULL AND status IN ('active', 'stale')
            AND +owner IN (SELECT value FROM json_each(?)) ORDER BY source_file""",
        (owners,),
    )
    warnings = []
    for name, memories in groupby(imported, key=itemgetter(0)):
        try:
            file = read(os.path.join(tree or "", os.path.expanduser(name)), tree)
            drafts = _drafts(file, ScopeKey(), ImportCounts(), store.now(), trusted=True) if file else []
        except (InvalidInputError, NotFoundError):
            continue  # It may be on another machine or branch only.
        stated = {draft.content for draft in drafts}
        if file and (gone := [memory_id for _, memory_id, content in memories if content not in stated]):
            shown = one_line(name)
            warnings.append(f"{shown} no longer says {id_list(gone, 5)}; run `th-memory import --file {shown} --apply`")
    return warnings


def _replace_memories(
    store: Store, name: str, scope_key: ScopeKey, drafts: list[Record], counts: ImportCounts, *, trusted: bool = True
) -> None:
    """Make the file's memories those drafted. One that the user has since archived or replaced stays so."""
    owners = scopes.same_scope(store, scope_key)
    of_file = "WHERE source_file = ? AND +owner IN (SELECT value FROM json_each(?)) ORDER BY id"
    known = {old.content: old for old in records.select(store, of_file, (sanitize(name), owners))}
    wanted = {draft.content: draft for draft in drafts}
    # An untrusted import changes nothing that the user vouched for.
    for old in known.values():
        if old.content not in wanted and (trusted or not old.trusted):
            retire(store, old, counts)
    for draft in wanted.values():
        if kept := known.get(draft.content):
            if trusted and (kept.paths, kept.trusted) != (draft.paths, True):
                rows.update(store, kept, paths=draft.paths, trusted=True, updated_at=draft.updated_at)
                counts.count("updated")
            else:
                counts.count("duplicate")
        else:
            add(store, draft, counts)


def add(store: Store, draft: Record, counts: ImportCounts) -> None:
    """Store a file's rule, unless it is known. It ends no other memory, and is linked to those that it contradicts."""
    scope_key = records.scope_of(draft)
    if same_id := _stated_already(store, draft, scopes.same_scope(store, scope_key)):
        counts.note("duplicate", f"skip duplicate {one_line(draft.content, 80)} -> existing {same_id}")
        return
    (new,) = rows.insert(store, [draft])
    counts.note("imported", f"add {one_line(new.content, 120)}")
    if new.trusted:
        announcements.note(store, new.id, "import")
        for rival in comparison.flag_conflicts(store, new, scopes.filter_for(store, scope_key)):
            counts.note("conflict", f"{one_line(new.content, 80)} conflicts with memory {rival.id}")


def limited(rules: Iterable[Rule], name: str) -> list[Rule]:
    if len(found := list(rules)) > _MAX_RULES:
        raise InvalidInputError(f"{name} has over {_MAX_RULES} rules; import a part")
    return found


def retire(store: Store, old: Record, counts: ImportCounts) -> None:
    """It becomes history and leaves the file, so that the same text can be added again later."""
    now = store.now()
    if old.status in ("active", "stale"):
        counts.note("superseded", f"end memory {old.id}, which the file no longer has: {one_line(old.content, 80)}")
        records.end_derived(store, old.id, now)
        rows.update(store, old, status="superseded", valid_until=max(now, old.valid_from), source_file=None)


def _stated_already(store: Store, draft: Record, owners: list[str]) -> int | None:
    found: int | None = store.value(
        f"""SELECT id FROM memories m WHERE id IN (SELECT id FROM search_entries WHERE checksum = :checksum)
            AND content = :content AND +owner IN (SELECT value FROM json_each(:owners))
            AND trusted AND NOT tentative AND coalesce(paths, '') = :paths AND {scopes.current("m")}""",
        {
            "checksum": indexer.checksum(draft.content),
            "content": draft.content,
            "owners": owners,
            "paths": "\n".join(draft.paths),
            "at": store.now(),
        },
    )
    return found


def _drafts(file: RuleFile, scope_key: ScopeKey, counts: ImportCounts, now: str, *, trusted: bool) -> list[Record]:
    head = FrontMatter(file.markdown)
    paths = _paths(head, file.name)
    # Before the text is cut, since a private block may span several rules.
    rules = limited(rules_in(without_private(head.body)), file.name)
    drafts = []
    for rule in rules:
        if len(rule.text) > _MAX_RULE_CHARACTERS:
            counts.note("invalid", f"invalid {one_line(rule.text, 60)}: over {_MAX_RULE_CHARACTERS} characters")
            continue
        draft = Record(
            type=rule.type,
            content=rule.text,
            source="imported",
            confidence=0.7,
            trusted=trusted,
            paths=paths,
            source_file=file.name,
            valid_from=now,
            created_at=now,
            updated_at=now,
        )
        drafts.append(rows.sanitized(draft.replace(**vars(scope_key))))
    return drafts


def _paths(head: FrontMatter, name: str) -> tuple[str, ...]:
    """Return the files that the rules concern, by the front matter or else by where the file lies."""
    try:
        patterns = [pattern for key in ("paths", "globs", "applyto") for pattern in head.patterns(key)]
        if (head.text("alwaysapply") or "").lower() == "true" or {"*", "**", "**/*"} & set(patterns):
            patterns = []
    except ValueError as error:
        raise InvalidInputError(f"in the front matter of {name}, {error}") from None
    if len(patterns) > _MAX_PATTERNS:
        raise InvalidInputError(f"{name} has over {_MAX_PATTERNS} path patterns; join some with braces")
    folder, base = posixpath.split(name)
    is_nested = folder and not os.path.isabs(name) and folder[0] not in "~." and _is_folder_file(base)
    return tuple(patterns) or ((f"{folder}/**",) if is_nested else ())


def name_of(path: str, tree: str | None) -> str:
    """A name that is the same in each of the project's checkouts, and on the user's other machines."""
    if tree and (inside := path_patterns.relative(path, tree)):
        return inside
    at_home = path_patterns.relative(path, os.path.expanduser("~"))
    return f"~/{at_home}" if at_home else path


def _is_folder_file(name: str) -> bool:
    """Also with a word in the middle, as in `AGENTS.override.md`."""
    return re.sub(r"\.\w+(?=\.md$)", "", name.lower()) in _FOLDER_FILES
