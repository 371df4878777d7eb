"""The rules, most specific first. Each has a sample in the tests, under its name."""

from __future__ import annotations

from th_memory_core.redaction import secret_spans
from th_memory_core.redaction.formats import FORMATS
from th_memory_core.redaction.rule import rule

_SECRET_WORDS = "pass|pw|psk|secret|token|key|auth|cred|cookie|sessionid"
_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<![a-z])pwd?"
_TOKEN = r"token|secret|(?:api|access|secret|license|signing|encryption)[ _-]?key"
_ARGUMENTS = r"\b(?:[^\n|;]|(?<=\\)\n){0,200}?\s"
_USER = r"[A-Za-z\d][\w.@+\\-]{0,60}+"
_STRING = r"""(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[\w$.]{1,40}+)"""
_LOGIN_WORDS = (
    "cred|basic|login|logon|log in|sign in|account|/pass|/ pass|/pw|/ pw|ล็อก|ล๊อก|บัญชี|ยูส|เข้าระบบ|账|帐|登录|凭"
)


def _has_address(text: str) -> bool:
    """Whether a word starts like `user:password@`, as e-mail addresses and `@scope/package@2` do not."""
    starts = (word.rpartition("@")[0] for word in text.split())
    return any((":" in start or "/" in start) and not start.startswith(("@", "/")) for start in starts)


def _has_two_word_line(text: str) -> bool:
    return any(len(line.split(None, 2)) == 2 for line in text.split("\n"))


