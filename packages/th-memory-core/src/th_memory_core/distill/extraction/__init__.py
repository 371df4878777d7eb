"""Finding what is worth remembering in a prompt, by rules, in English, Thai and Chinese."""

from th_memory_core.distill.extraction.check import check_reason
from th_memory_core.distill.extraction.prose import own_prose
from th_memory_core.distill.extraction.statements import Finding, findings_in

__all__ = ["Finding", "check_reason", "findings_in", "own_prose"]
