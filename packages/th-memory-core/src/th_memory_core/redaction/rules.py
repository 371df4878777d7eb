"""The rules, most specific first. Each has a sample in the tests, under its name.

To stay linear, a pattern either starts at a boundary that its own body cannot contain, or bounds what it may reread.
"""

from __future__ import annotations

from th_memory_core.redaction import locating
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from re import Match

    Locator = Callable[[Match[str]], tuple[int, int] | None]


class Rule(Struct):
    """The pattern is compiled and tried only on text that, in lower case, holds a keyword and a sign."""

    name: str
    keywords: tuple[str, ...]
    signs: tuple[str, ...]
    pattern: str
    locate: Locator


def _rule(name: str, keywords: str, pattern: str, locate: Locator, signs: str = "") -> Rule:
    return Rule(
        name=name, keywords=tuple(keywords.split("|")), signs=tuple(signs.split("|")), pattern=pattern, locate=locate
    )


def _vendor(name: str, keywords: str, prefix: str, tail: str) -> Rule:
    # The second look-behind admits a token after an escaped line break or a URL-encoded sign.
    start = r"(?:(?<![A-Za-z\d])|(?<=\\[nt])|(?<=%3[AD]))"
    return _rule(name, keywords, f"{start}(?:{prefix})(?P<tail>{tail})", locating.vendor_token)


_SECRET_WORDS = "pass|pw|psk|secret|token|key|auth|cred|cookie|sessionid"
_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<![a-z])(?:pwd?|pin(?: code)?)"
_TOKEN = r"token|secret|(?:api|access|secret|license|signing|encryption)[ _-]?key"
_ARGUMENTS = r"\b[^\n|;]{0,200}?\s"

