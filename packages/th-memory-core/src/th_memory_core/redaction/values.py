"""What a value looks like, where it ends, and whether it is a secret, given how sure its label is."""

from __future__ import annotations

from th_memory_core.redaction.names import Secrecy
from th_memory_core.redaction.patterns import MASK, compiled

# A verdict rests on this many characters, so that a rejected value is not read to its end again and again.
SAMPLE_LENGTH = 120

_PIECE = r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++"
_UNSPEAKABLE = r"[^aeiouy]{5}|^[^aeiouy]{4}|q(?!u|l|$)|[jqxz].*[jqxz]|j[^aeiouws]|[^aeiouynr]x|v[^aeiouygcmp]|[fhkw]z"
_HEXADECIMAL = r"(?:0x)?(?:[\da-f-]++|[\dA-F-]++)"
_BLANK_TO_FILL = r"""(?x)
    \$(?:\{[\w{ !#]|\([a-zA-Z<]|\{*+$|env:|\d$|(?:[A-Z]{2,}+\d{0,2}|[A-Z]|_)(?:_[A-Z\d]*+)*+(?:$|[:/@\[]\W?[A-Za-z$]))
  | [#%]?\{(?:\{|$|[\w .\[\]'"()!:-]*+(?:\}|$)) | <[^>]*+>$ | <[A-Za-z_ -]++$ | %(?:[A-Za-z_]++%$|[srd]$|\(\w++\))
  | \[[A-Za-z_ -]*+\]?$ | ![A-Za-z]++$ | ENC[(\[] | @[a-z]++[.@(] | \#(?:[\da-fA-F]{3}){1,2}$ | /?\^[(\[]
  | .*(?:[aA]-[zZfF]|0-9|1-9)[\]A-Za-z\d_-]{0,9}[\]] | \[["'] | <\w++>[{<$:]
  | [a-z]++(?:[|+][a-z_:\d,]++)++$ | (?i:ctrl|cmd|alt)\+
  | (?i:.*(?:x{5}|\*{3}|\.{3}|…|•|\byour[_ -]|[_-]here$|placeholder|redacted) | x{3,4}$
      | (?:your|insert|enter|paste|replace|example|dummy|sample)[a-z_ -]*+$ | change[_-]?(?:me|this)[a-z_-]*+$)
"""
_LOCATION = r"""(?x)
    \(?(?:~|\.\.?|[A-Z]:|%\w++%|\$\w++)?[/\\]{1,2}[\w.@ -]++(?:[/\\]++[\w.@ *-]*+)*+(?::\d++)*+$
  | \.[a-z][\w./-]*+$ | arn:
  | [a-z][a-z+\d]*+:// | [\w.+-]++@[a-z\d-]++(?:\.[a-z\d-]++)*\.[a-z]{2,}+$
  | [\w@/\\.-]+\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|php|cs|sh|sql|json|ya?ml|toml|ini|cfg|conf|env|xml|properties|txt
      |md|html|csv|log|pem|key|pub|crt|p8|p12|pfx|jks|kdbx|gpg|enc|zip|gz|png|css|vue|com|net|org|io)(?::\d++)*+$
"""
_VERSION_OR_DATE = r"[\^~=<>v]{0,2}\d++(?:\.[\dx]++)++(?:[-+.]?[a-z]++[.\d]*+)?(?::\d++)?|\d{4}-\d\d-\d\d(?:T.*)?"
_CODE = r"""(?x)
    [(*&!\[]{0,2}[$@:]?[A-Za-z_]\w*+
    (?: (?:(?:\??\.|->|::|!\.)\$?[A-Za-z_]\w*+)++(?:!?[(\[<].*|[!?]?)
      | !?[(\[<](?!\d{4}).* )
  | [$@:*&][A-Za-z_]++ | [A-Z]++(?:_[A-Z\d]++)++ | \(.* | \\[a-zA-Z].* | [rbfu]{1,2}["'].* | --?[a-z-]++
  | [A-Za-z_]++[)\]}]++[.,;:(\[].* | [a-z_]++=[a-z_.]++ | \d\*.*
"""
_TECHNOLOGY = (
    r"(?i)(?:(?:argon|[bs]crypt|pbkdf|sha|md|aes|rsa|hmac|[hrep]s|ed|base|utf|oauth|auth|saml|fido|x(?=.?509)|uuidv?"
    r"|n?varchar|u?int|u(?=8)|bytes|erc|pkcs|tls|wpa|ipv|https?|scram|gcm|[sv](?=\d))-?(?:25519|1024|2048|4096|\d{1,3})?"
    r"(?:\.\d)?(?:id?|d)?(?:[-_+/][a-z]++|(?=[-_+/]))*+[-_+/]?)++"
    r"(?:(?<=\d)(?-i:[A-Z][a-z]{2,}+)++)?"
    r"|1password|2fa|\d{1,4}+(?:-\d++|\+)?-?(?:[smhdk]|[mk][sb]|bits?|bytes?|char\w*+|digits?|days?|hours?|min\w*+)"
)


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


def is_placeholder(value: str) -> bool:
    """Whether the value only stands for a secret, or is plainly something else: code, a path, a version."""
    value = value[:SAMPLE_LENGTH]
    if MASK in value or not any(map(str.isalnum, value)) or compiled(_BLANK_TO_FILL).match(value):
        return True
    if compiled(_VERSION_OR_DATE).fullmatch(value) or compiled(_TECHNOLOGY).fullmatch(value):
        return True
    if compiled(_LOCATION).match(value):
        # Base64 may start with a slash.
        return not (value.startswith("/") and "." not in value and is_random(value))
    # A generated password may hold a bracket or a dot by chance, but then has no words around it.
    is_generated = _is_jumbled(value) if any(map(str.isdigit, value)) else value[1:].isalpha() and is_random(value)
    return bool(compiled(_CODE).fullmatch(value)) and not is_generated


