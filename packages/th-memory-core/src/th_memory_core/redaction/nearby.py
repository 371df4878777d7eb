"""Values that look like secrets in themselves, judged by the nearest label however the two are laid out."""

from __future__ import annotations

from th_memory_core.redaction import names, values
from th_memory_core.redaction.names import Secrecy, secrecy_after, secrecy_of, words_of
from th_memory_core.redaction.rule import MASK, Page, compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

_BEFORE = 90
_MIN_TOKEN, _MIN_HEXADECIMAL = 16, 24
# Shorter random strings with no label are mostly the ids of services, and longer ones are encoded files.
_UNLABELLED = range(32, 201)
# A value may follow `NAME=`, an opening bracket or a tag, and takes in all other punctuation.
_CANDIDATE = r"""(?>(?:[\w.-]++[=:(](?!//|=|\s|$)|<\w++>|[(\[{*>])*)(?P<value>(?>(?:(?!</|\\n)[!#-&(-+\--_a-~])*))"""
_OTHER_LANGUAGES = {
    **dict.fromkeys(f"{names.FOREIGN_PASSWORD}|รหัสคือ|พาส".split("|"), "password"),
    **dict.fromkeys(names.FOREIGN_TOKEN.split("|"), "token"),
    **dict.fromkeys(("ไอดี", "แฮช", "公钥", "哈希", "编号", "订单", "提交"), "id"),
}
_WORD = rf"[A-Za-z][\w-]*+|{'|'.join(_OTHER_LANGUAGES)}|รหัส[ก-๛]{{0,4}}"
_OTHER_LANGUAGES["รหัส"] = "password"
_NOT_SECRET = frozenset(
    """
    id ids uid uuid guid sid cid hash hashed hashes sha md digest checksum integrity etag commit commits rev revision
    fingerprint thumbprint nonce cursor trace request req span correlation public pub pubkey publishable pk rsa ed ecdsa
    address wallet tx txn transaction version build release image container pod branch tag file folder bucket name slug
    cache idempotency base encoded decode blob example sample order invoice ticket job run doc document sheet video
    signature sitekey kid challenge state ref reference test function class method mint contract verification username
    """.split()
)
_ACCOUNT_WORDS = frozenset("account user root admin sa ssh wifi".split())
_TAKE_A_KEY = frozenset("login curl protected unlock encrypt encrypted decrypt fernet hmac bcrypt openssl".split())
_LABEL_STEMS = frozenset((*names.STEMS, "redacted", *_TAKE_A_KEY, *_OTHER_LANGUAGES))
_ACCOUNT_STEMS = _ACCOUNT_WORDS - {"sa"} | {" sa "}
KEYWORDS = _LABEL_STEMS | _ACCOUNT_STEMS
_SYMBOLS, _DIGITS = frozenset("!#$%&*@^"), frozenset("0123456789")
_AS_PARTS = bytes(code if code < 128 and chr(code).isalnum() else ord(" ") for code in range(256))
_USER_AT_HOST = r"[a-z][a-z_.-]{2,}+@[a-z]{2}[a-z\d.-]*+"
_LEADS_TO_VALUE = r"(?:\b(?:is|now|use|try|one|it's|it to)|[:—\n]|คือ|เป็น|ใช้|[是为用：])[\s\"'`*“]*+$"


def spans(page: Page) -> Iterator[tuple[int, int]]:
    text, last_end = page.text, -_BEFORE
    words = {
        *_words(text, page.lines(_LABEL_STEMS, below=3), _is_odd),
        *_words(text, page.lines(_ACCOUNT_STEMS, below=1), _has_symbol),
        *_words(text, page.lines_with_run(_UNLABELLED.start), _is_long_and_mixed),
    }
    for word in sorted(words):
        for match in compiled(_CANDIDATE).finditer(text, *word):
            start, value = match.start("value"), match["value"].rstrip(".;:?)]}>").removesuffix("**")
            if len(value) >= 8 and _is_odd(value) and start >= last_end and MASK[1:-1] not in value:
                before = text[max(start - _BEFORE, last_end, 0) : start]
                if _is_secret(value, MASK + before if start - last_end < _BEFORE else before):
                    last_end = start + len(value)
                    yield start, last_end


def _words(text: str, lines: list[tuple[int, int]], admits: Callable[[str], bool]) -> Iterator[tuple[int, int]]:
    """Pick words without a regular expression, whose import alone would double a hook's time."""
    for start, end in lines:
        longer = [word for word in text[start:end].split() if len(word) >= (24 if word.isalpha() else 8)]
        for word in filter(admits, longer):
            start = text.find(word, start) + len(word)
            yield start - len(word), start


def _opaque_parts(word: str, length: int) -> list[bytes]:
    parts = word.encode("ascii", "replace").translate(_AS_PARTS).split()
    return [part for part in parts if len(part) >= (24 if part.isalpha() else length) and not part.isdigit()]


def _has_symbol(word: str) -> bool:
    return not (_SYMBOLS.isdisjoint(word) or _DIGITS.isdisjoint(word) or word.startswith("@"))