RULES = (
    _rule(
        "private-key",
        "private key",
        r"-{4,5} ?BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
        r"(?P<secret>(?s:.*?)(?=(?P<end>-{4,5} ?END )|-{4,5} ?BEGIN |\Z))",
        locating.key_body,
    ),
    _rule("jwt", "eyj", r"(?<![\w-])eyJ(?P<tail>[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]++){0,3})", locating.vendor_token),
    _vendor("openai-anthropic", "sk-", "sk-", r"[\w-]{16,}"),
    _vendor("stripe-omise", "k_live_|k_test_|whsec_|skey_", "[sr]k_(?:live|test)_|whsec_|skey_", r"\w{16,}"),
    _vendor("github", "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", "gh[pousr]_|github_pat_", r"\w{20,}"),
    _vendor("gitlab", "glpat-|glrt-|gldt-", "gl(?:pat|rt|dt)-", r"[\w-]{20,}(?:\.\w\w\.\w++)?"),
    _vendor("slack", "xox|xapp-", "xox[a-z]-|xapp-", r"[\w-]{10,}"),
    _vendor("aws", "akia|asia", "AKIA|ASIA", r"[A-Z\d]{16,}"),
    _vendor("google", "aiza|ya29.|gocspx-", r"AIza|ya29\.|GOCSPX-", r"[\w-]{24,}(?:\.[\w-]{20,})*"),
    _vendor("npm", "npm_", "npm_", r"[A-Za-z\d]{20,}"),
    _vendor("pypi", "pypi-", "pypi-(?=Ag)", r"[\w-]{30,}"),
    _vendor("model-hosts", "hf_|gsk_|xai-|pplx-|r8_", "hf_|gsk_|xai-|pplx-|r8_", r"[A-Za-z\d]{30,}"),
    _vendor("sendgrid", "sg.", r"SG\.", r"[\w-]{16,40}+\.[\w-]{16,}"),
    _vendor("cloud-hosts", "_v1_|dckr_pat_|sbp_|sb_secret_", "do[opr]_v1_|dckr_pat_|sbp_|sb_secret_", r"[\w-]{20,}"),
    _vendor("vault", "hvs.", r"hvs\.", r"[\w-]{24,}"),
    _vendor("shopify", "shp", "shp(?:at|ca|pa|ss)_", r"[A-Fa-f\d]{32,}"),
    _vendor("work-tools", "lin_api_|ntn_|atatt|sntry", "lin_api_|ntn_|ATATT|sntry[su]_", r"[\w=+/-]{30,}"),
    _vendor("age", "age-secret", "AGE-SECRET-KEY-", r"[A-Z\d]{40,}"),
    _rule("telegram", ":aa", r"(?<!\d)\d{8,12}:AA(?P<tail>[\w-]{30,})", locating.vendor_token),
    _rule(
        "webhook-url",
        "hooks.slack|/api/webhooks/",
        r"(?:hooks\.slack\.com/[a-z]++|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{20,})",
        locating.captured,
    ),
    # The last @ ends the password, as people seldom escape the ones inside it.
    _rule(
        "url-password",
        "://",
        r"://[^\s:/\[\"']{0,100}+:(?!\d{1,5}[/?,\"'])(?P<secret>(?:(?!://)[^\s\"]){1,300}?)@"
        r"(?![^\s/@\"',]{0,100}+@|\w{0,30}+/[^\s/@?\"',]{1,100}+@)",
        locating.captured,
        signs="@",
    ),
    _rule("url-token", "://", r"://(?P<secret>(?=[a-z_-]*+[A-Z\d])[\w-]{20,}+):?@", locating.captured, signs="@"),
    _rule("url-signature", "sig=|signature=", r"[?&][\w-]{0,10}[Ss]ig(?:nature)?=", locating.token),
    _rule(
        "authorization-header",
        "auth",
        r"""(?i)authorization[\\"'\]]{0,3} ?[:=,] ?[\\"']{0,2}(?:basic|bearer|token|bot|apikey|negotiate) ++""",
        locating.token,
        signs="authorization",
    ),
    _rule("bearer", "bearer", r"(?i)\bbearer ++(?=[\w.~+/=-]{8})", locating.token),
    _rule(
        "cookie-header",
        "cookie",
        r"(?i)\bcookie: ?(?P<secret>[\w.-]++=[^\s;\"']++(?:; ?[\w.-]++=[^\s;\"']++)*+)",
        locating.captured,
        signs="cookie:",
    ),
    _rule(
        "curl-user",
        "curl",
        r"""\bcurl\b(?:[^\n|;]|(?<=\\)\n){0,300}?\s(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])"""
        r"""["']?[^\s:"']{0,100}+:""",
        locating.password,
        signs=" -",
    ),
    _rule(
        "mysql-password",
        "mysql|mariadb",
        rf"\b(?:mysql|mariadb)[a-z]*+{_ARGUMENTS}-p(?!\d++:)",
        locating.password,
        " -p",
    ),
    _rule(
        "short-password-flag",
        " -p | -a ",
        rf"\b(?:(?:sshpass(?= -p)|(?:docker|podman|az|oc|registry) login|mongo[a-z]*+){_ARGUMENTS}-p"
        rf"|sqlcmd{_ARGUMENTS}-P|redis-cli{_ARGUMENTS}-a) ++",
        locating.password,
        signs="sshpass|login|mongo|sqlcmd|redis-cli",
    ),
    _rule("long-flag", _SECRET_WORDS, r"(?<![\w-])--(?!no-|ask-)(?P<name>[\w-]++) ++(?!-)", locating.flagged, "--"),
    _rule(
        "config-command",
        _SECRET_WORDS,
        r"\b(?:(?:config|configure|secrets?) set|setx|setenv|ENV) (?P<name>[\w./:-]++) ++(?!-)",
        locating.named,
        signs="set|env ",
    ),
    _rule(
        "sql-password",
        "identified|pass",
        r"(?i)\b(?:identified (?:with \w++ )?by|password) ++(?=')|\brequirepass ++",
        locating.password,
        signs="'|requirepass",
    ),
    _rule("xml-element", _SECRET_WORDS, r"<(?P<name>[\w.:-]++)>(?P<secret>[^<\n]++)</", locating.element, "</"),
    _rule(
        "name-value-pair",
        _SECRET_WORDS,
        r"""(?i)\b(?:name|key)"?[:=] ?"?(?P<name>[\w.-]{1,80}+)"?,?\s++"?value"?[:=] ?""",
        locating.named,
        signs="value",
    ),
    _rule(
        "assignment",
        _SECRET_WORDS,
        r"(?<![\w.-])(?P<name>(?:(?i:api|access|secret|private|license|client) )?[\w.-]++)"
        r"""[\\"'`*\]]{0,3}+(?:: ?(?:str|string)(?= ?=))?[ \t]*+(?P<sign>=>|[:?]=|={1,3}|:(?!:))(?:\*\* )?[ \t]*+""",
        locating.assigned,
        signs="=|:",
    ),
    _rule(
        "english-prose",
        "pass|pw|pin |secret|token|key",
        rf"(?i)(?:(?P<password>{_PASSWORD})|{_TOKEN})"
        r"(?:(?: (?:for|of|on|to|in|at)(?: [\w@.'/-]{1,40}+){1,5}?)?"
        r"(?:(?P<is> is| was|'s| will be)(?: now| still| just)?"
        r"|(?: is| was| has been)? (?:set|changed|reset) to| to|(?=:))"
        r":? ++|(?<!pin) ++(?=\S{0,40}?\d))",
        locating.stated,
    ),
    _rule(
        "english-prose-reversed",
        "pass",
        r"(?<![!-~])(?P<secret>[!-~]{6,100}+) (?:is|as) (?:the|my|our) (?:\w++ ){0,2}password\b(?! [a-z]{4})",
        locating.stated_first,
        signs=" is | as ",
    ),
    _rule(
        "thai-chinese-prose",
        "รหัส|พาส|โทเ|คีย์|密码|密钥|pass|pw|secret|token|key",
        rf"(?i)(?:(?P<password>รหัสผ่าน|รหัสลับ|พาสเวิร์?ด|รหัส ?(?:wi-?fi|ไวไฟ|เข้า|pin)|密码|{_PASSWORD})|"
        rf"รหัส(?=คือ)|โทเค็?น|คีย์|密钥|{_TOKEN})"
        r"(?:[^\n,;\[]{0,40}?(?:(?P<is>คือ|是)|เป็น|ว่า|为|：|(?<=[ก-๛码钥]) ?[:=])[ :：]*+"
        r"|(?<=[ก-๛码钥])(?:[ก-๛]{1,30}+(?= ?[a-z]))? *+(?=[!-~]{0,40}?\d))",
        locating.stated,
        signs="รหัส|พาส|โทเ|คีย์|密|คือ|เป็น|ว่า|是|为|：",
    ),
)
