"""The rules, most specific first. Each has a sample in the tests, under its name."""

from __future__ import annotations

from th_memory_core.redaction import nearby, secret_spans, tables
from th_memory_core.redaction.formats import FORMATS
from th_memory_core.redaction.names import FOREIGN_PASSWORD, FOREIGN_TOKEN, STEMS
from th_memory_core.redaction.rule import Keywords, Rule

_STEMS = "|".join(STEMS)
_LABEL = r"[\w-]{0,40}?(?:pass(?:word|wd|phrase|code)?|pwd?|token|secret|key|auth|credential|phrase|mnemonic)\b"
_FOREIGN = f"รหัส|พาส|{FOREIGN_PASSWORD}|{FOREIGN_TOKEN}"
_ARGUMENTS = r"\b(?:[^\n|;]|(?<=\\)\n){0,300}?\s"
_USER = r"[A-Za-z\d][\w.@+\\-]{0,60}+"
_STRING = r"""(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[\w$.]{1,40}+)"""


def _has_address(lines: str) -> bool:
    """Whether a word starts like `user:password@`, as e-mail addresses and `@scope/package@2` do not."""
    starts = (word.rpartition("@")[0] for word in lines.split() if "@" in word)
    return any((":" in start or "/" in start) and not start.startswith(("@", "/")) for start in starts)


def _password(name: str, needs: str, pattern: str) -> Rule:
    return Rule(name, needs, secret_spans.password, pattern)


