"""Finding what is worth remembering in a prompt, by rules, in English, Thai and Chinese."""

from th_memory_core.extraction.statements import Statement, statements_in

__all__ = ["Statement", "statements_in"]
