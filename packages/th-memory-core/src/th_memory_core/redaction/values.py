"""Where a value ends, and whether it is a secret or only speaks of one."""

from __future__ import annotations

from functools import cache

from th_memory_core.redaction.names import Secrecy

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

MASK = "[REDACTED]"
# A verdict rests on this many characters, so that a rejected value is not read to its end again and again.
SAMPLE_LENGTH = 120

_QUOTED = (
    r'\\"((?:[^"\\\n]|\\[^"\n])*+)\\"|"((?:[^"\\\n]|\\.)*+)"|'
    r"'([^'\n]*+)'|`([^`\n]*+)`|“([^“”\n]*+)”|‘([^‘’\n]*+)’"
)
# Thai and Chinese follow without a space. A separator ends the value only where another field starts.
_BARE = r"""(?:(?![\\"'`&;,])[!-~\xc0-\u052f]|\\(?![n"])|[&;,](?![\w ]{1,30}[=:])|['"](?=\w))*+"""
_THAI_AND_DIGITS = r"[ก-๛]{1,12}+\d{3,}+[!-~]*+"
_REFERENCE = r"""(?x)
    \$(?:[{(]|env:|[A-Z_][A-Z\d_]*+(?![a-z])|[A-Za-z_]++$|\d$) | [#%]?\{ | <[^>]*+> | <[A-Za-z_-]++$ | %(?:\w++%|s$|\()
  | \[[A-Za-z_ -]*+\]?$ | (?:~|\.\.?)?/[a-z.][a-z_.-]*+(?:/|$) | [a-z][a-z+]*+:// | arn: | ![A-Za-z]++$
  | \(?[A-Za-z_][A-Za-z_.]*+(?:\d{1,3}\.[a-z_.]++)?[(\[<](?:[A-Za-z_.,()\[\]<>"'=-]|\d\d?(?:[)\]]|$))*+$
  | (?:os|process|import|self|this|settings|config|env|secrets|var|req|request|args)\.[A-Za-z_]
  | [A-Z]++(?:_[A-Z]++)++$
  | (?i:.*(?:x{5}|\*{3}|\.{3}|…|•|\byour[_ -]|[_-]here$|placeholder|redacted) | x{3,4}$)
"""
_IDENTIFIER = r"[A-Z]{0,2}[a-z]++(?:[_./:-][A-Za-z]++|[A-Z][a-z]++)*+T?"
_TECHNOLOGY = (
    r"(?i)(?:(?:argon|[bs]crypt|pbkdf|sha|md|aes|rsa|hmac|[hre]s|ed|base|utf|oauth|auth|saml|fido|x(?=.?509)|uuidv?|varchar|"
    r"scram|gcm|v(?=\d))-?(?:\d{1,3}|25519|2048|4096)?(?:\.\d)?(?:id?|d)?(?:[-_+/][a-z]++|(?=[-_+/]))*+[-_+/]?)++"
    r"|1password|\d{1,3}+(?:-\d++|\+)?-?(?:[smhd]|ms|bits?|bytes?|char\w*+|digits?|days?|hours?|min\w*+)"
)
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
""".split()
)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile on first use. In ASCII mode a Thai letter is a word boundary, as the missing space would have been."""
    import re

    return re.compile(pattern, re.ASCII)


def quoted_span(text: str, start: int) -> tuple[int, int] | None:
    """The inside of the quotation that opens at `start`, if it closes on the same line."""
    if not text.startswith(('"', "'", "`", '\\"', "“", "‘"), start):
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
    return start, start + len(value if value.endswith("...") else value.rstrip(".,;:?)]}"))


def is_placeholder(value: str) -> bool:
    """Whether the value stands for a secret that is kept elsewhere: a variable, a call, a path, a blank to fill in."""
    if MASK in value or not any(map(str.isalnum, value)):
        return True
    return bool(compiled(_REFERENCE).match(value[:SAMPLE_LENGTH]))


def is_secret(value: str, secrecy: int) -> bool:
    """Whether to mask a value that was given under a name of this secrecy."""
    value = value[:SAMPLE_LENGTH].strip()
    if value.lower() in _DESCRIPTIONS or is_placeholder(value) or compiled(_TECHNOLOGY).fullmatch(value):
        return False
    if secrecy == Secrecy.CERTAIN:
        return True
    if " " in value or not value.isascii():
        return False
    if secrecy == Secrecy.TOKEN:
        # Shorter numbers are counts, and few words are this long.
        return (len(value) >= 6 and not is_wording(value)) or (len(value) >= 16 and value.isalpha())
    return _looks_random(value)


def is_passphrase(value: str) -> bool:
    """Whether several words are a secret, rather than a sentence about one such as "stored in the vault"."""
    first, *others = value[:SAMPLE_LENGTH].split()
    return is_secret(first, Secrecy.CERTAIN) or (len(others) > 1 and _DESCRIPTIONS.isdisjoint(others))


def is_wording(value: str) -> bool:
    """Whether the value is a word, or words joined as in an identifier."""
    return (value.isalpha() and value.isupper() and len(value) < 12) or bool(compiled(_IDENTIFIER).fullmatch(value))


def _looks_random(value: str) -> bool:
    """Whether some unbroken run mixes letters with digits, as "user:42:cart" and "Keycloak21" do not."""
    for run in compiled(r"[A-Za-z\d+]{12,}").findall(value):
        digits = sum(map(str.isdigit, run))
        if 3 <= digits < len(run) or (len(run) >= 20 and not is_wording(run)):
            return True
    return False