RULES = (
    Rule("private-key", "private key", secret_spans.key_body, r"-{4} ?BEGIN [A-Z\d ]{0,30}PRIVATE KEY[A-Z ]*+-{4,5}"),
    # The last @ ends the password, as people seldom escape the ones inside it.
    _password(
        "url-password",
        "://&@",
        r"://[^\s:/\[\"']{0,100}+:(?!\d{1,5}[/?,\"'])(?P<secret>(?:(?!://)[^\s\"]){1,300}?)@"
        r"(?![^\s/@\"',]{0,100}+@|\w{0,30}+/[^\s/@?\"',]{1,100}+@)",
    ),
    Rule(
        "address-password",
        "@",
        secret_spans.opaque,
        r"(?<![^\s=\"'`(ก-๛])(?:jdbc:\w++:\w++:)?[A-Za-z][\w.-]{0,40}+[:/](?!//)(?P<secret>[^\s\"'/]{4,100})@"
        r"(?=(?:tcp|unix)\(|(?://)?[A-Za-z\d][\w.-]{0,100}+(?::\d|/\w)"
        r"|[a-z][\w.-]{2,100}+(?![^\s\"'])|\d++\.\d++\.\d++\.)",
        _has_address,
    ),
    _password("pgpass", ":*:|:543|:643|pgpass", r"(?<![!-~])[\w.*-]++:(?:\d{4,5}|\*):(?:[A-Za-z*][\w.@*-]*+:){2}"),
    _password(
        "user-slash-password",
        "_auth|sqlplus",
        r"""(?:_AUTH"?[=:] ?["']?|\bsqlplus (?:-\w )?)\w{1,40}+[/:](?P<secret>[^\s"'/@]{4,100}+)(?=@\w|[\s"']|$)""",
    ),
    _password("url-token", "://&@", r"://(?P<secret>(?=[a-z_-]*+[A-Z\d])[\w-]{20,}+):?@"),
    _password("url-signature", "sig=|signature=|appid=", r"[?&](?:[\w-]{0,10}[Ss]ig(?:nature)?=|appid=(?=\w{32}))"),
    Rule(
        "authorization-header",
        "authorization|bearer",
        secret_spans.token,
        r"""(?i)authorization[\\"'\]]{0,3} ?[:=,] ?[\\"']{0,2}"""
        r"(?:basic|bearer|token|bot|(?:api-?)?key|negotiate|oauth|ssws) ++|\bbearer ++(?=[\w.~+/=-]{8})",
    ),
    _password("cookie", "cookie:", r"(?i)\bcookie: ?(?P<secret>[\w.-]++=[^\s;\"']++(?>(?:; ?[\w.-]++=[^\s;\"']++)*))"),
    _password(
        "curl-user",
        "curl&-u|u |-user",
        rf"""\bcurl{_ARGUMENTS}(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =])["']?[^\s:"']{{0,100}}+:""",
    ),
    _password("mysql-password", "mysql|mariadb& -p", rf"\b(?:mysql|mariadb)[a-z]*+{_ARGUMENTS}-p(?!\d++:)"),
    _password(
        "short-password-flag",
        "sshpass|login|mongo|sqlcmd|redis-cli|mosquitto|zip|7z|ldap|smb|-password& -",
        rf"\b(?:(?:sshpass(?= -p)|(?:docker|podman|az|oc|cf|registry) login|mongo[a-z]*+){_ARGUMENTS}-p *+"
        rf"|(?:sqlcmd|mosquitto_[ps]ub|(?:un)?zip){_ARGUMENTS}-P ++|redis-cli{_ARGUMENTS}-a ++|7za?{_ARGUMENTS}-p"
        rf"|(?:ldap[a-z]++|add-[a-z]++-password){_ARGUMENTS}-w ++|smbclient{_ARGUMENTS}-U ?['\"]?{_USER}%)(?!\d++:)",
    ),
    _password(
        "password-argument",
        "pass|net user|rabbitmqctl|securestring|auth |identified|secret set|secrets set|-secret",
        rf"\b(?:htpasswd -[a-zA-Z]{{0,4}}?b[a-zA-Z]*+ (?:[./]\S{{1,200}}+ )?{_USER} |net user {_USER} (?!/)"
        rf"|rabbitmqctl (?:add_user|change_password) {_USER} |wpa_passphrase {_STRING} |(?:requirepass|masterauth) ++"
        rf"|AUTH (?=\S{{0,40}}?\d\S*+$)|machine \S{{1,99}}+ login {_USER} password "
        r"|(?i:identified (?:with \w++ )?by|password) ++(?='[^ ])|SecureString (?:-String )?(?=['\"])"
        rf"|(?:secrets? set|(?:create|put)-secret){_ARGUMENTS}(?:(?:--body|--value|--secret-string)[ =]|-b ?))"
        r"| -(?:(?:src|dest)?(?:store|key)pass |pass(?:in|out|word)? pass:)",
    ),
    _password(
        "piped-password",
        "pass|sudo -s|secret|token&echo|printf",
        r"""\b(?:echo|printf) (?:-n )?(?P<quote>["']?)(?:\w{1,32}+:)?(?P<secret>[^\s"']{1,200}+)(?P=quote) ?\| ?"""
        r"[^\n|]{0,200}?(?:-stdin|--stdin|chpasswd|sudo -S|secrets? (?:set|put|create)|--with-token)",
    ),
    Rule("long-flag", f"{_STEMS}&--", secret_spans.named, r"(?<![\w-])--(?!no-|ask-)(?P<name>[\w-]++) ++(?!-|instead)"),
    Rule(
        "config-command",
        f"{_STEMS}&set|env |put ",
        secret_spans.named,
        r"""\b(?:(?:config|configure|secrets?|variable|env) (?:set|put|add)|setx|setenv|set -[gxU]++|ENV) """
        r"""(?:--?[a-z]++ ){0,3}["']?(?P<name>[\w./:-]++)["']? ++(?:(?:--body|-b|--value)[ =])?(?!-)""",
    ),
    Rule("xml-element", f"{_STEMS}&</", secret_spans.named, r"<(?P<name>[\w.:-]++)>(?P<secret>[^<\n]++)</"),
    Rule(
        "name-value-pair",
        f"{_STEMS}&value",
        secret_spans.named,
        r"""(?i)\b(?:name|key)"?[:=] ?"?(?P<name>[\w.-]{1,80}+)"?,?\s\s*+"?value"?[:=] ?""",
    ),
    Rule(
        "second-argument-or-default",
        f"{_STEMS}&'|\"|:-",
        secret_spans.default,
        r"""(?<![\w.-])(?P<name>[\w.-]++)(?:["'](?P<comma>, ?(?:default ?= ?)?)(?=["'])"""
        r"""|["']?[\])]?\s*+(?:\|\||\?\?|\?:|or )\s*+(?=["'])|:-(?=\w))""",
    ),
    Rule(
        "login-call",
        "auth|login|cred|connect|mysql|pdo|jwt.|hmac(&(|[",
        secret_spans.argument,
        r"(?i)(?:(?:auth|login|credentials?|authenticate|jwt\.(?:sign|verify|encode|decode)|hmac)"
        rf"(?: ?[=:] ?[(\[]|\()\s*+(?:{_STRING}|\{{[^{{}}]{{0,200}}+\}}),"
        rf"|(?:mysqli?(?:_connect)?|getConnection|new PDO)\((?:\s*+{_STRING},){{2}})\s*+(?=['\"])",
    ),
    Rule(
        "setter-call",
        "pass|secret|token|key&(\"|('",
        secret_spans.argument,
        r"(?:\.|\b(?=set|with))(?!get|create|find|hash|check|is|val)"
        r"""(?i:\w{0,30}?(?:password|secret|token|api_?key))\((?=["'][^\n"']{1,300}+["']\))""",
    ),
    Rule("user-flag", " -u | -a | /u:", secret_spans.argument, rf" (?:(?:-u |/u:){_USER} (?:-p |/p:)|-a {_USER}:)"),
    Rule(
        "assignment",
        f"{_STEMS}&=|:",
        secret_spans.assigned,
        r"""(?<![\w.-])(?<!\w\[)(?P<name>[\w.-]++)[\\"'`*\]]{0,3}+(?:: ?&?\w{0,6}?[Ss]tr(?:ing)?\??(?= ?=))?"""
        r"[ \t]*+(?P<sign>=>|[:?]=|={1,3}|:(?![:+?]|-['\"]))(?:\*\* )?[ \t]*+",
    ),
    _password(
        "pin",
        "pin",
        r"(?i)(?<![a-z])(?:(?-i:PIN)|pin(?= ?(?:code|number|is|คือ|码|[:=])))(?: ?(?:code|number|码))?"
        r"(?: (?:for|of)(?: \w{1,20}+){1,3}?)? ?(?:is|to|คือ|是|[:=：])? ?[\"']?(?P<secret>\d{4,8}+)(?![\w-]|\.\d)",
    ),
    _password(
        "grouped-code",
        "key|code|app password&licen|product|serial|recovery|backup|activation|app password",
        r"(?i)(?:(?:licen[sc]e|product|serial|recovery|backup|activation)[ _-]?(?:key|code)s?|app password)"
        r"(?: is| are)?\W{1,4}+(?P<secret>(?-i:[A-Z\d]{4,6}+(?>(?:-[A-Z\d]{4,6}+){2,9})|[a-z]{4}(?: [a-z]{4}){3}\b))",
    ),
    Rule(
        "english-prose",
        "pass|pw|secret|token|key|cred|phrase|mnemonic|auth is",
        secret_spans.stated,
        rf"(?i)(?<![\w-])(?P<name>(?P<password>(?:(?<=my )|(?<=and )|(?<=fi ))pass\b)|{_LABEL})[`*]{{0,2}}+"
        r"(?:(?P<clause> (?:value|word|code|string)| (?:for|of|on|to|in|at|from)(?: [\w@.'/-]{1,40}+){1,5}?"
        r"| \([^()\n]{1,40}+\))?(?:(?P<is>(?: is| was|(?<=word)'s| (?:will|should|would) be)"
        r"(?: now| still| just| actually)?(?! \w++ to )|(?: is| was| has been)? (?:(?:re)?set|changed|\w++ated) to"
        r"|(?(clause)(?=:)|(?!)))|(?<!you pass)(?<! we pass)(?<! to pass) to|'s| [-=]?[>→—–-]):? ++|[ \t]++)",
    ),
    Rule(
        "user-and-password",
        "cred|basic|login|logon|log in|sign in|account|/pass|/ pass|/pw|/ pw|ล็อก|ล๊อก|บัญชี|ยูส|เข้าระบบ|账|帐|登录|凭"
        "&/|:| with | using ",
        secret_spans.paired,
        r"(?i)(?:\b(?:cred(?:ential)?s?|log ?[io]n|sign in|account|basic[ _]auth|user(?:name)? ?/ ?(?:pass\w*+|pwd?))\b"
        r"|ล[็๊]อ[กค]อิน|บัญชี|ยูส|เข้าระบบ|[账帐][号户]|登录|凭[据证])"
        rf"(?:[^\n]{{0,50}}?(?<![!-9;<>-~]){_USER}(?: / |[/:](?!/))|:?\r?\n{_USER} ?[/:] ?"
        rf"|[^\n]{{0,40}}? (?:as {_USER},? (?:with|using)|(?:with|using) {_USER} and) )(?=[!-~]{{6}})",
    ),
    Rule(
        "thai-chinese-prose",
        f"{_FOREIGN}|pass|pw|secret|token|key&{_FOREIGN}|คือ|เป็น|ว่า|ของ|สำหรับ|是|为|成|：|＝",
        secret_spans.stated,
        rf"(?i)(?P<name>(?P<password>{FOREIGN_PASSWORD}|รหัส ?(?:wi-?fi|ไวไฟ|เข้า|pin|atm)|พาส(?= |คือ)"
        rf"|(?:(?<=root )|(?<=admin ))รหัส|รหัส(?=คือ))|{FOREIGN_TOKEN}|(?<![\w-]){_LABEL}(?=[ \w]{{0,20}}+[^ -~\n]))"
        r"(?![框的]|算法|长度|字段|文件|格式|类型|ลัด|บอร์ด|เวิร์ด|หลัก)"
        r"(?:(?>(?P<thai>(?= ?[ก-๛]))?)(?P<clause> ?[^ -~\n，。；、]| ?[\w.-]{1,20}+){0,24}? ?"
        r"(?:(?P<is>คือ|是|(?<=[设改置])[为成]|(?(thai)[:：=＝]|(?(clause)(?!)|[:：=＝为])))|เป็น|ว่า|[为成:：=＝])"
        r"了?[ :：]*+|(?<![ -~])(?:[ก-๛]{1,30}+(?= ?[a-z]))? *+(?=[!-~“])|(?<=fi|tm) ++)",
    ),
    Rule(
        "label-afterwards",
        f"{_FOREIGN}|pass|secret|token|key&{_FOREIGN}|是|的|คือ|เป็น|←|—|–| is | as |that's| <| #| (| - | //",
        secret_spans.stated_first,
        r"""(?i)(?<![!#-&*-<>-_a-~])(?P<secret>[!#-&*-<>-_a-~]{6,200}+)["'`”]?,?"""
        r"(?: ++(?:(?P<is>is|as|that's|th\w\w is) (?=the|my|y?our|an? )|(?:<[-=]++|[←—–#(-]|//) ?(?:this is )?)"
        r"(?:(?!(?:for|in|of|with|to|no|not) )[\w']{1,20}+ ){0,3}?(?:(?P<kind>\w{1,20}+) )??"
        r"| *+[(（，←]? ?(?=[^ -~\n])(?:[^ -~\n，。；]| ?[a-z]{1,12}+(?= ?[^ -~]| ?key| ?token)){0,16}? ?)"
        rf"(?P<name>{FOREIGN_PASSWORD}|{FOREIGN_TOKEN}|{_LABEL})(?! ?[:=：是为]| (?!for|o[fn]|and|to|i |we )[a-z]|คือ)",
    ),
)
# In their order, each with the keywords of which it needs one.
FINDERS = [(rule.keywords, rule.spans) for rule in (*FORMATS, *RULES)]
FINDERS += (tables.LABELS, tables.spans), (frozenset(), nearby.spans)
KEYWORDS = Keywords(nearby.KEYWORDS.union(tables.LABELS, *(rule.keywords for rule in RULES)))
