"""What a value looks like, where it ends, and whether it is a secret, given how sure its label is."""

from __future__ import annotations

from itertools import takewhile

from th_memory_core.redaction.names import Secrecy, secrecy_of, words_of
from th_memory_core.redaction.rule import MASK, compiled

# A verdict rests on this many characters, so that a rejected value is not read to its end again and again.
SAMPLE_LENGTH = 120

_PIECE = r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++"
_UNSPEAKABLE = r"[^aeiouy]{5}|^[^aeiouy]{4}|q(?!u|l|$)|[jqxz].*[jqxz]|j[^aeiouws]|[^aeiouynr]x|v[^aeiouygcmp]|[fhkw]z"
_HEXADECIMAL = r"(?:0x)?(?:[\da-f-]++|[\dA-F-]++)"
_BLANK_TO_FILL = r"""(?x)
    \$(?:\{[\w{ !#]|\([a-zA-Z<]|\{*+$|env:|\d$|(?:[A-Z]{2,}+\d{0,2}|[A-Z]|_)(?>(?:_[A-Z\d]*+)*)
      (?:$|[:/@\[]\W?[A-Za-z$]))
  | [#%]?\{(?:\{|$|[\w .\[\]'"()!:-]*+(?:\}|$)) | <[^>]*+>$ | <[A-Za-z_ -]++$
  | \[[A-Za-z_ -]*+\]?$ | ![A-Za-z]++$ | ENC[(\[] | @[a-z]++[.@(] | \#(?:[\da-fA-F]{3}){1,2}$ | /?\^[(\[]
  | .*(?:[aA]-[zZfF]|0-9|1-9)[\]A-Za-z\d_-]{0,9}[\]] | \[["'] | <\w++>[{<$:] | (?>(?:</?\w++/?>)+)$
  | %(?:[A-Za-z_]++%$|env\(|[srd](?:$|\W%)|\(\w++\)) | 0x[\dA-Fa-f]{1,8}$ | (?i:change[_-]?(?:me|this)[a-z_-]*+$)
  | [a-z]++(?>(?:[|+][a-z_:\d,]++)+)$ | (?i:ctrl|cmd|alt)\+ | `` | &(?:lt|\#\d++);
  | (?i:.*(?:x{5}|\*{3}|\.{3}|…|•|\byour[_ -]|[_-]here$|placeholder|redacted) | (?:.*[_-])?x{3,4}$
      | (?:your|insert|enter|paste|replace|example|dummy|sample)(?:[_ -]|(?-i:[A-Z])|api|key|tok|pass|secret|$)
        [a-z_ -]*+$)
"""
_LOCATION = r"""(?x)
    \(?(?:~|\.\.?|[A-Z]:|%\w++%|\$\w++)?[/\\]{1,2}[\w.@ -]++(?>(?:[/\\]++[\w.@ *-]*+)*)(?>(?::\d++)*)$
  | \.[a-z][\w./-]*+$ | arn: | id_(?:rsa|e[cd])\w*+$ | [a-z_-]++(?>(?:/[a-z][a-z\d_.-]*+)+)/?$
  | [a-z][a-z+\d]*+:// | [\w.+-]++@[a-z\d-]++(?:\.[a-z\d-]++)*\.[a-z]{2,}+$
  | [\w@/\\.-]+\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|php|cs|sh|sql|json|ya?ml|toml|ini|cfg|conf|env|xml|properties|txt
      |md|html|csv|log|pem|key|pub|crt|p8|p12|pfx|jks|kdbx|gpg|enc|zip|gz|png|css|vue|com|net|org|io)(?>(?::\d++)*)$
"""
_VERSION_OR_DATE = r"[\^~=<>v]{0,2}\d++(?>(?:\.[\dx]++)+)(?:[-+.]?[a-z]++[.\d]*+)?(?::\d++)?|\d{4}-\d\d-\d\d(?:T.*)?"
_TECHNICAL_NUMBER = r"(?i)(?<![a-z])v\d|\d[-.]\d|\d{7}|[a-z](?:16|32|64|128|256|512)\b"
_NO_PASSWORD = r"@[\dv][.\d]*\.|@\d$|\)=\(|^\||/>|\\|\$\d+\.\d|\w{3}\.\w{3,}\.|%[\dA-F]{2}.*%|^#\w+$|%-\d|\*\*|A-Z"
_CODE = r"""(?x)
    [(*&!\[]{0,3}[$@:]?[A-Za-z_]\w*+
    (?: (?>(?:(?:\??\.|->|::|!\.)\$?[A-Za-z_]\w*+)+)(?:!?[(\[<].*|[!?]?)
      | !?[(\[<](?!\d{4}).* )
  | [$@:*&][A-Za-z_]++ | [A-Z]++(?>(?:_[A-Z\d]++)+) | \(.* | \\[a-zA-Z].* | [rbfu]{1,2}["'].* | --?[a-z-]++
  | [A-Za-z_]++[)\]}]++[.,;:(\[].* | [a-z_]++=[a-z_.]++ | \d\*.*
"""
_TECHNOLOGY = (
    r"(?i)(?>(?:(?:argon|[bs]crypt|pbkdf|sha|md|aes|rsa|hmac|[hrep]s|ed|base|utf|oauth|auth|saml|fido|x(?=.?509)|uuidv?"
    r"|n?varchar|u?int|u(?=8)|bytes|erc|pkcs|tls|wpa|ipv|https?|scram|gcm|[sv](?=\d))-?(?:25519|1024|2048|4096|\d{1,3})?"
    r"(?:\.\d)?(?:id?|d)?(?>(?:[-_+/][a-z]++|(?=[-_+/]))*)[-_+/]?)+)"
    r"(?:(?<=\d)(?>(?-i:[A-Z][a-z]{2,}+)+))?"
    r"|1password|2fa|\d{1,4}+(?:-\d++|\+)?-?(?:[smhdk]|[mk][sb]|bits?|bytes?|char\w*+|digits?|days?|hours?|min\w*+)"
)
_QUOTED = (
    r'\\"((?>(?:[^"\\\n]|\\[^"\n])*))\\"|"((?>(?:[^"\\\n]|\\.)*))"|'
    r"'([^'\n]*+)'|`([^`\n]++)`|“([^“”\n]*+)”|‘([^‘’\n]*+)’|「([^「」\n]*+)」"
)
# Thai and Chinese follow without a space. A separator ends the value only where another field starts.
_BARE = r"""<[\w -]{1,60}+>|(?>(?:(?![\\"'`&;,])[!-~\xc0-\u052f]|\\(?![n"])|[&;,](?![\w ]{1,30}[=:])|['"](?=\w))*)"""
_FOREIGN = r"(?:[ก-๛]{1,30}+|[一-鿿]{1,10}+)(?>(?:[-_]?(?:[ก-๛]{1,12}+|[一-鿿]{1,6}+)(?=-|\d))*)(?:[-_]?\d[!-~]*+)?"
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
    after before about between into inside within without under over out up down per non one two single every each
    some more less most both either because while where how why using like already again part much need needs goes
    opaque static dynamic fresh large small huge legacy global local internal ready clear
    least longer shorter stronger weaker better important redundant 0 1
