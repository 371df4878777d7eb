"""Values that look like secrets in themselves, judged by the nearest label however the two are laid out."""

from __future__ import annotations

from th_memory_core.redaction import values
from th_memory_core.redaction.names import Secrecy, secrecy_after, secrecy_of
from th_memory_core.redaction.patterns import MASK, compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_BEFORE, _AFTER = 90, 40
_MIN_TOKEN, _MIN_HEXADECIMAL = 16, 24
# Shorter random strings with no label are mostly the ids of services, and longer ones are encoded files.
_UNLABELLED = range(32, 201)
# A value may follow `NAME=`, an opening bracket or a tag, and takes in all other punctuation.
_CANDIDATE = r"""(?:[\w.-]++[=:(](?!//|=|\s|$)|<\w++>|[(\[{*>])*+(?P<value>(?:(?!</|\\n)[!#-&(-+\--_a-~])*+)"""
_WORD = r"[A-Za-z][\w-]*+|รหัส[ก-๛]{0,4}|พาส|โทเค็?น|คีย์|ไอดี|แฮช|[密秘公]钥|密码|口令|令牌|凭[据证]|哈希|编号|订单|提交"
_OTHER_LANGUAGES = {
    **dict.fromkeys(("รหัส", "รหัสคือ", "รหัสผ่าน", "พาส", "密码", "口令"), "password"),
    **dict.fromkeys(("โทเค็น", "โทเคน", "คีย์", "密钥", "秘钥", "令牌", "凭据", "凭证"), "token"),
    **dict.fromkeys(("ไอดี", "แฮช", "公钥", "哈希", "编号", "订单", "提交"), "id"),
}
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
_LABEL_STEMS = (
    *"pass pw psk secret token key auth cred cookie bearer salt sessionid redacted".split(),
    *_TAKE_A_KEY,
    *_OTHER_LANGUAGES,
)
_USER_AT_HOST = r"[a-z][a-z_.-]{2,}+@[a-z]{2}[a-z\d.-]*+"
_SYMBOLS = frozenset("!#$%&*@^")
_AS_RUNS = bytes(code if code < 128 and chr(code).isalnum() else ord(" ") for code in range(256))
_LABEL_AFTERWARDS = (
    r"(?i)[\"'`]? ?(?:is|as|<-+|←|—|-|#|//|\(|คือ|เป็น|这?是) ?(?:(?!for|in|of|with)[\w']++ ){0,4}?[^ -~\n]{0,8}?"
    r"(?:pass(?:word)?\b|(?:api.?|access |secret )key|token\b|secret\b|รหัสผ่าน|密[码钥])(?! [a-z]++ [a-z])"
)


def spans(text: str) -> Iterator[tuple[int, int]]:
    if not _is_worth_scanning(text):
        return
    last_end = -_BEFORE
    for match in compiled(_CANDIDATE).finditer(text):
        start, value = match.start("value"), match["value"].rstrip(".;:?)]}>").removesuffix("**")
        if _may_be_secret(value) and MASK[1:-1] not in value:
            before = text[max(start - _BEFORE, last_end, 0) : start]
            end = start + len(value)
            if _is_secret(value, MASK + before if start - last_end < _BEFORE else before, text[end : end + _AFTER]):
                yield start, end
                last_end = end


def _is_worth_scanning(text: str) -> bool:
    """Rule out most texts without a regular expression, whose import alone would double a hook's time."""
    lowered = text.lower()
    runs = text.encode("ascii", "replace").translate(_AS_RUNS).decode().split()
    opaque = [run for run in runs if len(run) >= 8 and not run.isdigit() and (not run.isalpha() or len(run) >= 24)]
    words = [word for word in text.split() if not word.startswith("@")]
    has_label = any(stem in lowered for stem in _LABEL_STEMS)
    if has_label and opaque:
        return True
    if (
        any(len(run) >= 12 and not run.islower() for run in opaque)
        and max(map(len, words), default=0) >= _UNLABELLED.start
    ):
        return True
    has_account = not _ACCOUNT_WORDS.isdisjoint(run.lower() for run in runs)
    return (has_label or has_account) and any(_may_be_secret(word) and not _SYMBOLS.isdisjoint(word) for word in words)


def _may_be_secret(word: str) -> bool:
    return len(word) >= 8 and (any(map(str.isdigit, word)) or (len(word) >= 24 and word.isalpha() and word.isascii()))


def _is_secret(value: str, before: str, after: str) -> bool:
    is_token = _is_token(value)
    if not (is_token or values.is_strong_password(value)) or compiled(_USER_AT_HOST).fullmatch(value):
        return False
    label, distance = _nearest_label(before)
    if label == "id" and distance <= 3:
        return False
    if compiled(_LABEL_AFTERWARDS).match(after):
        return not values.is_commit_id(value)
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
    is_mixed = value not in (value.lower(), value.upper())
    return (
        label != "id"
        and not before.endswith((",", "."))
        and is_mixed
        and len(value) in _UNLABELLED
        and not compiled(r"[=+/.]|^(?:Qm|[13]\w{25,33}$)").search(value)
        and not values.is_encoded_text(value)
    )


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
    if own and (own[1] or own[2]).lower() not in (
        "value",
        "default",
        "body",
        "content",
        "prod",
        "staging",
        "dev",
        "new",
    ):
        words = words[-1:]
    account = _BEFORE
    for distance, word in enumerate(reversed(words), 1):
        previous = words[-distance - 1] if distance < len(words) else ""
        label = _label(word, previous)
        if label == "account":
            # In "the password for admin", the account is not the label.
            account = min(account, distance)
        elif label and not (label == "id" and account < distance):
            return label, distance
    return "account" if account < _BEFORE else "", account


def _label(word: str, previous: str) -> str:
    if not word.isascii():
        return _OTHER_LANGUAGES.get(word, "password" if word.startswith("รหัสลับ") else "")
    parts = compiled(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])").findall(word)
    last = parts[-1].lower()
    if secrecy := secrecy_after(previous, word):
        if last.endswith(("password", "passwords", "passwd", "passphrase", "pwd", "pw")) or word.lower().endswith(
            "_pass"
        ):
            return "password"
        return "key" if secrecy == Secrecy.VAGUE and not previous.lower().startswith("api") else "token"
    if word.lower() in _TAKE_A_KEY:
        return "key"
    if word.lower() in _ACCOUNT_WORDS:
        return "account"
    # "cache key" and "page token" say that it is none.
    return "id" if last in _NOT_SECRET or secrecy_of(last) else ""