def _is_odd(word: str) -> bool:
    is_plain = len(word) < 24 and _DIGITS.isdisjoint(word)
    is_strung = word.count("-") + (0 if is_plain else word.count("_")) >= 2 and "/" not in word and word[0] != "-"
    return is_strung or (not is_plain and (_has_symbol(word) or bool(_opaque_parts(word, 8))))


def _is_long_and_mixed(word: str) -> bool:
    return len(word) >= _UNLABELLED.start and any(part != part.lower() for part in _opaque_parts(word, 12))


def _is_secret(value: str, before: str) -> bool:
    if not (any(map(before.lower().__contains__, _LABEL_STEMS)) or _is_long_and_mixed(value) or _has_symbol(value)):
        return False
    is_token = _is_token(value)
    is_drawn = (is_token or values.is_strong_password(value)) and not compiled(_USER_AT_HOST).fullmatch(value)
    if not (is_drawn or (compiled(_LEADS_TO_VALUE).search(before) and values.is_made_up(value))):
        return False
    label, distance = _nearest_label(before)
    if not is_drawn:
        return label in ("password", "token") and distance <= 7 and not values.is_placeholder(value)
    if label == "id" and distance <= 3:
        return False
    if label == "password" and not values.is_hexadecimal(value):
        return True
    if not is_token:
        return label in ("token", "key", "account") and distance <= 6 and not value.isalnum()
    if values.is_hexadecimal(value):
        return _is_hexadecimal_secret(value, before, label, distance)
    if compiled(r"(?:pk|[a-z]{2,8}(?<!sk)(?<!key)(?<!pat))[_-](?:live_|test_)?[^\W_]++$").match(value) and distance > 3:
        return False  # The id of an object in some service, such as `cus_…`.
    if label in ("token", "key") or compiled(r"\[REDACTED\]\W{1,6}$").search(before):
        return True
    if (
        label == "id"
        or before.endswith((",", "."))
        or value in (value.lower(), value.upper())
        or len(value) not in _UNLABELLED
    ):
        return False
    return not compiled(r"[=+/.]|^(?:Qm|[13]\w{25,33}$)").search(value) and not values.is_encoded_text(value)


def _is_hexadecimal_secret(value: str, before: str, label: str, distance: int) -> bool:
    if compiled(r"(?i)\b(?:user|account|tenant|project) $").search(before):
        return False
    if values.is_commit_id(value):
        if compiled(r"(?i)\b(?:in|at|by|since|after|before|from) $").search(before):
            return False
        if label == "key":  # "auth" and "login" are too often what a commit is about.
            return bool(compiled(r"(?i)key(?: \w++)?\W{1,5}+$").search(before))
    if label == "key":
        return distance <= 3 and len(value) in (32, 64)
    return label in ("password", "token") and distance <= 5 and len(value) >= _MIN_HEXADECIMAL


def _is_token(value: str) -> bool:
    if len(value) < _MIN_TOKEN or not compiled(r"[\w+/.~|-]++={0,2}").fullmatch(value):
        return False
    if compiled(
        r"sha\d++-|AAAA|_Z[N\d]|(?:[a-z]++\d*+[-_./]){2}|[A-Za-z]{3,}+[-_./][\da-f-]++$|20\d\d[-_.]?[01]\d[-_.]?[0-3]\d"
    ).match(value):
        return values.is_hexadecimal(value) and values.is_random(value)
    if compiled(r"(?:Key|Token|Secret|Password)s?$").search(value):
        return False
    longest = max(compiled(r"[^\W_]++").findall(value), key=len, default="")
    is_unbroken = len(longest) >= 10 or values.is_hexadecimal(value)
    return is_unbroken and values.is_random(value) and not values.is_placeholder(value)


def _nearest_label(before: str) -> tuple[str, int]:
    """Return `password`, `token`, `key`, `account`, `id` or nothing, and how many words away it stands."""
    words = compiled(_WORD).findall(before.rpartition(MASK)[2])
    # A value that has a name of its own is not what an earlier label speaks of.
    own = compiled(r"""([\w-]{1,40})(?: ?= ?|"\]? ?[:=] ?)["']?$|\n\W*+([\w-]++): ["']?$""").search(before)
    if own and (own[1] or own[2]).lower() not in "value default body content prod staging dev new".split():
        words = words[-1:]
    account = _BEFORE
    for distance, word in enumerate(reversed(words), 1):
        previous = words[-distance - 1] if distance < len(words) else ""
        label = _label(word, previous)
        if label == "account":  # In "the password for admin", the account is not the label.
            account = min(account, distance)
        elif label and not (label == "id" and account < distance):
            return label, distance
    return "account" if account < _BEFORE else "", account


def _label(word: str, previous: str) -> str:
    if not word.isascii():
        return _OTHER_LANGUAGES.get(word, "")
    last = words_of(word)[-1]
    if secrecy := secrecy_after(f"{previous} ", word):
        is_password = word.lower().endswith(("password", "passwords", "passwd", "passphrase", "pwd", "pw", "_pass"))
        return "password" if is_password else "key" if secrecy == Secrecy.VAGUE else "token"
    if word.lower() in _TAKE_A_KEY:
        return "key"
    if word.lower() in _ACCOUNT_WORDS:
        return "account"
    # "cache key" and "page token" say that it is none.
    return "id" if last in _NOT_SECRET or secrecy_of(last) else ""
