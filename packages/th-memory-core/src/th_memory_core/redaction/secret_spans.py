"""From a rule's match to the span to mask, or to None where the match proves harmless."""

from __future__ import annotations

from th_memory_core.redaction.names import Secrecy, secrecy_after, secrecy_of
from th_memory_core.redaction.patterns import MASK, compiled
from th_memory_core.redaction.values import (
    SAMPLE_LENGTH,
    bare_span,
    is_hexadecimal,
    is_name,
    is_passphrase,
    is_placeholder,
    is_random,
    is_secret,
    is_strong_password,
    is_wording,
    quoted_span,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Match

    Span = tuple[int, int] | None

_MORE_WORDS = r" (?!(?:and|for|on|but|so|then|user|username)\b)[A-Za-z\d]++(?![=:_])"
_PREFERENCE_HEAD = r"\[\w++\] [^=\n]++= "
_NOT_A_TOKEN = r"(?i)^(?-i:(?:[a-z]{1,14}\d{0,2}[_-]){2,}+[a-z]{0,14})$|x{8}|your[_-]|[_-]here$|example$"
_NEXT_LINE = r"(?:\r?\n[ \t]*+){1,3}([^\s:=]++=*+)(?![^\r\n])"
_INDENTED_BLOCK = r"[|>][+-]?\r?\n([ \t]++)(\S.*+(?:\n\1.*+)*+)"


def vendor_token(match: Match[str]) -> Span:
    """A prefix followed by words, or by a row of x, is a name or an example."""
    tail = match["tail"]
    if len(set(tail.lower())) < 3 or compiled(_NOT_A_TOKEN).search(tail[:SAMPLE_LENGTH]):
        return None
    return match.span()


def captured(match: Match[str]) -> Span:
    """The group named "secret", unless it is a placeholder."""
    value = match["secret"]
    return None if is_placeholder(value) or value.lower() in ("password", "pass", "token") else match.span("secret")


def opaque(match: Match[str]) -> Span:
    """The group named "secret", where an image's tag or a part of a path could stand as well."""
    value = match["secret"]
    is_plain = (value.isalnum() and not is_name(value)) or is_strong_password(value) or is_random(value)
    is_address = match.string.startswith(("tcp(", "unix("), match.end())
    return match.span("secret") if (is_plain or is_address) and is_secret(value, Secrecy.CERTAIN) else None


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


def default(match: Match[str]) -> Span:
    """What follows a name in `define("NAME", …)`, `name || …` or `${NAME:-…}`. In a list, the next name follows."""
    secrecy = secrecy_of(match["name"])
    if not (secrecy and (span := _value(match, secrecy))):
        return None
    value = match.string[span[0] : span[1]][:SAMPLE_LENGTH]
    if match["comma"]:
        is_call = "(" in match.string[max(match.start() - 4, 0) : match.start()]
        is_setting = is_call and match["name"].isupper() and not value.isupper() and " " not in value
        if not is_setting and not (is_call and is_secret(value, Secrecy.TOKEN)):
            return None
    return span


def argument(match: Match[str]) -> Span:
    """The value after the match, in a place where a password goes but a word or a port may too."""
    span = _value(match, Secrecy.CERTAIN)
    return span if span and is_secret(match.string[span[0] : span[1]], Secrecy.TOKEN) else None


def setter(match: Match[str]) -> Span:
    """The only argument of a method or a directive with a secret's name."""
    return argument(match) if secrecy_of(match["name"]) >= Secrecy.TOKEN else None


def paired(match: Match[str]) -> Span:
    """The second half of `admin / …`, where a path, a port or an alternative could stand as well."""
    start, end = bare_span(match.string, match.end(), sample=True)
    value = match.string[start:end]
    is_password = is_strong_password(value) or (
        compiled(r"[A-Za-z]?[a-z]\w*?(?:\d\d|\d[a-z])\w*+!?").fullmatch(value)
        and not is_hexadecimal(value)
        and is_secret(value, Secrecy.TOKEN)
    )
    return bare_span(match.string, match.end()) if is_password else None


def element(match: Match[str]) -> Span:
    secrecy = secrecy_of(match["name"])
    return match.span("secret") if secrecy and is_secret(match["secret"], secrecy) else None


def flagged(match: Match[str]) -> Span:
    """As `named`, but a flag may be followed by another flag, or by a sentence about it."""
    if _word_at(match) in ("flag", "option", "argument", "parameter", "switch", "instead", "options", "flags"):
        return None
    return named(match)


def assigned(match: Match[str]) -> Span:
    """The right side of `name = value` or `name: value`."""
    text, start = match.string, match.end()
    # The word before may belong to the name, as in "public key: …".
    word_before = text[max(match.start() - 15, 0) : match.start()].rpartition(" ")[0].rpartition(" ")[2]
    secrecy = secrecy_of(match["name"])
    if secrecy < Secrecy.CERTAIN and word_before.isalpha():
        secrecy = min(secrecy, secrecy_after(word_before, match["name"]))
    if not secrecy or _is_test_result(match):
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
    return None if starts_sentence or _is_variable(match, word) else _value(match, secrecy)


def stated(match: Match[str]) -> Span:
    """What a sentence says that a secret is. A plain word counts only if it could not be describing the secret."""
    secrecy = Secrecy.CERTAIN if match["password"] else Secrecy.TOKEN
    *_, word_before, name = f"  {match.string[max(match.start() - 20, 0) : match.end('label')]}".split(" ")
    if name.endswith(("token", "Token")) and not secrecy_after(word_before, name):
        return None
    if quoted_span(match.string, match.end()):
        return _value(match, secrecy)
    if word := _word_at(match):
        describes = (
            word.endswith(("ed", "ing", "ly", "ble", "ive", "al", "ent", "ous", "less", "ic")) or word == "secret"
        )
        goes_on = compiled(_MORE_WORDS).match(match.string, match.end() + len(word))
        if describes or goes_on or not match["is"]:
            return None
        if not word.isalpha() and word.count("-") < 2:
            return None
    span = _value(match, secrecy)
    # "The password is 12 characters long", and "change the password to 2024's policy".
    if not span or span[1] - span[0] < 4:
        return None
    value = match.string[span[0] : span[1]][:SAMPLE_LENGTH]
    return span if match["is"] or is_secret(value, Secrecy.TOKEN) or compiled(r"\d{6,}+").fullmatch(value) else None


def stated_first(match: Match[str]) -> Span:
    return match.span("secret") if is_secret(match["secret"], Secrecy.TOKEN) else None


def _is_test_result(match: Match[str]) -> bool:
    """`PASS: test_login`, unless a user's name was given just before."""
    before = match.string[max(match.start() - 60, 0) : match.start()]
    return match["name"] == "PASS" and match["sign"] == ":" and "user" not in before.lower().replace("testuser", "")


def _is_variable(match: Match[str], word: str) -> bool:
    """Code quotes its strings, so there a bare word names a variable or a type. Settings files quote nothing."""
    if match["name"].isupper() and match[0].endswith(f"{match['name']}="):
        return False
    end = match.end() + len(word)
    in_code = compiled(r"[,)}\[(]|;(?![\w ]{1,30}=)| *+(?:[=|+%{]|(?:if|or|and|as) )").match(match.string, end)
    is_compound = compiled(r"[a-z][A-Z]|[_./]").search(word)
    is_unpacked = match.string.endswith(", ", 0, match.start()) and match[0].endswith(" = ")
    return bool(in_code or is_unpacked or is_compound or match["sign"] in ("==", "===", ":=", "=>") or secrecy_of(word))


def _word_at(match: Match[str]) -> str:
    """The unquoted value after the match if it reads as a word or an identifier, else nothing."""
    start, end = bare_span(match.string, match.end(), sample=True)
    value = match.string[start:end]
    is_type = match.string.startswith((",", ")"), end) and compiled(r"[a-z][A-Z][a-z]++[A-Z]").search(value)
    return value if start == match.end() and (is_wording(value) or (is_type and is_name(value))) else ""


def _value(match: Match[str], secrecy: int) -> Span:
    if not secrecy:
        return None
    text = match.string
    quoted = quoted_span(text, match.end())
    start, end = quoted or bare_span(text, match.end(), sample=True)
    if quoted and text.startswith((", ", ")", " +"), start):
        return None  # The quotation mark closed the label's own string.
    if quoted and secrecy == Secrecy.TOKEN and end - start >= 8 and "secret" in match[0].lower():
        secrecy = Secrecy.CERTAIN
    if not is_secret(text[start:end], secrecy):
        return None
    # `EXPIRED_TOKEN = "expired_token"` only spells its own name.
    if _letters(match[0]).endswith(_letters(text[start:end][:SAMPLE_LENGTH])) and is_wording(text[start:end]):
        return None
    return quoted or bare_span(text, match.end())


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).lower()
