"""Reflection: the user's own agent, or any command, reads the prompts for what rules cannot find.

`batches` chooses what to send, `readers` and `hosts` send it, `findings` judges the reply, and `runs` joins them.
"""
