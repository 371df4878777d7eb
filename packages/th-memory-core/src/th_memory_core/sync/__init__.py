"""One memory on several machines, with no server.

The rows are mirrored in CRDT documents (`shards`), which each machine encrypts (`encryption`) and writes to a place of
its own in a folder or git remote (`layout`). A run (`rounds`) records what changed here (`outbox`), merges the
others' documents, applies what they add (`inbox`), and sorts out what was done on two machines at once (`settlement`).
"""
