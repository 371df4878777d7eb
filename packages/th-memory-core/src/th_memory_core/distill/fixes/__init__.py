"""Lessons from fixes: the environment makes a command fail, and a changed command then works.

`causes` tells such a failure from one of the code under test, `changes` tells a fix from whatever else came next, and
`lessons` keeps it. The hook and `backfill` both hold a session's open failures and ask here about each later success.
"""
