"""From staged rows to whole memories: what the Node version left implicit or out of date is worked out here."""

import marshal
from collections.abc import Iterator

from th_memory_core.domain.records import Record
from th_memory_core.struct import Struct
from th_memory_core.transfer.report import row_name
from th_memory_core.transfer.shapes import FORGOTTEN
from th_memory_core.transfer.staging import IMPLIED_CONFIDENCE, Fields, Stage

# Each is searched for in every derived memory and prompt, so their number is bounded. All of them get a tombstone.
_MOST_TRACED = 1000


class Arrival(Struct):
    """A memory that the file offers."""

    position: int
    name: str
    record: Record
    has_uid: bool
    dated: bool
    """Whether the file says when it was stated. If not, it is never newer than anything."""


def settle(stage: Stage) -> None:
    with stage.scratch.writing():
        if texts := _trace_forgotten(stage) + _settle_copies(stage):
            _drop_quotations(stage, texts[:_MOST_TRACED])


def arrivals(stage: Stage) -> Iterator[list[Arrival]]:
    link_time = "(SELECT min(at) FROM links WHERE {} = reference AND relation = 'supersedes')"
    columns = f"position, section, number, has_uid, {link_time.format('source')}, {link_time.format('target')}"
    for batch in stage.batches("statements", columns, f"status != '{FORGOTTEN}'"):
        yield [
            Arrival(
                position=position,
                name=row_name(section, number),
                has_uid=bool(has_uid),
                dated="created_at" in fields or "updated_at" in fields,
                record=Record(
                    **_with_times(stage, fields, began, None if has_uid and "valid_until" in fields else ended)
                ),
            )
            for position, section, number, has_uid, began, ended, fields in batch
        ]


def forgotten_texts(stage: Stage) -> Iterator[list[str]]:
    for batch in stage.batches("statements", "number", f"status = '{FORGOTTEN}'"):
        yield [fields["content"] for _, fields in batch]


def _with_times(stage: Stage, fields: Fields, began: str | None, ended: str | None) -> Fields:
    """The Node version's exports date a memory only by its `supersedes` links, and leave a superseded one open."""
    until = fields.get("valid_until")
    created = fields.get("created_at") or fields.get("updated_at") or began
    if fields.get("status") == "superseded":
        created = created or stage.earliest
        until = min(filter(None, (until, ended)), default=fields.get("updated_at") or stage.exported_at or stage.now)
    created = created or stage.exported_at or stage.now
    start = fields.get("valid_from") or min(created, until or created)
    times = {"created_at": created, "valid_from": start, "valid_until": until and max(until, start)}
    return {"updated_at": created, **fields, **times}


def _settle_copies(stage: Stage) -> list[str]:
    """The row in `preferences` or `lessons` is the truth. Its copy may be outdated, or have outlived a `forget`.

    Returns the texts of the latter.
    """
    orphans: list[str] = []
    complete = stage.sections - stage.ledger.incomplete if stage.is_export else set()
    never_edited = "NOT EXISTS (SELECT 1 FROM links WHERE source = reference AND relation = 'supersedes')"
    copies = f"section = 'memories' AND subject IS NOT NULL AND status != '{FORGOTTEN}' AND {never_edited}"
    originals = {"preferences", "lessons"} & stage.sections
    for batch in stage.batches("statements", "position, number, reference, subject", copies) if originals else ():
        for position, number, reference, subject, copy in batch:
            section = "preferences" if "key" in copy else "lessons"
            sql = "SELECT position, reference, fields FROM statements WHERE subject = ? AND section = ? LIMIT 1"
            if found := stage.scratch.rows(sql, (subject, section)):
                _reconcile(stage, number, (position, reference, copy), (*found[0][:2], marshal.loads(found[0][2])))
            elif section in complete:
                _forget(stage, position, f"row {number}", f"a copy of one of the {section}, which was forgotten")
                orphans += [_folded(copy["content"])] if len(orphans) < _MOST_TRACED else []
    return orphans


def _reconcile(
    stage: Stage, number: int, copied: tuple[int, str | None, Fields], true: tuple[int, str, Fields]
) -> None:
    """Each row is given as its position, its reference and its fields."""
    (position, reference, copy), (true_position, true_reference, original) = copied, true
    changed_at = original.get("created_at") or stage.exported_at or stage.now
    if original["content"] == copy["content"]:
        # The copy's row is the one that stays, because links may name it.
        _rewrite(stage, position, {**copy, **original, "status": "active"})
        stage.scratch.run("DELETE FROM statements WHERE position = ?", (true_position,))
        stage.ledger.note("duplicate", f"skip duplicate row {number}: a copy of a preference or lesson")
    elif copy.get("created_at", "") <= changed_at:
        _rewrite(stage, position, {**copy, "status": "superseded", "valid_until": changed_at})
        stage.ledger.note("outdated", f"row {number} is an outdated copy of a preference: kept as history")
        if reference:
            stage.add_link(0, true_reference, "supersedes", reference, changed_at, IMPLIED_CONFIDENCE)


def _trace_forgotten(stage: Stage) -> list[str]:
    texts: list[str] = []
    for batch in stage.batches("statements", "number", f"status = '{FORGOTTEN}'"):
        for number, fields in batch:
            stage.ledger.note("forgotten", f"skip row {number}: it was forgotten")
            if len(texts) < _MOST_TRACED:
                texts.append(_folded(fields["content"]))
    return texts


def _drop_quotations(stage: Stage, texts: list[str]) -> None:
    """Forgetting left the text in derived memories and in the prompt that it came from. Those stay behind too."""

    def quotes(fields: Fields) -> bool:
        return any(map(_folded(fields["content"]).__contains__, texts))

    for batch in stage.batches("statements", "position, number", f"status != '{FORGOTTEN}'"):
        for position, number, fields in batch:
            if fields["type"] == "DERIVED" and quotes(fields):
                _forget(stage, position, f"row {number}", "it quotes a forgotten memory")
    for batch in stage.batches("others", "position, number", "section = 'interactions'"):
        for position, number, fields in batch:
            if quotes(fields):
                stage.scratch.run("DELETE FROM others WHERE position = ?", (position,))
                stage.ledger.note("quoting", f"skip {row_name('interactions', number)}: it quotes a forgotten memory")


def _forget(stage: Stage, position: int, name: str, reason: str) -> None:
    stage.scratch.run("UPDATE statements SET status = ? WHERE position = ?", (FORGOTTEN, position))
    stage.ledger.note("forgotten", f"skip {name}: {reason}")


def _rewrite(stage: Stage, position: int, fields: Fields) -> None:
    sql = "UPDATE statements SET uid = ?, status = ?, fields = ? WHERE position = ?"
    stage.scratch.run(sql, (fields["uid"], fields["status"], marshal.dumps(fields), position))


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
