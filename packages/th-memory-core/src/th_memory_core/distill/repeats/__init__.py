"""Noticing what the user says again in different conversations.

Groups are never stored. A clause is compared with the project's latest ones, so a forgotten prompt leaves nothing
behind, and the time does not grow with the store. The constants were tuned on two projects' real prompts, whose
repeats were model-labelled.
"""
