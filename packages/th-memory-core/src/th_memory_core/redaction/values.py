"""Where a value ends, and whether it is a secret, given how sure its label is."""

from __future__ import annotations

from th_memory_core.redaction import shapes
from th_memory_core.redaction.names import Secrecy
from th_memory_core.redaction.patterns import MASK, compiled
from th_memory_core.redaction.shapes import SAMPLE_LENGTH

_QUOTED = (
    r'\\"((?:[^"\\\n]|\\[^"\n])*+)\\"|"((?:[^"\\\n]|\\.)*+)"|'
    r"'([^'\n]*+)'|`([^`\n]*+)`|“([^“”\n]*+)”|‘([^‘’\n]*+)’|「([^「」\n]*+)」"
)
# Thai and Chinese follow without a space. A separator ends the value only where another field starts.
_BARE = r"""(?:(?![\\"'`&;,])[!-~\xc0-\u052f]|\\(?![n"])|[&;,](?![\w ]{1,30}[=:])|['"](?=\w))*+"""
_THAI_AND_DIGITS = r"[ก-๛]{1,12}+\d{3,}+[!-~]*+"
# What people and programs put where a secret could stand.
_DESCRIPTIONS = frozenset(
    """
    true false null none nil undefined yes no on off str string int bool boolean bytes text any secretstr optional
    password passwd pass pwd token key apikey todo tbd n/a await new lambda
    required hashed encrypted stored kept saved set unset sent read loaded generated rotated expired enabled disabled
    hidden masked provided missing empty blank wrong right correct incorrect invalid valid weak strong short long
    safe unsafe secure insecure same different unknown known lost forgotten fine ok okay good bad old gone stale
    mandatory necessary private public plain plaintext unique random simple easy hard complex temporary present absent
    sensitive case-sensitive visible available there here reset default shown given taken written broken chosen
    a an the this that it its my our your their his her in at of to for from with via by as if when and or but not
    never always only also still now just too very is are was be must should can will use see ask get check what
    env environment vault keychain keyring bitwarden lastpass keepass bearer basic digest jwt oidc sso
    undef void unit object array list dict map char number integer varchar buffer secret secrets credentials function
    input result data args kwargs self name field config inherit auto include omit same-origin write all match matches
    failed error denied mismatch expected please minimum maximum needed unchanged updated changed ignored skipped
    passed done sent enter type confirm has have had does did been than then so which who you we they i
""".split()
)


def quoted_span(text: str, start: int) -> tuple[int, int] | None:
    """The inside of the quotation that opens at `start`, if it closes on the same line."""
    if not text.startswith(('"', "'", "`", '\\"', "“", "‘", "「"), start):
        return None
    match = compiled(_QUOTED).match(text, start)
    return match.span(match.lastindex or 0) if match else None


def bare_span(text: str, start: int, *, sample: bool = False) -> tuple[int, int]:
    """The unquoted value at `start`, less the punctuation of the sentence around it."""
    start += text.startswith(('"', "'", "`"), start)
    if text.startswith(MASK, start):
        return start, start
    limit = start + SAMPLE_LENGTH if sample else len(text)
    match = compiled(_THAI_AND_DIGITS).match(text, start, limit) if "ก" <= text[start : start + 1] <= "๛" else None
    match = match or compiled(_BARE).match(text, start, limit)
    value = match[0] if match else ""
    return start, start + len(value if value.endswith("...") else value.rstrip(".,;:?)]}").removesuffix("**"))


def is_secret(value: str, secrecy: int) -> bool:
    """Whether to mask a value that was given under a name of this secrecy."""
    value = value[:SAMPLE_LENGTH].strip()
    if not value or value.lower().rstrip("!?") in _DESCRIPTIONS or shapes.is_placeholder(value):
        return False
    if secrecy == Secrecy.CERTAIN:
        return not _is_message(value)
    if " " in value or not value.isascii():
        return False
    if secrecy == Secrecy.TOKEN:
        if not any(map(str.isalpha, value)):
            return value.isdigit() and len(value) >= 8  # Shorter numbers are counts.
        return len(value) >= 6 and not shapes.is_name(value)
    return _is_opaque(value)


def is_passphrase(value: str) -> bool:
    """Whether several words are a secret, rather than a sentence about one such as "stored in the vault"."""
    first, *others = value[:SAMPLE_LENGTH].split()
    return is_secret(first, Secrecy.CERTAIN) or (len(others) > 1 and _DESCRIPTIONS.isdisjoint(others))


def _is_message(value: str) -> bool:
    """Forms and translations keep their labels and complaints under the field's name."""
    if any(map(str.isdigit, value)) and " " not in value:
        return False
    words = value.lower().rstrip(".:!").split()
    is_sentence = len(words) > 1 and (
        value[0].isupper() or value[-1] in ".:" or not _DESCRIPTIONS.isdisjoint(words[1:])
    )
    return is_sentence or not value.isascii() or value.endswith(":")


def _is_opaque(value: str) -> bool:
    """Whether all of it is random, as "user:42:cart" and "linux-node-" before a hash are not."""
    has_prefix = compiled(r"(?:[A-Za-z][a-z]++\d*+[-:/.]){2}|[A-Za-z][a-z]{2,}+[-:/][\da-f-]++$|.*:").match(value)
    return not has_prefix and len(value) >= 16 and shapes.is_random(value) and not shapes.is_commit_id(value)
