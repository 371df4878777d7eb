"""From a rule's match to the span to mask, or to None where the match proves harmless."""

from __future__ import annotations

from th_memory_core.redaction import values
from th_memory_core.redaction.names import STEMS, Secrecy, names_record, secrecy_after, secrecy_of, words_of
from th_memory_core.redaction.rule import MASK, compiled
from th_memory_core.redaction.values import SAMPLE_LENGTH, bare_span, is_placeholder, is_secret, quoted_span, stands_out

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Match

    Span = tuple[int, int] | None

_MORE_WORDS = r"\** (?!(?:and|for|on|but|so|then|if|now|please|btw|thanks|until|user|username)\b)[A-Za-z\d]++(?![=:_])"
_WORDS_TO_LINE_END = r"[A-Za-z]++(?>(?: [A-Za-z]++){0,11})(?: \d++)?(?![^\r\n])"
_NOT_A_TOKEN = r"(?i)^(?-i:(?>(?:[a-z]{1,14}\d{0,2}[_-]){2,})[a-z]{0,14})$|x{8}|your[_-]|[_-]here$|example$"
_NEXT_LINE = r"(?:\r?\n[ \t]*+){1,3}(?:```\w*+\r?\n[ \t]*+)?([^\s:=`]++=*+)(?![^\r\n])"
_INDENTED_BLOCK = r"[|>][+-]?\r?\n([ \t]++)(\S.*+(?>(?:\n\1.*+)*))"
_KEY_BODY = r"(?s).*?(?=(?P<end>-{4,5} ?END )|-{4,5} ?BEGIN |\Z)"
_CODE_BEFORE = r"(?:\b(?:const|let|var|val|return) |\w\(|\{)(?>(?:[^)}\"']|\"[^\"]*+\"|'[^']*+')*)$"
_CODE_AFTER = r"[,;][ \t\r]*+(?:$|\n|//)|[\[(]| ++(?:[=|+%{?&]|(?:if|or|as) )"


def vendor_token(match: Match[str]) -> Span:
    """A prefix followed by words, or by a row of x, is a name or an example."""
    is_example = len(set(match["tail"].lower())) < 3 or compiled(_NOT_A_TOKEN).search(match["tail"][:SAMPLE_LENGTH])
    return None if is_example else match.span()


def opaque(match: Match[str]) -> Span:
    """The group named "secret", where an image's tag or a part of a path could stand as well."""
    is_address = match.string.startswith(("tcp(", "unix("), match.end())
    is_odd = stands_out(match["secret"]) and not compiled(r"[=:]|\d\.\d").search(match["secret"])
    return password(match) if is_address or is_odd else None


def key_body(match: Match[str]) -> Span:
    rest = compiled(_KEY_BODY).match(match.string, match.end())
    body = rest[0] if rest else ""
    start = match.end() + len(body) - len(body.lstrip())
    # A sentence that only names the header has no run of Base64 after it.
    has_material = compiled(r"[A-Za-z\d+/]{16}").search(body) or (rest and rest["end"] and not is_placeholder(body))
    return (start, start + len(body.strip())) if has_material else None


def password(match: Match[str]) -> Span:
    """The group named "secret", or else the value after the match, where only a password can stand."""
    if "secret" not in match.re.groupindex:
        return _value(match, Secrecy.CERTAIN)
    value = match["secret"]
    return None if is_placeholder(value) or value.lower() in ("password", "pass", "token") else match.span("secret")


def token(match: Match[str]) -> Span:
    """The value after the match, where a sentence about tokens could go on instead."""
    return _told(match, Secrecy.TOKEN)


def named(match: Match[str]) -> Span:
    """Likewise, but judged by the group "name". A flag may be followed by a sentence about it."""
    secrecy = secrecy_of(match["name"])
    if "secret" in match.re.groupindex:
        return match.span("secret") if secrecy and is_secret(match["secret"], secrecy) else None
    is_mentioned = _word_at(match).removesuffix("s") in ("flag", "option", "argument", "parameter", "switch")
    return None if is_mentioned else _value(match, secrecy)


