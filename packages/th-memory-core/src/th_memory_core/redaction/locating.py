"""From a rule's match to the span to mask, or to None where the match proves harmless."""

from __future__ import annotations

from th_memory_core.redaction.names import Secrecy, secrecy_of
from th_memory_core.redaction.values import (
    MASK,
    SAMPLE_LENGTH,
    bare_span,
    compiled,
    is_passphrase,
    is_placeholder,
    is_secret,
    is_wording,
    quoted_span,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Match

    Span = tuple[int, int] | None

_MORE_WORDS = r" (?!(?:and|for|on|but|so|then|user|username)\b)[A-Za-z\d]++(?![=:_])"
_PREFERENCE_HEAD = r"\[\w++\] [^=\n]++= "
_NEXT_LINE = r"\r?\n[ \t]*+([^\s:=]++)(?![^\r\n])"
_INDENTED_BLOCK = r"[|>][+-]?\r?\n([ \t]++)(\S.*+(?:\n\1.*+)*+)"


def vendor_token(match: Match[str]) -> Span:
    """A prefix followed by words, or by a row of x, is a name or an example."""
    tail = match["tail"]
    if len(set(tail.lower())) < 3 or compiled(r"(?:[a-z]{1,14}\d{0,2}[_-]){2,}+[a-z]{0,14}").fullmatch(tail):
        return None
    return match.span()


def captured(match: Match[str]) -> Span:
    """The group named "secret", unless it is a placeholder."""
    value = match["secret"]
    return None if is_placeholder(value) or value.lower() in ("password", "pass", "token") else match.span("secret")


def key_body(match: Match[str]) -> Span:
    body = match["secret"]
    start = match.start("secret") + len(body) - len(body.lstrip())
    # A sentence that only names the header has no run of Base64 after it.
    has_material = compiled(r"[A-Za-z\d+/]{16}").search(body) or (match["end"] and not is_placeholder(body))
    return (start, start + len(body.strip())) if has_material else None


def password(match: Match[str]) -> Span:
    """The value after the match, which can only be a password."""
    return _value(match, Secrecy.CERTAIN)


def token(match: Match[str]) -> Span:
    """The value after the match, which may be an ordinary word."""
    return _value(match, Secrecy.TOKEN)


def named(match: Match[str]) -> Span:
    """The value after the match, judged by the group "name"."""
    return _value(match, secrecy_of(match["name"]))


def element(match: Match[str]) -> Span:
    secrecy = secrecy_of(match["name"])
    return match.span("secret") if secrecy and is_secret(match["secret"], secrecy) else None


def flagged(match: Match[str]) -> Span:
    """As `named`, but a flag may be followed by another flag, or by a sentence about it."""
    if _word_at(match) in ("flag", "option", "argument", "parameter", "switch", "instead"):
        return None
    return named(match)


def assigned(match: Match[str]) -> Span:
    """The right side of `name = value` or `name: value`."""
    text, start = match.string, match.end()
    secrecy = secrecy_of(match["name"])
    if not secrecy:
        return None
    if secrecy >= Secrecy.TOKEN and (block := compiled(_INDENTED_BLOCK).match(text, start)):
        return None if block[2].startswith(("-----", MASK)) else block.span(2)
    if below := compiled(_NEXT_LINE).match(text, start):
        return below.span(1) if is_secret(below[1], min(secrecy, Secrecy.TOKEN)) else None
    word = _word_at(match)
    if not word:
        return _value(match, secrecy)
    if secrecy == Secrecy.CERTAIN and start < SAMPLE_LENGTH and compiled(_PREFERENCE_HEAD).fullmatch(text, 0, start):
        # A preference's value runs to the end of its line, so a passphrase is masked whole.
        line = text.partition("\n")[0]
        return (start, len(line)) if is_passphrase(line[start:]) else None
    starts_sentence = match["sign"] == ":" and compiled(_MORE_WORDS).match(text, start + len(word))
    is_variable = "_" in word and secrecy_of(word) and not match["name"].isupper()
    return None if starts_sentence or is_variable else _value(match, secrecy)


def stated(match: Match[str]) -> Span:
    """What a sentence says that a secret is. A plain word counts only if it could not be describing the secret."""
    secrecy = Secrecy.CERTAIN if match["password"] else Secrecy.TOKEN
    if quoted_span(match.string, match.end()):
        return _value(match, secrecy)
    if word := _word_at(match):
        describes = (
            word.endswith(("ed", "ing", "ly", "ble", "ive", "al", "ent", "ous", "less", "ic")) or word == "secret"
        )
        goes_on = compiled(_MORE_WORDS).match(match.string, match.end() + len(word))
        if describes or goes_on or not match["is"]:
            return None
    span = _value(match, secrecy)
    # "The password is 12 characters long", where a PIN has at least four.
    return span if span and span[1] - span[0] >= 4 else None


def stated_first(match: Match[str]) -> Span:
    return match.span("secret") if is_secret(match["secret"], Secrecy.TOKEN) else None


def _word_at(match: Match[str]) -> str:
    """The unquoted value after the match if it reads as a word or an identifier, else nothing."""
    start, end = bare_span(match.string, match.end(), sample=True)
    value = match.string[start:end]
    return value if start == match.end() and is_wording(value) else ""


def _value(match: Match[str], secrecy: int) -> Span:
    if not secrecy:
        return None
    text = match.string
    quoted = quoted_span(text, match.end())
    start, end = quoted or bare_span(text, match.end(), sample=True)
    if quoted and secrecy == Secrecy.TOKEN and end - start >= 8:
        secrecy = Secrecy.CERTAIN
    if not is_secret(text[start:end], secrecy):
        return None
    return quoted or bare_span(text, match.end())