RULES = (
    *FORMATS,
    # The last @ ends the password, as people seldom escape the ones inside it.
    rule(
        "url-password",
        "://",
        r"://[^\s:/\[\"']{0,100}+:(?!\d{1,5}[/?,\"'])(?P<secret>(?:(?!://)[^\s\"]){1,300}?)@"
        r"(?![^\s/@\"',]{0,100}+@|\w{0,30}+/[^\s/@?\"',]{1,100}+@)",
        secret_spans.captured,
        signs="@",
    ),
    rule(
        "address-password",
        "@",
        r"(?<![^\s=\"'`(ก-๛])(?:jdbc:\w++:\w++:)?[A-Za-z][\w.-]{0,40}+[:/](?!//)(?P<secret>[^\s\"'/]{4,100})@"
        r"(?=(?:tcp|unix)\(|(?://)?[A-Za-z\d][\w.-]{0,100}+(?::\d|/\w)"
        r"|[a-z][\w.-]{2,100}+(?![^\s\"'])|\d++\.\d++\.\d++\.)",
        secret_spans.opaque,
        check=_has_address,
    ),
    rule(
        "pgpass",
        ":*:|:543|:643|pgpass",
        r"(?<![!-~])[\w.*-]++:(?:\d{4,5}|\*):[A-Za-z*][\w*-]*+:[A-Za-z*][\w.@*-]*+:",
        secret_spans.password,
    ),
    rule(
        "user-slash-password",
        "_auth|sqlplus",
        r"""(?:_AUTH"?[=:] ?["']?|\bsqlplus (?:-\w )?)\w{1,40}+[/:]"""
        r"""(?P<secret>[^\s"'/@]{4,100}+)(?:(?=@\w)|(?![^\s"']))""",
        secret_spans.captured,
    ),
    rule("url-token", "://", r"://(?P<secret>(?=[a-z_-]*+[A-Z\d])[\w-]{20,}+):?@", secret_spans.captured, signs="@"),
    rule(
        "url-signature",
        "sig=|signature=|appid=",
        r"[?&](?:[\w-]{0,10}[Ss]ig(?:nature)?=|appid=(?=\w{32}))",
        secret_spans.token,
    ),
    rule(
        "authorization-header",
        "auth",
        r"""(?i)authorization[\\"'\]]{0,3} ?[:=,] ?[\\"']{0,2}(?:basic|bearer|token|bot|apikey|negotiate) ++""",
        secret_spans.token,
        signs="authorization",
    ),
    rule("bearer", "bearer", r"(?i)\bbearer ++(?=[\w.~+/=-]{8})", secret_spans.token),
    rule(
        "cookie-header",
        "cookie",
        r"(?i)\bcookie: ?(?P<secret>[\w.-]++=[^\s;\"']++(?:; ?[\w.-]++=[^\s;\"']++)*+)",
        secret_spans.captured,
        signs="cookie:",
    ),
    rule(
        "curl-user",
        "curl",
        r"""\bcurl\b(?:[^\n|;]|(?<=\\)\n){0,300}?\s(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])"""
        r"""["']?[^\s:"']{0,100}+:""",
        secret_spans.password,
        signs="-u|u |-user",
    ),
    rule(
        "mysql-password",
        "mysql|mariadb",
        rf"\b(?:mysql|mariadb)[a-z]*+{_ARGUMENTS}-p(?!\d++:)",
        secret_spans.password,
        " -p",
    ),
    rule(
        "short-password-flag",
        "sshpass|login|mongo|sqlcmd|redis-cli|mosquitto|zip|7z|ldap|smb|-password",
        rf"\b(?:(?:sshpass(?= -p)|(?:docker|podman|az|oc|cf|registry) login|mongo[a-z]*+){_ARGUMENTS}-p *+"
        rf"|(?:sqlcmd|mosquitto_[ps]ub|(?:un)?zip){_ARGUMENTS}-P ++|redis-cli{_ARGUMENTS}-a ++|7za?{_ARGUMENTS}-p"
        rf"|(?:ldap[a-z]++|add-[a-z]++-password){_ARGUMENTS}-w ++|smbclient{_ARGUMENTS}-U ?['\"]?{_USER}%)(?!\d++:)",
        secret_spans.password,
        signs=" -",
    ),
    rule(
        "password-argument",
        "pass|net user|rabbitmqctl|securestring|auth ",
        rf"(?:\bhtpasswd -[a-zA-Z]{{0,4}}?b[a-zA-Z]*+ (?:[./]\S{{1,200}}+ )?{_USER} |\bnet user {_USER} (?!/)"
        rf"|\brabbitmqctl (?:add_user|change_password) {_USER} |\bwpa_passphrase {_STRING} "
        rf"|\bAUTH (?=\S{{0,40}}?\d\S*+$)"
        r"|SecureString (?:-String )?(?=['\"])| -(?:(?:src|dest)?(?:store|key)pass |pass(?:in|out|word)? pass:))",
        secret_spans.password,
    ),
    rule(
        "secret-command",
        "secret set|secrets set|create-secret|put-secret",
        rf"\b(?:secrets? set|(?:create|put)-secret){_ARGUMENTS}(?:(?:--body|--value|--secret-string)[ =]|-b ?)",
        secret_spans.password,
    ),
    rule(
        "piped-password",
        "pass|sudo -s|secret|token",
        r"""\b(?:echo|printf) (?:-n )?(?P<quote>["']?)(?:\w{1,32}+:)?(?P<secret>[^\s"']{1,200}+)(?P=quote) ?\| ?"""
        r"[^\n|]{0,200}?(?:-stdin|--stdin|chpasswd|sudo -S|secrets? (?:set|put|create)|--with-token)",
        secret_spans.captured,
        signs="echo|printf",
    ),
    rule("long-flag", _SECRET_WORDS, r"(?<![\w-])--(?!no-|ask-)(?P<name>[\w-]++) ++(?!-)", secret_spans.flagged, "--"),
    rule(
        "config-command",
        _SECRET_WORDS,
        r"""\b(?:(?:config|configure|secrets?|variable|env) (?:set|put|add)|setx|setenv|set -[gxU]++|ENV) """
        r"""(?:--?[a-z]++ ){0,3}["']?(?P<name>[\w./:-]++)["']? ++(?:(?:--body|-b|--value)[ =])?(?!-)""",
        secret_spans.named,
        signs="set|env |put ",
    ),
    rule(
        "sql-password",
        "identified|pass|masterauth",
        r"(?i)\b(?:identified (?:with \w++ )?by|password) ++(?='[^ ])|\b(?:requirepass|masterauth) ++",
        secret_spans.password,
        signs="'|requirepass|masterauth",
    ),
    rule("xml-element", _SECRET_WORDS, r"<(?P<name>[\w.:-]++)>(?P<secret>[^<\n]++)</", secret_spans.element, "</"),
    rule(
        "name-value-pair",
        _SECRET_WORDS,
        r"""(?i)\b(?:name|key)"?[:=] ?"?(?P<name>[\w.-]{1,80}+)"?,?\s++"?value"?[:=] ?""",
        secret_spans.named,
        signs="value",
    ),
    rule(
        "second-argument-or-default",
        _SECRET_WORDS,
        r"""(?<![\w.-])(?P<name>[\w.-]++)(?:["'](?P<comma>, ?(?:default ?= ?)?)(?=["'])"""
        r"""|["']?[\])]?\s*+(?:\|\||\?\?|\?:|or )\s*+(?=["'])|:-(?=\w))""",
        secret_spans.default,
        signs="'|\"|:-",
    ),
    rule(
        "login-call",
        "auth|login|cred|connect|mysql|pdo|jwt.|hmac(",
        r"(?i)(?:(?:auth|login|credentials?|authenticate|jwt\.(?:sign|verify|encode|decode)|hmac)"
        rf"(?: ?[=:] ?[(\[]|\()\s*+(?:{_STRING}|\{{[^{{}}]{{0,200}}+\}}),"
        rf"|(?:mysqli?(?:_connect)?|getConnection|new PDO)\((?:\s*+{_STRING},){{2}})\s*+(?=['\"])",
        secret_spans.argument,
        signs="(|[",
    ),
    rule(
        "setter-call",
        _SECRET_WORDS,
        r"""(?:\.|\b(?=set|with))(?!get|create|find|hash|check|is|val)(?P<name>\w{1,40}+)\("""
        r"""(?=["'][^\n"']{1,300}+["']\))""",
        secret_spans.setter,
        signs="(\"|('",
    ),
    rule(
        "directive",
        "pass|pw|secret|token",
        r"(?m)^[ \t]*+(?P<name>[\w.-]{4,60}+)[ \t]++(?=[^\s=:]\S{0,200}+[ \t\r]*+$)",
        secret_spans.setter,
        check=_has_two_word_line,
    ),
    rule(
        "user-and-password-flags",
        " -u | -a | /u:",
        rf" (?:(?:-u |/u:){_USER} (?:-p |/p:)|-a {_USER}:(?!/))",
        secret_spans.argument,
    ),
    rule(
        "assignment",
        _SECRET_WORDS,
        r"(?<![\w.-])(?P<name>(?:(?i:api|access|secret|private|license|client) )?[\w.-]++)"
        r"""[\\"'`*\]]{0,3}+(?:: ?&?\w{0,6}?[Ss]tr(?:ing)?\??(?= ?=))?"""
        r"[ \t]*+(?P<sign>=>|[:?]=|={1,3}|:(?!:))(?:\*\* )?[ \t]*+",
        secret_spans.assigned,
        signs="=|:",
    ),
    rule(
        "pin",
        "pin",
        r"(?i)(?<![a-z])(?:(?-i:PIN)|pin(?= ?(?:code|number|is|คือ|码|[:=])))(?: ?(?:code|number|码))?"
        r"(?: (?:for|of)(?: \w{1,20}+){1,3}?)? ?(?:is|to|คือ|是|[:=：])? ?[\"']?(?P<secret>\d{4,8}+)(?![\w-]|\.\d)",
        secret_spans.captured,
    ),
    rule(
        "grouped-code",
        "key|code|app password",
        r"(?i)(?:(?:licen[sc]e|product|serial|recovery|backup|activation)[ _-]?(?:key|code)s?|app password)"
        r"(?: is| are)?\W{1,4}+"
        r"(?P<secret>(?-i:[A-Z\d]{4,6}+(?:-[A-Z\d]{4,6}+){2,9}+|[a-z]{4}(?: [a-z]{4}){3}(?! ?\w)))",
        secret_spans.captured,
        signs="licen|product|serial|recovery|backup|activation|app password",
    ),
    rule(
        "english-prose",
        "pass|pw|secret|token|key",
        rf"(?i)(?P<label>(?P<password>{_PASSWORD}|(?:db|root|admin|wi-?fi|ssh|sudo|my|and) pass\b)"
        rf"|\bpass(?= is)|{_TOKEN})"
        r"(?:(?: (?:for|of|on|to|in|at)(?: [\w@.'/-]{1,40}+){1,5}?)?"
        r"(?:(?P<is> is| was|'s| (?:will|should|would) be)(?: now| still| just)?"
        r"|(?: is| was| has been)? (?:set|changed|reset) to| to|(?=:))"
        r":? ++| ++(?=\S{0,40}?\d))",
        secret_spans.stated,
    ),
    rule(
        "english-prose-reversed",
        "pass",
        r"(?<![!-~])(?P<secret>[!-~]{6,100}+) (?:is|as) (?:the|my|our) (?:\w++ ){0,2}password\b(?! [a-z]{4})",
        secret_spans.stated_first,
        signs=" is | as ",
    ),
    rule(
        "user-and-password",
        _LOGIN_WORDS,
        r"(?i)(?:\b(?:cred(?:ential)?s?|log ?[io]n|sign in|account|basic[ _]auth"
        r"|user(?:name)? ?/ ?(?:pass(?:word)?|pwd?))\b"
        r"|ล[็๊]อ[กค]อิน|บัญชี|ยูส|เข้าระบบ|[账帐][号户]|登录|凭[据证])"
        rf"(?:[^\n]{{0,50}}?(?<![!-9;<>-~]){_USER}(?: / |[/:](?!/))|:?\n{_USER} ?[/:] ?"
        rf"|[^\n]{{0,40}}? (?:as {_USER},? (?:with|using)|(?:with|using) {_USER} and) )(?=[!-~]{{6}})",
        secret_spans.paired,
        signs="/|:| with | using ",
    ),
    rule(
        "thai-chinese-prose",
        "รหัส|พาส|โทเ|คีย์|密码|密钥|秘钥|口令|令牌|授权码|pass|pw|secret|token|key",
        rf"(?i)(?P<label>(?P<password>รหัสผ่าน|รหัสลับ|พาสเวิร์?ด|รหัส ?(?:wi-?fi|ไวไฟ|เข้า|pin|atm)|พาส(?= |คือ)"
        r"|(?:(?<=root )|(?<=admin ))รหัส|密码|口令|授权码|"
        rf"{_PASSWORD})|"
        rf"รหัส(?=คือ)|โทเค็?น|คีย์|[密秘]钥|令牌|{_TOKEN})"
        r"(?![框的]|算法|长度|字段|文件|格式|类型)"
        r"(?:[^\n,;\[]{0,40}?(?:(?P<is>คือ|是)|เป็น|ว่า|为|改成|设成|：|＝|(?<=[ก-๛码钥令牌]) ?[:=])[ :：]*+"
        r"|(?<=[ก-๛])(?: ?[\w.-]{1,20}+){1,2}+: *+"
        r"|(?:(?<=[ก-๛码钥令牌])|(?<=fi|tm))(?:[ก-๛]{1,30}+(?= ?[a-z]))? *+(?=[!-~]{0,40}?\d))",
        secret_spans.stated,
        signs="รหัส|พาส|โทเ|คีย์|授|密|钥|令|คือ|เป็น|ว่า|是|为|：|＝",
    ),
)
