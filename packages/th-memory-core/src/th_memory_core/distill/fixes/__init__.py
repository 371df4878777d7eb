"""Lessons from fixes: the environment makes a command fail, and a changed command then works.

`text.causes` tells such a failure from one of the code under test, `changes` tells a fix from whatever else came next,
and `lessons` keeps it. The hook and `backfill` each hold a session's open failures and ask about every later success.
"""