def is_wording(value: str) -> bool:
    """Whether the value is a word, or words joined as in an identifier."""
    return bool(compiled(r"_*+[A-Za-z]++(?:[_./:-]++[A-Za-z]++)*+_*+").fullmatch(value)) and not is_random(value)


def is_name(value: str) -> bool:
    """Whether it is words with a number among them, as `tls-cert-2024` and `TestLogin2FA` are and `hunter22` is not."""
    if is_wording(value):
        return True
    if not compiled(r"[\w./:@-]++").fullmatch(value) or any(map(is_random, compiled(r"[^\W_]++").findall(value))):
        return False
    if compiled(r"[A-Z][a-z]++[_.-]\d{3,}+[A-Za-z]*+").fullmatch(value):
        return False  # A capital, a sign and a number: what people make of a password policy.
    words = sum(map(_is_word, compiled(_PIECE).findall(value)))
    if compiled(r"[^\W_][_./:-]++[^\W_]").search(value):
        is_slug = compiled(r"(?:[a-z]*+\d*+[_./:-])++[a-z]*+\d*+").fullmatch(value)
        return words > 0 and bool(is_slug or not _is_jumbled(value))
    return words > 1 and not compiled(r"\d{3}|[a-z]\d[a-z]").search(value) and not _is_jumbled(value)


def is_random(value: str) -> bool:
    """Whether a machine drew it: it is long, and breaks into many short pieces of which few could be spoken."""
    is_alphabet = "bcdefg" in value.lower()
    is_varied = len(value) >= 12 and len(set(value)) > 6 and any(map(str.isalpha, value))
    return is_varied and not is_alphabet and _is_jumbled(value, 5)


def is_hexadecimal(value: str) -> bool:
    """Such a value is a hash or an id far more often than a secret."""
    return bool(compiled(_HEXADECIMAL).fullmatch(value))


def is_commit_id(value: str) -> bool:
    return len(value) == 40 and is_hexadecimal(value)


def is_strong_password(value: str) -> bool:
    """Whether it is what a password policy asks for, and so unlike any word, name or number."""
    if not 8 <= len(value) <= 64 or not any(map(str.isdigit, value)) or not any(map(str.isalpha, value)):
        return False
    if (
        is_placeholder(value)
        or is_hexadecimal(value)
        or compiled(r"@[\dv][.\d]*\.|%[\dA-F]{2}.*%|^#\w+$|\\|%-\d|\)\*\*|A-Z").search(value)
    ):
        return False
    if compiled(r"[!#$%&*@^]").search(value):
        return not compiled(r"[/=(\[{<]").search(value) or _is_jumbled(value)
    return value.isalnum() and value not in (value.lower(), value.upper()) and _is_jumbled(value, 5)


def is_encoded_text(value: str) -> bool:
    """Whether it is Base64 of plain text, which no generator of keys gives."""
    import binascii

    try:
        decoded = binascii.a2b_base64(value[: min(len(value), SAMPLE_LENGTH) // 4 * 4])
    except ValueError:
        return False
    return decoded.isascii()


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
    if not value or value.lower().rstrip("!?") in _DESCRIPTIONS or is_placeholder(value):
        return False
    if secrecy == Secrecy.CERTAIN:
        return not _is_message(value)
    if " " in value or not value.isascii():
        return False
    if secrecy == Secrecy.TOKEN:
        if not any(map(str.isalpha, value)):
            return value.isdigit() and len(value) >= 8  # Shorter numbers are counts.
        return len(value) >= 6 and not is_name(value)
    return _is_opaque(value)


def is_passphrase(value: str) -> bool:
    """Whether several words are a secret, rather than a sentence about one such as "stored in the vault"."""
    first, *others = value[:SAMPLE_LENGTH].split()
    return is_secret(first, Secrecy.CERTAIN) or (len(others) > 1 and _DESCRIPTIONS.isdisjoint(others))


def _is_jumbled(value: str, min_pieces: int = 4) -> bool:
    pieces = compiled(_PIECE).findall(value[:SAMPLE_LENGTH])
    length = sum(map(len, pieces))
    # Of identifiers with this many pieces, nearly all are over 60% words; of random strings, nearly all are under.
    spoken = sum(len(piece) for piece in pieces if _is_word(piece))
    if len(pieces) < min_pieces:
        return length >= 20 and not spoken and value.isalnum()
    if compiled(r"(?:\d++[a-z]++){4}").search(value[:SAMPLE_LENGTH]):
        return True
    return spoken < 0.45 * length or (spoken < 0.62 * length and length < 2.7 * len(pieces))


def _is_word(piece: str) -> bool:
    if len(piece) < 3 or piece.isdigit():
        return False
    piece = piece.lower()
    if len(piece) > 12:
        return 4 * sum(map(piece.count, "aeiou")) >= len(piece) > 10 * sum(map(piece.count, "jqxz"))
    return any(vowel in piece for vowel in "aeiouy") and not compiled(_UNSPEAKABLE).search(piece)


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
    return not has_prefix and len(value) >= 16 and is_random(value) and not is_commit_id(value)
