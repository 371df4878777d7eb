"""Masking secrets before they reach the disk. A safety net: it knows formats and phrasings, not what is secret."""

from th_memory_core.redaction.masks import has_private, private_lines_blanked, redact, redact_json, without_private
from th_memory_core.redaction.rule import MASK

__all__ = ["MASK", "has_private", "private_lines_blanked", "redact", "redact_json", "without_private"]