""".split()
)
# What programs' names are made of. A person who makes up a secret seldom takes these.
_PROGRAM_WORDS = frozenset(
    """
    id uid name user email key token secret password pass pwd pw auth access refresh api jwt cred credential hash cert
    tls value val data input output result response res request req arg param option opt config cfg conf setting env
    var header body payload field form prop state context ctx self this session cookie cache store storage client
    current next prev new old raw default type kind str string text buffer byte array list map item index idx count
    size length limit max min number identifier keyword literal operator node element entry record row column table
    file path url provider manager handler service source ref info detail error message status event action flow logic
    get set create update delete reset check parse validation login logout button btn icon label title page
    view menu nav tab modal color font theme layout primary mode flag feature profile product order cart time date
    mock fake dummy http only middleware tag system package
    """.split()
)
_DESCRIBING = tuple("ed ing ly ble ive al ent ous less ful ic tion ity ence ency ness".split())
# Thai and Chinese have no spaces, so a sentence or a field's caption shows by its grammar and its subject.
_FOREIGN_WORDING = (
    "[的了吗呢么什哪啥多必不没无未在由用请要需可已被和与或为是个这那你我他密码钥令牌错误空填选加存输入字符位认效期确数随机新旧见同从按即指信]"
    "|อะไร|ไหน|ไม่|ต้อง|ที่|ของ|การ|ความ|ให้|ได้|ใน|จะ|และ|หรือ|แบบ|ค่า|ตัว|อัน|สิ่ง|ข้อ|รหัส|ผิด|ถูก|ใช้|เดิม|ใหม่|หมด|ว่าง|กรอก|จำเป็น|ชื่อ"
)


def is_placeholder(value: str) -> bool:
    """Whether the value only stands for a secret, or is plainly something else: code, a path, a version."""
    value = value[:SAMPLE_LENGTH]
    if MASK in value or not any(map(str.isalnum, value)) or compiled(_BLANK_TO_FILL).match(value):
        return True
    if compiled(_VERSION_OR_DATE).fullmatch(value) or compiled(_TECHNOLOGY).fullmatch(value):
        return True
    if compiled(_LOCATION).match(value):  # Base64 may start with a slash.
        return not (value.startswith("/") and "." not in value and is_random(value))
    # A generated password may hold a bracket or a dot by chance, but then has no words around it.
    is_generated = _is_jumbled(value) if any(map(str.isdigit, value)) else value[1:].isalpha() and is_random(value)
    return bool(compiled(_CODE).fullmatch(value)) and not is_generated and not is_made_up(value)


def is_made_up(value: str) -> bool:
    """Whether it is words strung together, as in `blue-river-4821`, of which no program would make a name."""
    is_strung = compiled(r"[A-Za-z\d]++(?>(?:[-_.][A-Za-z\d]++)*)[!#$*]?").fullmatch(value)
    if not is_strung or is_hexadecimal(value) or compiled(_TECHNICAL_NUMBER).search(value):
        return False
    words = words_of(value)
    spoken = sum(map(_is_word, words))
    if compiled(r"\d\d|[-_]\d$").search(value):
        return spoken >= 2 and all(secrecy_of(word) or not has_program_word(word) for word in words)
    is_name = value.isalpha() or has_program_word(value) or compiled(r"_|(?:tion|ment|ity)s?\b").search(value)
    return spoken >= 3 and not is_name and not describes(value)


def has_program_word(value: str) -> bool:
    return any(word in _PROGRAM_WORDS or word.removesuffix("s") in _PROGRAM_WORDS for word in words_of(value))


def is_program_name(value: str) -> bool:
    """Whether it is nothing but such words, as `accessToken` is."""
    return not any(map(str.isdigit, value)) and all(map(has_program_word, words_of(value)))


def describes(value: str) -> bool:
    """Whether a sentence could say this about a secret: "revoked", "short-lived", "out-of-date"."""
    words = value.lower().split("-")
    others = sum(word not in _DESCRIPTIONS for word in words)
    is_compound = compiled(r"^(?:per|non)-|-(?:side|time|only|known)$|^out-of-|-with-").search(value)
    is_quality = not others or is_compound or (len(words) <= 2 and words[-1].endswith(_DESCRIBING))
    return bool(is_quality and compiled(r"(?:[A-Z]++(?=-)|[A-Za-z][a-z]*+)(?>(?:-[A-Za-z]++)*)").fullmatch(value))


def stands_out(value: str) -> bool:
    """Whether to mask it in a place where a secret may stand, but so may any word or name."""
    if not value.isascii() or " " in value or not is_secret(value, Secrecy.TOKEN):
        return False
    if not any(map(str.isdigit, value)):
        return is_made_up(value) or is_random(value)
    # What people make of a password policy: signs, digits for letters, or a capital, a sign and a number.
    is_dressed = compiled(r"[^\w./:@-]|[A-Za-z][01][a-z]{2}|[a-z]3[a-z]+\W|^[A-Z][a-z]++[_.@-]\d{3,}+[A-Za-z]*+$")
    if is_dressed.search(value) or is_made_up(value) or any(map(is_random, compiled(r"[^\W_]++").findall(value))):
        return True
    # `hunter22` does, and `tls-cert-2024` and `TestLogin2FA` do not.
    words = sum(map(_is_word, compiled(_PIECE).findall(value)))
    if value.isalnum():
        return words < 2 or bool(compiled(r"\d{3}|[a-z]\d[a-z]").search(value)) or _is_jumbled(value)
    return not words or (_is_jumbled(value) and not compiled(r"(?>(?:[a-z]*+\d*+(?:[_./:-]|$))+)").fullmatch(value))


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
    if is_placeholder(value) or is_hexadecimal(value) or compiled(_NO_PASSWORD).search(value):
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
    return match.span(match.lastindex or 0) if (match := compiled(_QUOTED).match(text, start)) else None


def bare_span(text: str, start: int, *, sample: bool = False) -> tuple[int, int]:
    """The unquoted value at `start`, less the punctuation of the sentence around it."""
    start += text.startswith(('"', "'", "`"), start)
    start += 2 if compiled(r"\*\*[^\s*]++\*\*").match(text, start, start + SAMPLE_LENGTH) else 0
    if text.startswith(MASK, start):
        return start, start
    pattern = compiled(_FOREIGN if text[start : start + 1] >= "ก" else _BARE)
    value = (pattern.match(text, start, start + SAMPLE_LENGTH if sample else len(text)) or [""])[0]
    return start, start + len(value if value.endswith("...") else value.rstrip(".,;:?)]}").removesuffix("**"))


def is_secret(value: str, secrecy: int) -> bool:
    """Whether to mask a value that was given under a name of this secrecy."""
    value = value[:SAMPLE_LENGTH].strip()
    if not value or value.lower().rstrip("!?") in _DESCRIPTIONS or is_placeholder(value):
        return False
    if secrecy == Secrecy.VAGUE:
        is_coined = (is_made_up(value) and "." not in value) or is_strong_password(value)
        return " " not in value and (is_coined or _is_opaque(value))
    if compiled("[ก-๛一-鿿]").search(value):
        has_number = bool(compiled(r"\d{3}").search(value))
        return " " not in value and (has_number or (len(value) >= 4 and not compiled(_FOREIGN_WORDING).search(value)))
    if secrecy == Secrecy.CERTAIN:
        return not _is_message(value)
    if " " in value:
        return value.islower() and not _is_message(value) and not has_program_word(value)
    if value.isdecimal():
        return len(value) >= 6 and not value.endswith("000") and int(value).bit_count() > 1  # The others are counts.
    # A parser's tokens are short, or in capitals.
    return len(value) >= 6 and not is_program_name(value) and not compiled(r"[A-Z]{1,11}").fullmatch(value)


def passphrase(text: str) -> list[str]:
    """Return the words that start the text, if they have no grammar between them, as no sentence does."""
    match = compiled(r"[A-Za-z][a-z]++(?>(?: [a-z]++(?![\w=:(/-]|\.\w)){2,23})(?: \d++\b)?").match(text)
    first, *others = match[0].split() if match else [""]
    others = list(takewhile(lambda word: word not in _DESCRIPTIONS, others))
    # "correct horse battery staple", but not "rotated automatically overnight".
    may_be_sentence = describes(first) or first.endswith("s") or first.istitle()
    is_sentence = may_be_sentence and (len(others) < 3 or any(map(describes, others)))
    return [] if is_sentence or 4 * sum(map(has_program_word, (first, *others))) > len(others) else [first, *others]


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
    """Forms and translations keep their captions and complaints under the field's name."""
    words = value.lower().rstrip(".:!").split()
    if len(words) < 2:
        return value.endswith(":") and not any(map(str.isdigit, value))
    common = sum(word in _DESCRIPTIONS or word.isdigit() or has_program_word(word) for word in words)
    return value[-1] in ".:" or 2 * common >= len(words) or (value[0].isupper() and has_program_word(value))


def _is_opaque(value: str) -> bool:
    """Whether all of it is random, as "user:42:cart" and "linux-node-" before a hash are not."""
    has_prefix = compiled(r"(?:[A-Za-z][a-z]++\d*+[-:/.]){2}|[A-Za-z][a-z]{2,}+[-:/][\da-f-]++$|.*[:(]").match(value)
    return not has_prefix and not is_commit_id(value) and len(value) >= 16 and is_random(value)
