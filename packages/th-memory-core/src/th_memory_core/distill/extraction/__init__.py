"""Finding what is worth remembering in a prompt, by rules, in English, Thai and Chinese."""

from th_memory_core.distill.extraction.check import check_reason
from th_memory_core.distill.extraction.prose import own_prose
from th_memory_core.distill.extraction.statements import Statement, statements_in

__all__ = ["Statement", "check_reason", "own_prose", "statements_in"]
