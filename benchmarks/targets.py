"""The figures that the project holds itself to. One that a run did not measure is not judged."""

from dataclasses import dataclass

from report import Table, grid, number


@dataclass(frozen=True)
class Target:
    group: str
    row: str
    column: str
    limit: float
    is_floor: bool

    def met_by(self, value: float) -> bool:
        return value >= self.limit if self.is_floor else value <= self.limit


def _floors(group: str, column: str, limits: dict[str, float]) -> list[Target]:
    return [Target(group, row, column, limit, is_floor=True) for row, limit in limits.items()]


def _ceilings(group: str, column: str, limits: dict[str, float]) -> list[Target]:
    return [Target(group, row, column, limit, is_floor=False) for row, limit in limits.items()]


TARGETS = [
    *_floors("recall", "no model", {"coding": 77, "coding, across languages": 84, "facts": 68, "facts, typos": 66}),
    *_floors("recall", "no model", {"dialogue": 62, "thai": 80, "thai, typos": 78, "chinese": 89}),
    *_floors("semantic", "model", {"coding": 76, "coding, across languages": 84, "facts": 73, "facts, typos": 70}),
    *_floors("semantic", "model", {"dialogue": 66, "thai": 84, "thai, typos": 80, "cross": 76}),
    *_floors("conflicts", "%", {"nothing lost": 100, "duplicates merged": 50}),
    *_floors("conflicts", "%", {"conflicts flagged": 80, "distinct left alone": 95}),
    *_floors("extraction", "%", {"precision": 93, "recall": 75}),
    *_floors("talk", "%", {"no junk": 99.9, "caught": 65, "quiet": 82}),
    *_floors("changes", "%", {"noticed": 80, "kept": 100}),
    *_floors("injection", "%", {"shown": 70, "silent": 90}),
    *_floors("lessons", "%", {"shown": 85, "silent": 88}),
    *_floors("outdated", "%", {"flagged": 70, "spared": 75}),
    *_floors("planted", "th-memory", {"among 100,000": 58}),
    *_ceilings("speed", "100,000", {"read p95 / plain FTS5 p95": 0.08, "prompt hook / bare Python": 3.8}),
    *_ceilings("speed", "100,000", {f"hook {when} a tool / bare Python": 2.5 for when in ("before", "after")}),
    *_ceilings("speed", "100,000", {"read p50 / that at 10,000": 1.6, "write p50 / that at 10,000": 1.8}),
    *_ceilings("speed", "100,000", {"server start / SDK import": 0.1, "peak resident, MB": 120, "on disk, MB": 150}),
    *_ceilings("projects", "50 projects", {"results from another project": 0}),
    *_ceilings("conversations", "100,000", {"search p50 / that at 10,000": 3, "prompt hook / that with none": 1.3}),
    *_ceilings("conversations", "100,000", {"backfill, peak resident, MB": 300}),
    *_ceilings("sync", "100,000", {"nothing to do / list": 2, "one change, MB sent": 1}),
    *_ceilings("sync", "100,000", {"first sync / import": 2, "first sync, peak resident, MB": 500}),
]


def judge(tables: dict[str, Table]) -> list[tuple[Target, float]]:
    return [
        (target, value)
        for target in TARGETS
        if target.group in tables
        and (value := tables[target.group].rows.get(target.row, {}).get(target.column)) is not None
    ]


def markdown(judged: list[tuple[Target, float]]) -> str:
    body = [
        [
            f"{target.group}: {target.row}",
            number(value),
            f"{'≥' if target.is_floor else '≤'} {target.limit}",
            "met" if target.met_by(value) else "MISSED",
        ]
        for target, value in judged
    ]
    return "## Targets\n\n" + grid(["", "measured", "target", ""], body)
