"""The baseline: an FTS5 table in memory, the query's words joined by OR, the best ten by BM25.

It runs under the product's interpreter, so that both use the same build of SQLite.
Standard input is `[texts, queries]` as JSON, and standard output `[positions found, milliseconds]`.
"""

import json
import re
import sys
import time

import apsw


def main() -> None:
    texts, queries = json.load(sys.stdin)
    db = apsw.Connection(":memory:")
    db.execute("CREATE VIRTUAL TABLE f USING fts5(text, tokenize='porter unicode61')")
    with db:
        db.executemany("INSERT INTO f (rowid, text) VALUES (?, ?)", enumerate(texts))
    found, times_ms = [], []
    for query in queries:
        match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query)) or '""'
        start = time.perf_counter()
        rows = db.execute("SELECT rowid FROM f WHERE f MATCH ? ORDER BY rank LIMIT 10", (match,)).fetchall()
        times_ms.append(1000 * (time.perf_counter() - start))
        found.append([position for (position,) in rows])
    json.dump([found, times_ms], sys.stdout)


if __name__ == "__main__":
    main()
