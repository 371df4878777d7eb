"""The hosts' past transcripts, for `backfill`. A host's module says where they are and what the user typed."""

from th_memory_hooks.transcripts import claude, codex, gemini, opencode, qwen

SOURCES = {
    "claude": claude.TRANSCRIPTS,
    "codex": codex.TRANSCRIPTS,
    "gemini": gemini.TRANSCRIPTS,
    "opencode": opencode.TRANSCRIPTS,
    "qwen": qwen.TRANSCRIPTS,
}
