"""The rules, most specific first. Each has a sample in the tests, under its name.

To stay linear, a pattern either starts at a boundary that its own body cannot contain, or bounds what it may reread.
"""

from __future__ import annotations

from th_memory_core.redaction import locating
from th_memory_core.redaction.patterns import compiled
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from re import Match

    Locator = Callable[[Match[str]], tuple[int, int] | None]


class Rule(Struct):
    """The pattern is compiled and tried only on text that, in lower case, holds a keyword and a sign."""

    name: str
    keywords: tuple[str, ...]
    signs: tuple[str, ...]
    pattern: str
    locate: Locator

    def applies_to(self, lowered: str) -> bool:
        return any(map(lowered.__contains__, self.keywords)) and any(map(lowered.__contains__, self.signs))

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        position = 0
        while match := compiled(self.pattern).search(text, position):
            position = match.end()
            if span := self.locate(match):
                yield span
                position = max(position, span[1])


def _rule(name: str, keywords: str, pattern: str, locate: Locator, signs: str = "") -> Rule:
    return Rule(
        name=name, keywords=tuple(keywords.split("|")), signs=tuple(signs.split("|")), pattern=pattern, locate=locate
    )


def _vendor(name: str, keywords: str, prefix: str, tail: str) -> Rule:
    # The second look-behind admits a token after an escaped line break or a URL-encoded sign.
    start = r"(?:(?<![A-Za-z\d])|(?<=\\[nt])|(?<=%3[AD]))"
    return _rule(name, keywords, f"{start}(?:{prefix})(?P<tail>{tail})", locating.vendor_token)


