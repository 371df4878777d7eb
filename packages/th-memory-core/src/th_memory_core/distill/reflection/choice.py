"""What the user has chosen for a run, or for every automatic one."""

import re

from th_memory_core.errors import ArgumentError
from th_memory_core.redaction import redact
from th_memory_core.struct import Struct


class Choice(Struct):
    reader: str | None = None
    """A host or a command line. Without one, the host in which each prompt was typed."""
    model: str | None = None
    """A name for every host, or `HOST=NAME` for some, with commas between."""
    effort: str | None = None
    keys: tuple[str, ...] = ()
    """The variables whose keys a host may spend."""
    agreed: dict[str, str] | None = None
    """For automatic runs: each host's `accounts.fingerprint` when the user turned them on."""

    def model_for(self, host: str) -> str | None:
        models = self.models()
        return models.get(host, models.get(""))

    def models(self) -> dict[str, str]:
        items = (item.strip().rpartition("=") for item in self.model.split(",")) if self.model else ()
        return {host.lower(): name for host, _, name in items}

    def check(self, hosts: tuple[str, ...]) -> None:
        """These are stored and go on command lines, so nothing that could be a key or an option may pass."""
        if (self.model or self.effort or self.keys) and self.reader and self.reader.lower() not in hosts:
            raise ArgumentError("a model, an effort and keys are for a host; a command runs as you wrote it")
        for host, name in self.models().items():
            if host not in ("", *hosts) or not re.fullmatch(r"\w[\w.:/@#\[\]-]*", name) or redact(name) != name:
                raise ArgumentError("`model` must be a model's name, or a list such as claude=sonnet,gemini=flash")
        if self.effort and not re.fullmatch(r"[a-z]{1,20}", self.effort):
            raise ArgumentError("`effort` must be one of the host's levels, such as medium")
        if not all(re.fullmatch(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+", name) for name in self.keys):
            raise ArgumentError("`use_keys` takes the names of variables, such as ANTHROPIC_API_KEY, never a key")
