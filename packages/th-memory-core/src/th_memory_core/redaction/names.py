"""What the name of a variable, key, header or flag says about its value."""

from __future__ import annotations


class Secrecy:
    """How readily a value is masked. Plain numbers, as an Enum takes a noticeable time to build."""

    NONE = 0
    VAGUE = 1  # "auth", "key": usually a setting, so only a random-looking value is masked
    TOKEN = 2  # "token", "secret": everyday words too, so a plain word is kept
    CERTAIN = 3  # "password", "api_key": whatever is not a placeholder is masked


_CERTAIN_ENDINGS = (
    *("password", "passwd", "passphrase", "passcode", "apikey", "accesskey", "secretkey", "privatekey", "masterkey"),
    *("signingkey", "encryptionkey", "accountkey", "licensekey", "clientkeydata", "clientsecret"),
    *("accesstoken", "authtoken", "apitoken", "refreshtoken", "รหัสผ่าน", "พาสเวิร์ด", "รหัสลับ", "密码"),
    *(
        "storepass",
        "keypass",
        "dbpass",
        "appkey",
        "subscriptionkey",
        "rolekey",
        "secretkeybase",
        "authkey",
        "bindpw",
        "rootpw",
        "口令",
    ),
)
_SHORT_FOR_PASSWORD = frozenset("pass pwd pw psk pswd passw".split())
_VAGUE = frozenset(
    "auth authorization bearer cookie credential credentials creds "
    "key keys passwords salt secrets sessionid tokens".split()
)
# "db_password_prod" is still a password, where "password_hashing" is not.
_VARIANTS = frozenset(
    "prod production staging stage dev test local live old new value plain base confirmation b hex raw string".split()
)
# Before "key" or "token", these make it something else, in a sentence as in a name.
_OTHER_KINDS = frozenset(
    "page continuation pagination cancellation design unexpected expected public publishable idempotency cache primary "
    "foreign partition sort row object host site routing translation lookup unique hashed".split()
)
_NOT_CREDENTIALS = _OTHER_KINDS | frozenset(
    "next eos bos pad sep unk cls mask max min per first second last one single has is use show hide require forgot "
    "reset invalid cancel start end stop sync hash without no need needs ask prompt change".split()
)
_MAX_NAME_LENGTH = 80


def secrecy_of(name: str) -> int:
    """Judge a name by its last words, however they are joined."""
    parts = _split(name[-_MAX_NAME_LENGTH:])
    while parts and parts[-1] in _VARIANTS:
        parts.pop()
    if not parts or (len(parts) > 1 and parts[-2] in _NOT_CREDENTIALS):
        return Secrecy.NONE
    last = parts[-1]
    if "".join(parts).endswith(_CERTAIN_ENDINGS):
        return Secrecy.CERTAIN
    is_variable = "_" in name
    if last in _SHORT_FOR_PASSWORD or last.endswith("secret"):
        return Secrecy.CERTAIN if is_variable else Secrecy.TOKEN
    if last.endswith("token"):
        return Secrecy.CERTAIN if is_variable and name.isupper() else Secrecy.TOKEN
    if last == "key" and is_variable and name.isupper():
        return Secrecy.TOKEN
    return Secrecy.VAGUE if last in _VAGUE else Secrecy.NONE


def secrecy_after(word: str, name: str) -> int:
    """Judge a name in a sentence, where the word before may belong to it: "API key", "public key"."""
    if word.lower() in _OTHER_KINDS:
        return Secrecy.NONE
    return max(secrecy_of(name), secrecy_of(f"{word} {name}"))


def _split(name: str) -> list[str]:
    letters = []
    previous = ""
    for character in name:
        if character.isupper() and previous.islower():
            letters.append(" ")
        letters.append(character if character.isalpha() or not character.isascii() else " ")
        previous = character
    return "".join(letters).lower().split()