_SECRET_WORDS = "pass|pw|psk|secret|token|key|auth|cred|cookie|sessionid"
_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<![a-z])pwd?"
_TOKEN = r"token|secret|(?:api|access|secret|license|signing|encryption)[ _-]?key"
_ARGUMENTS = r"\b(?:[^\n|;]|(?<=\\)\n){0,200}?\s"
_USER = r"[A-Za-z\d][\w.@+\\-]{0,60}+"
_STRING = r"""(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[\w$.]{1,40}+)"""
_LOGIN_WORDS = "cred|basic|login|logon|log in|sign in|account|user|ล็อก|ล๊อก|บัญชี|ยูส|เข้าระบบ|账|帐|登录|凭"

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
    _vendor(
        "other-services",
        "glsa_|pscale_|dp.|nrak-|pmak-|sq0|tskey-|figd_|nfp_|rnd_|lsv2_|pcsk_|tvly-|nvapi-|dapi",
        r"glsa_|pscale_(?:pw|tkn)_|dp\.(?:pt|st)\.|NRAK-|PMAK-|sq0(?:atp|csp)-|tskey-|figd_|nfp_|rnd_|lsv2_|pcsk_|tvly-"
        r"|nvapi-|dapi(?=[\da-f]{32})",
        r"[\w-]{22,}+(?:\.[\w-]{20,})?",
    ),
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
    _rule(
        "address-password",
        "@",
        r"(?<![^\s=\"'`(ก-๛])(?:jdbc:\w++:\w++:)?[A-Za-z][\w.-]{0,40}+[:/](?!//)(?P<secret>[^\s\"'/]{4,100})@"
        r"(?=(?:tcp|unix)\(|(?://)?[A-Za-z\d][\w.-]{0,100}+(?::\d|/\w)|[a-z][\w.-]{2,100}+(?![^\s\"'])|\d++\.\d++\.\d++\.)",
        locating.opaque,
        signs=":|/",
    ),
    _rule(
        "pgpass",
        ":*:|:543|:643|pgpass",
        r"(?<![!-~])[\w.*-]++:(?:\d{4,5}|\*):[A-Za-z*][\w*-]*+:[A-Za-z*][\w.@*-]*+:",
        locating.password,
    ),
    _rule("url-token", "://", r"://(?P<secret>(?=[a-z_-]*+[A-Z\d])[\w-]{20,}+):?@", locating.captured, signs="@"),
    _rule(
        "url-signature",
        "sig=|signature=|appid=",
        r"[?&](?:[\w-]{0,10}[Ss]ig(?:nature)?=|appid=(?=\w{32}))",
        locating.token,
    ),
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
        "sshpass|login|mongo|sqlcmd|redis-cli|mosquitto|zip|7z|ldap|smb|-password",
        rf"\b(?:(?:sshpass(?= -p)|(?:docker|podman|az|oc|cf|registry) login|mongo[a-z]*+){_ARGUMENTS}-p *+"
        rf"|(?:sqlcmd|mosquitto_[ps]ub|(?:un)?zip){_ARGUMENTS}-P ++|redis-cli{_ARGUMENTS}-a ++|7za?{_ARGUMENTS}-p"
        rf"|(?:ldap[a-z]++|add-[a-z]++-password){_ARGUMENTS}-w ++|smbclient{_ARGUMENTS}-U ?['\"]?{_USER}%)(?!\d++:)",
        locating.password,
        signs=" -",
    ),
    _rule(
        "password-argument",
        "pass|net user|rabbitmqctl|securestring|auth ",
        rf"(?:\bhtpasswd -[a-zA-Z]{{0,4}}?b[a-zA-Z]*+ (?:[./]\S{{1,200}}+ )?{_USER} |\bnet user {_USER} (?!/)"
        rf"|\brabbitmqctl (?:add_user|change_password) {_USER} |\bwpa_passphrase {_STRING} |\bAUTH (?=\S{{0,40}}?\d\S*+$)"
        r"|SecureString (?:-String )?(?=['\"])| -(?:(?:src|dest)?(?:store|key)pass |pass(?:in|out|word)? pass:))",
        locating.password,
    ),
    _rule(
        "piped-password",
        "pass|sudo -s|secret|token",
        r"""\b(?:echo|printf) (?:-n )?(?P<quote>["']?)(?:\w{1,32}+:)?(?P<secret>[^\s"']{1,200}+)(?P=quote) ?\| ?"""
        r"[^\n|]{0,200}?(?:-stdin|--stdin|chpasswd|sudo -S|secrets? (?:set|put|create)|--with-token)",
        locating.captured,
        signs="echo|printf",
    ),
    _rule("long-flag", _SECRET_WORDS, r"(?<![\w-])--(?!no-|ask-)(?P<name>[\w-]++) ++(?!-)", locating.flagged, "--"),
    _rule(
        "config-command",
        _SECRET_WORDS,
        r"""\b(?:(?:config|configure|secrets?|variable|env) (?:set|put|add)|setx|setenv|set -[gxU]++|ENV) """
        r"""(?:--?[a-z]++ ){0,3}["']?(?P<name>[\w./:-]++)["']? ++(?:(?:--body|-b|--value)[ =])?(?!-)""",
        locating.named,
        signs="set|env |put ",
    ),
    _rule(
        "sql-password",
        "identified|pass|masterauth",
        r"(?i)\b(?:identified (?:with \w++ )?by|password) ++(?='[^ ])|\b(?:requirepass|masterauth) ++",
        locating.password,
        signs="'|requirepass|masterauth",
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
        "second-argument-or-default",
        _SECRET_WORDS,
        r"""(?<![\w.-])(?P<name>[\w.-]++)(?:["'](?P<comma>, ?(?:default ?= ?)?)(?=["'])"""
        r"""|["']?[\])]?\s*+(?:\|\||\?\?|\?:|or )\s*+(?=["'])|:-(?=\w))""",
        locating.default,
        signs="'|\"|:-",
    ),
    _rule(
        "login-call",
        "auth|login|cred|connect|mysql|pdo",
        rf"(?i)(?:(?:auth|login|credentials?|authenticate)(?: ?[=:] ?[(\[]|\()\s*+{_STRING},"
        rf"|(?:mysqli?(?:_connect)?|getConnection|new PDO)\((?:\s*+{_STRING},){{2}})\s*+(?=['\"])",
        locating.argument,
        signs="(|[",
    ),
    _rule(
        "setter-call",
        _SECRET_WORDS,
        r"""(?:\.|\b(?=set|with))(?!get|create|find|hash|check|is|val)(?P<name>\w{1,40}+)\((?=["'][^\n"']{1,300}+["']\))""",
        locating.setter,
        signs="(\"|('",
    ),
    _rule(
        "directive",
        "pass|pw|secret|token",
        r"(?m)^[ \t]*+(?P<name>[\w.-]{4,60}+)[ \t]++(?=[^\s=:]\S{0,200}+[ \t\r]*+$)",
        locating.setter,
    ),
    _rule(
        "user-and-password-flags",
        " -u | -a | /u:",
        rf" (?:(?:-u |/u:){_USER} (?:-p |/p:)|-a {_USER}:(?!/))",
        locating.argument,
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
        "pin",
        "pin",
        r"(?i)(?<![a-z])(?:(?-i:PIN)|pin(?= ?(?:code|number|is|คือ|码|[:=])))(?: ?(?:code|number|码))?"
        r"(?: (?:for|of)(?: \w{1,20}+){1,3}?)? ?(?:is|to|คือ|是|[:=：])? ?[\"']?(?P<secret>\d{4,8}+)(?![\w-]|\.\d)",
        locating.captured,
    ),
    _rule(
        "grouped-code",
        "key|code|app password",
        r"(?i)(?:(?:licen[sc]e|product|serial|recovery|backup|activation)[ _-]?(?:key|code)s?|app password)"
        r"(?: is| are)?\W{1,4}+(?P<secret>(?-i:[A-Z\d]{4,6}+(?:-[A-Z\d]{4,6}+){2,9}+|[a-z]{4}(?: [a-z]{4}){3}(?! ?\w)))",
        locating.captured,
        signs="licen|product|serial|recovery|backup|activation|app password",
    ),
    _rule(
        "english-prose",
        "pass|pw|secret|token|key",
        rf"(?i)(?P<label>(?P<password>{_PASSWORD}|(?:db|root|admin|wi-?fi|ssh|sudo|my|and) pass\b)|\bpass(?= is)|{_TOKEN})"
        r"(?:(?: (?:for|of|on|to|in|at)(?: [\w@.'/-]{1,40}+){1,5}?)?"
        r"(?:(?P<is> is| was|'s| (?:will|should|would) be)(?: now| still| just)?"
        r"|(?: is| was| has been)? (?:set|changed|reset) to| to|(?=:))"
        r":? ++| ++(?=\S{0,40}?\d))",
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
        "user-and-password",
        _LOGIN_WORDS,
        r"(?i)(?:\b(?:cred(?:ential)?s?|log ?[io]n|sign in|account|basic[ _]auth|user(?:name)? ?/ ?(?:pass(?:word)?|pwd?))\b"
        r"|ล[็๊]อ[กค]อิน|บัญชี|ยูส|เข้าระบบ|[账帐][号户]|登录|凭[据证])"
        rf"(?:[^\n]{{0,50}}?(?<![!-9;<>-~]){_USER}(?: / |[/:](?!/))|:?\n{_USER} ?[/:] ?"
        rf"|[^\n]{{0,40}}? (?:as {_USER},? (?:with|using)|(?:with|using) {_USER} and) )(?=[!-~]{{6}})",
        locating.paired,
    ),
    _rule(
        "thai-chinese-prose",
        "รหัส|พาส|โทเ|คีย์|密码|密钥|秘钥|口令|令牌|授权码|pass|pw|secret|token|key",
        rf"(?i)(?P<label>(?P<password>รหัสผ่าน|รหัสลับ|พาสเวิร์?ด|รหัส ?(?:wi-?fi|ไวไฟ|เข้า|pin|atm)|พาส(?= |คือ)"
        r"|(?:(?<=root )|(?<=admin ))รหัส|密码|口令|授权码|"
        rf"{_PASSWORD})|"
        rf"รหัส(?=คือ)|โทเค็?น|คีย์|[密秘]钥|令牌|{_TOKEN})"
        r"(?![框的]|算法|长度|字段|文件|格式|类型)(?:[^\n,;\[]{0,40}?(?:(?P<is>คือ|是)|เป็น|ว่า|为|改成|设成|：|＝|(?<=[ก-๛码钥令牌]) ?[:=])[ :：]*+"
        r"|(?:(?<=[ก-๛码钥令牌])|(?<=fi|tm))(?:[ก-๛]{1,30}+(?= ?[a-z]))? *+(?=[!-~]{0,40}?\d))",
        locating.stated,
        signs="รหัส|พาส|โทเ|คีย์|授|密|钥|令|คือ|เป็น|ว่า|是|为|：|＝",
    ),
)
