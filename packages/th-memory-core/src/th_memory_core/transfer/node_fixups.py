"""From staged rows to whole memories: what the Node version left implicit or out of date is worked out here."""

import marshal
from collections.abc import Iterator
from dataclasses import dataclass

from th_memory_core.domain.record import Record
from th_memory_core.lifecycle import rows
from th_memory_core.transfer.report import row_name
from th_memory_core.transfer.row_models import FORGOTTEN
from th_memory_core.transfer.stages import Fields, StagingArea

# Each is searched for in every derived memory and prompt, so their number is bounded. All of them are suppressed.
_MAX_TRACED = 1000


@dataclass(frozen=True, kw_only=True)
class IncomingMemory:
    """A memory that the file offers."""

    position: int
    name: str
    record: Record
    has_uid: bool
    dated: bool
    """Whether the file says when it was stated. If not, it is never newer than anything."""


def apply_fixups(staging: StagingArea) -> None:
    with staging.scratch.writing():
        if texts := _trace_forgotten(staging) + _reconcile_copies(staging):
            _drop_quotations(staging, texts[:_MAX_TRACED])


def incoming_memories(staging: StagingArea) -> Iterator[list[IncomingMemory]]:
    link_time = "(SELECT min(at) FROM links WHERE {} = reference AND relation = 'supersedes')"
    columns = f"position, section, number, has_uid, {link_time.format('source')}, {link_time.format('target')}"
    for batch in staging.batches("statements", columns, f"status != '{FORGOTTEN}'", rows.INSERTED_AT_ONCE):
        yield [
            IncomingMemory(
                position=position,
                name=row_name(section, number),
                has_uid=bool(has_uid),
                dated="created_at" in fields or "updated_at" in fields,
                record=Record(
                    **_with_times(staging, fields, began, None if has_uid and "valid_until" in fields else ended)
                ),
            )
            for position, section, number, has_uid, began, ended, fields in batch
        ]


def forgotten_texts(staging: StagingArea) -> Iterator[list[str]]:
    for batch in staging.batches("statements", "number", f"status = '{FORGOTTEN}'"):
        yield [fields["content"] for _, fields in batch]


def _with_times(staging: StagingArea, fields: Fields, began: str | None, ended: str | None) -> Fields:
    """The Node version's exports date a memory only by its `supersedes` links, and leave a superseded one open."""
    until = fields.get("valid_until")
    created = fields.get("created_at") or fields.get("updated_at") or began
    if fields.get("status") == "superseded":
        created = created or staging.earliest
        until = min(
            filter(None, (until, ended)), default=fields.get("updated_at") or staging.exported_at or staging.now
        )
    created = created or staging.exported_at or staging.now
    start = fields.get("valid_from") or min(created, until or created)
    times = {"created_at": created, "valid_from": start, "valid_until": until and max(until, start)}
    return {"updated_at": created, **fields, **times}


def _reconcile_copies(staging: StagingArea) -> list[str]:
    """The row in `preferences` or `lessons` is the truth. Its copy may be outdated, or have outlived a `forget`.

    Returns the texts of the latter.
    """
    orphans: list[str] = []
    complete = staging.sections - staging.counts.incomplete if staging.is_export else set()
    never_edited = "NOT EXISTS (SELECT 1 FROM links WHERE source = reference AND relation = 'supersedes')"
    copies = f"section = 'memories' AND subject IS NOT NULL AND status != '{FORGOTTEN}' AND {never_edited}"
    originals = {"preferences", "lessons"} & staging.sections
    for batch in staging.batches("statements", "position, number, reference, subject", copies) if originals else ():
        for position, number, reference, subject, copy in batch:
            section = "preferences" if "key" in copy else "lessons"
            sql = "SELECT position, reference, fields FROM statements WHERE subject = ? AND section = ? LIMIT 1"
            if found := staging.scratch.rows(sql, (subject, section)):
                _reconcile(staging, number, (position, reference, copy), (*found[0][:2], marshal.loads(found[0][2])))
            elif section in complete:
                _forget(staging, position, f"row {number}", f"a copy of one of the {section}, which was forgotten")
                orphans += [_folded(copy["content"])] if len(orphans) < _MAX_TRACED else []
    return orphans


def _reconcile(
    staging: StagingArea, number: int, copied: tuple[int, str | None, Fields], true: tuple[int, str, Fields]
) -> None:
    """Each row is given as its position, its reference and its fields."""
    (position, reference, copy), (true_position, true_reference, original) = copied, true
    changed_at = original.get("created_at") or staging.exported_at or staging.now
    if original["content"] == copy["content"]:
        # The copy's row is the one that stays, because links may name it.
        staging.rewrite(position, {**copy, **original, "status": "active"})
        staging.drop_statement(true_position)
        staging.counts.note("duplicate", f"skip duplicate row {number}: a copy of a preference or lesson")
    elif copy.get("created_at", "") <= changed_at:
        staging.rewrite(position, {**copy, "status": "superseded", "valid_until": changed_at})
        staging.counts.note("outdated", f"row {number} is an outdated copy of a preference: kept as history")
        if reference:
            staging.imply_version(true_reference, reference, changed_at)


def _trace_forgotten(staging: StagingArea) -> list[str]:
    texts: list[str] = []
    for batch in staging.batches("statements", "number", f"status = '{FORGOTTEN}'"):
        for number, fields in batch:
            staging.counts.note("forgotten", f"skip row {number}: it was forgotten")
            if len(texts) < _MAX_TRACED:
                texts.append(_folded(fields["content"]))
    return texts


def _drop_quotations(staging: StagingArea, texts: list[str]) -> None:
    """Forgetting left the text in derived memories and in the prompt that it came from. Those stay behind too."""

    def quotes(fields: Fields) -> bool:
        return any(map(_folded(fields["content"]).__contains__, texts))

    for batch in staging.batches("statements", "position, number", f"status != '{FORGOTTEN}'"):
        for position, number, fields in batch:
            if fields["type"] == "DERIVED" and quotes(fields):
                _forget(staging, position, f"row {number}", "it quotes a forgotten memory")
    for batch in staging.batches("others", "position, number", "section = 'interactions'"):
        for position, number, fields in batch:
            if quotes(fields):
                staging.drop_other(position)
                staging.counts.note("quoting", f"skip {row_name('interactions', number)}: it quotes a forgotten memory")


def _forget(staging: StagingArea, position: int, name: str, reason: str) -> None:
    staging.set_status(position, FORGOTTEN)
    staging.counts.note("forgotten", f"skip {name}: {reason}")


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