def default(match: Match[str]) -> Span:
    """What follows a name in `define("NAME", …)`, `name || …` or `${NAME:-…}`. In a list, the next name follows."""
    if not ((span := _value(match, secrecy_of(match["name"]))) and match["comma"]):
        return span
    value = _text(match, span)
    is_setting = match["name"].isupper() and not value.isupper() and " " not in value
    return span if "(" in _before(match)[-4:] and (is_setting or stands_out(value)) else None


def argument(match: Match[str]) -> Span:
    """The value after the match, in a place where a password goes but a word or a port may too."""
    if not (span := _value(match, Secrecy.TOKEN)):
        return None
    value = _text(match, span)
    is_literal = quoted_span(match.string, match.end()) and not values.has_program_word(value)
    return span if is_literal or stands_out(value) else None


def paired(match: Match[str]) -> Span:
    """The second half of `admin / …`, where a path, a port or an alternative could stand as well."""
    value = _word_at(match)
    is_simple = compiled(r"\w*?(?:\d\d|\d[a-z])\w*+!?").fullmatch(value) or values.is_made_up(value)
    is_plain = is_simple and not values.is_hexadecimal(value) and stands_out(value)
    return bare_span(match.string, match.end()) if is_plain or values.is_strong_password(value) else None


def assigned(match: Match[str]) -> Span:
    """The right side of `name = value` or `name: value`."""
    text, start, name, sign = match.string, match.end(), match["name"], match["sign"]
    if not any(map(name.lower().__contains__, STEMS)):
        return None
    secrecy = secrecy_after(before := _before(match), name)
    is_test_result = name == "PASS" and sign == ":" and "user" not in before.lower().replace("testuser", "")
    if not secrecy or is_test_result or names_record(name, _word_at(match)):
        return None
    if secrecy >= Secrecy.TOKEN and (block := compiled(_INDENTED_BLOCK).match(text, start)):
        return None if block[2].startswith(("-----", MASK)) else block.span(2)
    if below := compiled(_NEXT_LINE).match(text, start):
        return below.span(1) if is_secret(below[1], secrecy) and stands_out(below[1]) else None
    if match[0].endswith(f"{name}=") and (name.isupper() or not _is_code(match, before)):
        # A shell would take the next two words for a command, as in `TOKEN=… make deploy`.
        return (None if before else _phrase(match, secrecy, 4)) or _value(match, secrecy)
    if secrecy == Secrecy.TOKEN and name.endswith("_KEY") and sign == "=":
        secrecy = Secrecy.VAGUE  # A program's constant, which mostly names an entry somewhere.
    if secrecy == Secrecy.CERTAIN and (line := compiled(_WORDS_TO_LINE_END).match(text, start)):
        # A setting's value runs to the end of its line, and a preference, `[other] pw = …`, is never code.
        words, is_preference = line[0].lower().split(), before.startswith("[") and sign == "="
        is_phrase = len(words) > 1 and not (any(map(values.describes, words)) or values.has_program_word(line[0]))
        if is_phrase or (is_preference and is_secret(words[0], secrecy) and is_secret(line[0], secrecy)):
            return line.span()
    return None if _is_code(match, before) else _told(match, secrecy, is_setting=True)


def stated(match: Match[str]) -> Span:
    """What a sentence says that a secret is. Without a word such as "is", the value must stand out."""
    before = _before(match)
    secrecy = Secrecy.CERTAIN if match["password"] else secrecy_after(before, match["name"])
    if not (span := _told(match, secrecy)) or len(value := _text(match, span)) < 4:  # Such as a length.
        return None
    is_changed = match[0].endswith(" to ") and compiled(r"(?i)\b(?:(?:re)?set|chang|updat|rotat)").search(before)
    is_quoted = (
        secrecy == Secrecy.CERTAIN and match.string[match.end()] in "\"'“「" and not values.has_program_word(value)
    )
    is_short_word = compiled(r"(?i)(?:key|token|secret) [a-z]{1,7}$").search(f"{match['name']} {value}")  # "enough"
    is_linked = (match["is"] is not None or is_changed) and not (is_short_word and span[0] == match.end())
    return span if is_linked or is_quoted or stands_out(value) else None


