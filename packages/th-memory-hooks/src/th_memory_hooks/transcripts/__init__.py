"""The hosts' past transcripts, for `backfill`. A host's module says where they are and how to read them."""

from th_memory_hooks.transcripts import claude, codex, copilot, gemini, opencode, qwen

SOURCES = {
    "claude": claude.SOURCE,
    "codex": codex.SOURCE,
    "copilot": copilot.SOURCE,
    "gemini": gemini.SOURCE,
    "opencode": opencode.SOURCE,
    "qwen": qwen.SOURCE,
}
