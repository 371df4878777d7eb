"""Finding what is worth remembering in a prompt, by rules, in English, Thai and Chinese."""

from th_memory_core.extraction.statements import Statement, check_reason, own_prose, statements_in

__all__ = ["Statement", "check_reason", "own_prose", "statements_in"]