def stated_first(match: Match[str]) -> Span:
    """A value with its label after it."""
    value, secrecy = match["secret"], secrecy_after(f"{match['kind']} ", match["name"])
    if not secrecy or not is_secret(value, secrecy) or values.is_commit_id(value):
        return None
    is_word = match["is"] and secrecy == Secrecy.CERTAIN and value.islower() and not values.has_program_word(value)
    return match.span("secret") if stands_out(value) or (is_word and not values.describes(value)) else None


def _told(match: Match[str], secrecy: int, *, is_setting: bool = False) -> Span:
    """The value after the match, unless it is the start of a sentence about the secret."""
    text, start = match.string, match.end()
    if quoted_span(text, start) and text[start] != "`":
        return _value(match, secrecy)
    if phrase := _phrase(match, secrecy, 3):
        return phrase
    word, end = _word_at(match), bare_span(text, start, sample=True)[1]
    is_any = is_setting and secrecy == Secrecy.CERTAIN  # A setting's password may be any word.
    is_said = values.describes(word) and not (is_any and word.isalpha())
    if word.isascii() and (is_said or (not is_any and values.is_program_name(word))):
        return None
    is_wording = compiled(r"[A-Za-z][a-z]*+(?:-[a-z]++)?|[A-Z]{1,9}+|\d{1,5}+").fullmatch(word)
    goes_on = _MORE_WORDS if secrecy == Secrecy.CERTAIN or "-" in word else r"\** [a-z]++(?![=:_])"
    return None if is_wording and compiled(goes_on).match(text, end) else _value(match, secrecy)


def _phrase(match: Match[str], secrecy: int, min_words: int) -> Span:
    words = values.passphrase(match.string[match.end() : match.end() + 2 * SAMPLE_LENGTH])
    is_phrase = secrecy >= Secrecy.TOKEN and len(words) >= min_words
    return (match.end(), match.end() + len(" ".join(words))) if is_phrase else None


def _is_code(match: Match[str], before: str) -> bool:
    """Code quotes its strings, so there a bare word names a variable or a type. Settings files quote nothing."""
    word = _word_at(match)
    if not match.string.startswith(word, match.end()) or not word.rstrip("!").isidentifier() or not word.isascii():
        return False
    is_named, is_tight = values.has_program_word(word), match[0].endswith(f"{match['name']}=")
    is_placed = bool(
        match["sign"] in ("==", "===", ":=", "=>")
        or compiled(_CODE_BEFORE).search(before)
        or compiled(r"\)|,\r?\n" if is_tight else _CODE_AFTER).match(match.string, match.end() + len(word))
        or (match[0].endswith(" = ") and (before.endswith(", ") or match["name"].count(".") == 1 or is_named))
    )
    if any(map(str.isdigit, word)) or values.is_random(word):
        return is_placed and is_named and not compiled(r"\d{3}").search(word) and not values.is_random(word)
    *others, last = "", *words_of(word)
    return is_placed or (
        not (is_tight or match["name"].isupper()) and len(others) > 1 and values.has_program_word(last)
    )


def _before(match: Match[str]) -> str:
    return match.string[max(match.start() - 60, 0) : match.start()].rpartition("\n")[2]


def _word_at(match: Match[str]) -> str:
    return _text(match, bare_span(match.string, match.end(), sample=True))


def _text(match: Match[str], span: tuple[int, int]) -> str:
    return match.string[span[0] : min(span[1], span[0] + SAMPLE_LENGTH)]


def _value(match: Match[str], secrecy: int) -> Span:
    quoted = quoted_span(match.string, match.end())
    value = _text(match, quoted) if quoted else _word_at(match)
    # The quotation mark may have closed the label's own string.
    if not secrecy or (quoted and value.startswith((", ", ")", " +"))) or not is_secret(value, secrecy):
        return None
    # `EXPIRED_TOKEN = "expired_token"` and `api_key: my-api-key` only spell their own names.
    spelled, label = ("".join(words_of(text)) for text in (value.removeprefix("my-"), match[0][-SAMPLE_LENGTH:]))
    is_echo = len(spelled) > 3 and label.endswith(spelled) and not any(map(str.isdigit, value))
    return None if is_echo else quoted or bare_span(match.string, match.end())
