"""One memory on several machines, with no server.

The rows are mirrored in CRDT documents (`shards`), which each machine encrypts (`encryption`) and writes to a place of
its own in a folder or git remote (`layout`). A run (`rounds`) records what changed here (`ledger`), merges the
others' documents, applies what they add (`receiver`), and sorts out what two machines did at once (`settlement`).
"""
