import json
import random
import string
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from th_memory_core.redaction import MASK, redact, redact_json
from th_memory_core.redaction.formats import FORMATS
from th_memory_core.redaction.rule import Page
from th_memory_core.redaction.rules import RULES


def noise(length, alphabet=string.ascii_letters + string.digits):
    """Samples are put together here so that the repository holds nothing shaped like a key."""
    return "".join(random.Random(length).choices(alphabet, k=length))


def armour(edge):
    return f"-----{edge} RSA " + "PRIVATE KEY-----"


UPPER = string.ascii_uppercase + string.digits
WORD = "madeup" + "pw6693"

# For each rule: a text with <> where the secret stands, and the secret.
SAMPLES = {
    "jwt": ("<>", f"eyJ{noise(20)}.eyJ{noise(30)}.{noise(43)}"),
    "openai-anthropic": ("<>", "sk-" + "ant-api03-" + noise(60)),
    "stripe-omise": ("<>", "sk_" + "live_" + noise(24)),
    "github": ("<>", "ghp_" + noise(36)),
    "gitlab": ("<>", "glpat-" + noise(20)),
    "slack": ("<>", "xoxb-" + noise(30)),
    "aws": ("<>", "AKIA" + noise(16, UPPER)),
    "google": ("<>", "AIza" + noise(35)),
    "npm": ("<>", "npm_" + noise(36)),
    "pypi": ("<>", "pypi-" + "Ag" + noise(60)),
    "model-hosts": ("<>", "hf_" + noise(34)),
    "sendgrid": ("<>", f"SG.{noise(22)}.{noise(43)}"),
    "cloud-hosts": ("<>", "dop_v1_" + noise(64)),
    "vault": ("<>", "hvs." + noise(40)),
    "shopify": ("<>", "shpat_" + noise(32, string.hexdigits)),
    "work-tools": ("<>", "lin_api_" + noise(40)),
    "other-services": ("<>", "glsa_" + noise(32)),
    "age": ("<>", "AGE-SECRET-KEY-" + noise(59, UPPER)),
    "id-dot-key": ("<>", f"{noise(32, '0123456789abcdef')}.{noise(16)}"),
    "telegram": ("<>", f"{noise(10, string.digits)}:AA{noise(33)}"),
    "webhook-url": ("https://hooks.slack.com/services/<>", f"T{noise(8)}/B{noise(8)}/{noise(24)}"),
    "private-key": (f"{armour('BEGIN')}\n<>\n{armour('END')}", f"{noise(64)}\n{noise(40)}=="),
    "url-password": ("postgres://demo:<>@db.invalid/shop", "p@ss/" + WORD),
    "address-password": ("app:<>@tcp(db.invalid:3306)/shop", WORD),
    "pgpass": ("db.invalid:5432:shop:app:<>", WORD),
    "user-slash-password": ("NEO4J_AUTH=neo4j/<>", WORD),
    "url-token": ("https://<>@git.invalid/shop.git", noise(40)),
    "url-signature": ("https://files.invalid/a?sig=<>&expires=1", noise(40)),
    "authorization-header": ("Authorization: Basic <>", noise(18) + "=="),
    "cookie": ("Cookie: <>", f"theme=dark; sid={noise(24)}"),
    "curl-user": ("curl -s -u admin:<> https://api.invalid", WORD),
    "mysql-password": ("mysql -u root -p<> shop", WORD),
    "short-password-flag": ("sshpass -p <> ssh -p 2222 build", WORD),
    "password-argument": ("htpasswd -bc .htpasswd admin <>", WORD),
    "piped-password": ("echo '<>' | sudo -S true", WORD),
    "long-flag": ("deploy --password <> --verbose", WORD),
    "config-command": ("aws configure set aws_secret_access_key <>", noise(40)),
    "xml-element": ("<password><></password>", WORD),
    "name-value-pair": ("- name: DB_PASSWORD\n  value: <>", WORD),
    "second-argument-or-default": ("define('DB_PASSWORD', '<>');", WORD),
    "login-call": ('get(url, auth=("admin", "<>"))', WORD),
    "setter-call": ('builder.password("<>")', WORD),
    "user-flag": ("upload -u demo -p <> dist", WORD),
    "assignment": ("export SHOP_API_KEY=<>", WORD),
    "pin": ("the door's PIN is <>", "4821"),
    "grouped-code": ("license key <>", "-".join(noise(length, UPPER) for length in (4, 5, 6))),
    "english-prose": ("the password for the staging database is <>.", WORD),
    "user-and-password": ("the admin login is root / <>", WORD),
    "thai-chinese-prose": ("รหัสผ่านคือ <>", WORD),
    "label-afterwards": ("<> is the admin password.", WORD),
}


def test_every_rule_has_a_sample():
    assert [rule.name for rule in (*FORMATS, *RULES)] == list(SAMPLES)


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("setting", ["{}", "First this: {} (and then that)", "ลองใช้{} ดูนะ"])
def test_a_sample_loses_its_secret_and_nothing_else(name, setting):
    text, secret = SAMPLES[name]
    text = setting.format(text)
    assert redact(text.replace("<>", secret)) == text.replace("<>", MASK)


@pytest.mark.parametrize(
    "text",
    [
        "send Bearer <>",
        "gh secret set DEPLOY --body <>",
        "CREATE USER app IDENTIFIED BY '<>';",
        "vrrp\n  auth_pass <>\nend",
        "[other] db_password = <>",
        "[other] github_token = <>",
        "[other] wifi password = <>",
        "[other] รหัสผ่าน = <>",
        '{"user": "demo", "password": "<>", "port": 5432}',
        '{\\"apiKey\\":\\"<>\\",\\"port\\":1}',
        "database:\n  password: <>\n  port: 5432",
        "secret: |\n  <>\nport: 1",
        "DB_PASSWORD_PROD='<>' make deploy",
        "PGPASSWORD=<> psql",
        'password: str = "<>"',
        'let apiKey: String = "<>"',
        "jwt.sign({ id: 1 }, '<>')",
        "createHmac('sha256', '<>')",
        "sqlplus system/<>@XE",
        "พาสเวิร์ด db: <>",
        'os.environ["API_KEY"] = "<>"',
        "'client_secret' => '<>',",
        "Server=db;User Id=sa;Password=<>;Encrypt=true",
        "https://api.invalid/v1?access_token=<>&page=2",
        "redis://:<>@cache.invalid:6379",
        'curl -H "X-Api-Key: <>" https://api.invalid',
        'curl -H "Authorization: Bearer <>" https://api.invalid',
        "curl https://api.invalid \\\n  --user 'admin:<>'",
        "redis-cli -h cache -a <> ping",
        "docker login -u demo -p <> images.invalid",
        "login --token=<>",
        "**Password:** <>",
        "API key: <>",
        "My API key is <>, keep it safe",
        "I changed the password to <> yesterday",
        "log in as admin with password <> and open the dashboard",
        "Password for staging: <>",
        "รหัสผ่านคือ<>นะครับ",
        "รหัสผ่านของ db staging คือ <> อย่าบอกใคร",
        "เปลี่ยนพาสเวิร์ดเป็น <> แล้ว",
        "password ของ admin คือ <>",
        "รหัสผ่าน <> ใช้กับ staging",
        "รหัสผ่าน: <>",
        "รหัสผ่านใหม่ของแอดมิน <>",
        "password:\n  <>\nport: 1",
        "数据库密码是<>，不要外传",
    ],
)
def test_a_secret_is_masked_however_it_is_given(text):
    assert redact(text.replace("<>", WORD)) == text.replace("<>", MASK)


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("the password is <>.", "swordfish"),
        ("the PIN is <>", "4821"),
        ("รหัสผ่านคือ <> นะ", "swordfish"),
        ("รหัสผ่านคือ <> นะ", "แมวดำ1234"),
        ("password: <>", "swordfish"),
        ("password=<>", "$up3r&S;afe!"),
        ("password=<>", "Summer(2024)x"),
        ("password=<>", noise(500)),
        ('the passphrase is "<>"', "correct horse battery"),
        ("[other] db_password = <>", "purple horse battery"),
        ("[other] db_password = <>", "correct horse battery staple"),
        ("[other] db_password = <>", "value"),
        ("auth = <>", noise(32)),
        ("key=<>", noise(40, "0123456789abcdef")),
        ("smtp.login('bot', '<>')", "Winter_2031"),
        (f"{armour('BEGIN')}\n<>", f"{noise(64)}\n{noise(20)}"),
    ],
)
def test_a_secret_is_masked_whatever_it_looks_like(text, secret):
    assert redact(text.replace("<>", secret)) == text.replace("<>", MASK)


@pytest.mark.parametrize(
    "text",
    [
        "[coding_pref] auth = OAuth",
        "[coding_pref] auth = OAuth2.0 with PKCE",
        "[other] token_budget = 2000",
        "[other] password_hashing = argon2",
        "[other] db_password = stored in 1Password",
        "Keep the token budget under 2000; max_tokens=4096",
        "the password is required",
        "The password is 12 characters long",
        "The password is case-sensitive.",
        "Password: minimum 12 characters",
        "the session token is kept in a cookie",
        "The access token is 256-bit and the refresh token is opaque",
        "Use Bearer authentication for the API",
        "Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "order 123e4567-e89b-12d3-a456-426614174000",
        'api_key = os.environ["API_KEY"]',
        "const token = process.env.GITHUB_TOKEN;",
        "password = getpass()",
        "password = parts[2]",
        "def refresh(token: OAuthToken):",
        "connect(password=db_password, token=token)",
        "def login(password: str, token: Optional[str] = None):",
        'curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASS"',
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "API_KEY=<your key> or API_KEY=your-api-key or API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx",
        "postgres://user:${DB_PASSWORD}@localhost:5432/shop",
        "http://localhost:3000/users/@me and ssh://git@git.invalid:22/shop",
        "mysql -u root -p shop; mkdir -p build; docker run -u 1000:1000 -p 80:80",
        "docker login --password-stdin, never the --password flag",
        "private_key: ~/.ssh/id_ed25519",
        "PWD=/srv/shop",
        "cache key: user:42:cart",
        "task-management-for-the-storefront and sk-learn-is-a-library",
        "Pin node to 20.11.1 and pin ruff==0.6.1",
        f"Key files start with {armour('BEGIN')} and must never be committed.",
        "รหัสผ่านต้องยาวอย่างน้อย 12 ตัวอักษร",
        "รหัสผ่านเก็บเป็น argon2id",
        "รหัสไปรษณีย์คือ 10110",
        "token เก็บเป็น httpOnly cookie",
        "Always pin to 20.11.1",
        "Move the api key to .env.local",
        "--- PASS: TestLogin2FA",
        "password = models.CharField(max_length=128)",
        "cache key: linux-node-9fceb02d0ae598e95dc970b74767f19372d61af8",
        "rotate the api key\n\ncommit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "at verifyToken (/app/src/auth/jwt.js:42:11)",
        'print("Password: ", end="")',
        '{"password": "Enter your password"}',
        'STORAGE_KEY = "app_state_v2"',
        "kubectl get secret db-creds-v2",
        "account: acme-prod/us-west-2",
        f"request id req_{noise(24)}, nextPageToken: {noise(40)}",
        "密钥算法为 RSA2048",
        "the token refresh broke in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "ssh -p 2222 deploy@host1",
        "make the record that you pass to `to_form`",
        "private_key: Ed25519PrivateKey",
        "USE_AUTH=https://login.invalid",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_found_by_its_own_rule(name):
    text, secret = SAMPLES[name]
    (rule,) = (rule for rule in (*FORMATS, *RULES) if rule.name == name)
    text = text.replace("<>", secret)
    page = Page(text)
    page.index(rule.keywords)
    assert [text[start:end] for start, end in rule.spans(page)] == [secret]


def test_json_is_masked_in_keys_in_strings_and_under_secret_names():
    token = SAMPLES["github"][1]
    value = {"password": "x", "db": [{"apiKey": 1234, "note": f"use {token}"}], token: 1, "token_budget": 2000}
    assert redact_json(value) == {
        "password": MASK,
        "db": [{"apiKey": MASK, "note": f"use {MASK}"}],
        MASK: 1,
        "token_budget": 2000,
    }
    assert value["password"] == "x"


def test_json_settings_are_left_alone():
    value = {"auth": "OAuth", "password": None, "secret": True, "tokens": 120_000, "key": "editor", "api_key": "$KEY"}
    assert redact_json(value) == value


def test_a_json_value_named_by_its_sibling_is_masked():
    assert redact_json({"name": "DB_PASSWORD", "value": "x"}) == {"name": "DB_PASSWORD", "value": MASK}


def test_keys_that_mask_alike_keep_their_values():
    assert list(redact_json({SAMPLES["github"][1]: 1, SAMPLES["npm"][1]: 2}).values()) == [1, 2]


@pytest.mark.parametrize(("depth", "innermost"), [(32, "kept"), (33, MASK)])
def test_json_too_deep_to_check_is_masked(depth, innermost):
    nested = json.loads("[" * depth + '"kept"' + "]" * depth)
    assert redact_json(nested) == json.loads("[" * 32 + f'"{innermost}"' + "]" * 32)


@pytest.mark.parametrize(
    "text",
    [
        "Use pnpm in the user page",
        "cd /home/user/projects/shop-frontend-app && npm i @types/node@20",
        "git checkout 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "curl -s http://localhost:3000/health",
    ],
)
def test_ordinary_text_compiles_no_pattern(text):
    script = (
        "import re, sys; re.compile = None; from th_memory_core.redaction import redact; print(redact(sys.argv[1]))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, text], text=True).strip() == text


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        *(
            (text, noise(36))
            for text in (
                "Here is my API key:\n\n<>",
                "API的key：“<>”",
                "Verification Token\n<>",
                "the db pass is <>",
                "appSecret || '<>'",
                "gh secret set NAME --body <>",
                "try this one: <>",
                "คีย์อันใหม่\n<>",
            )
        ),
        *(
            (text, "Zx1fake0" + "Kq77Lm!")
            for text in (
                "Remember the staging credentials: deploy / <>",
                "the creds are admin:<>",
                "the test account: qa@example.invalid / <>",
                "I log in to Grafana as ops with <>",
                "จำไว้ว่าล็อกอินด้วย admin / <>",
                "User name,Password,Console\ndeploy,<>,none",
                "| user | password |\n|---|---|\n| admin | <> |",
                "The new password, as agreed, stays <>",
            )
        ),
        ("Twilio auth token <>", noise(32, "0123456789abcdef")),
        ("DB_PASSWORD=<>", "$" + noise(14)),
        ("password: <>", f"%{noise(6)}%{noise(7)}"),
    ],
)
def test_a_secret_is_masked_wherever_its_label_stands(text, secret):
    assert redact(text.replace("<>", secret)) == text.replace("<>", MASK)


@pytest.mark.parametrize("secret", ["blue-river-4821", "winter_garden_77", "dev-token-123", "quiet-otter-parade"])
@pytest.mark.parametrize(
    "text",
    [
        *(
            form.replace("LABEL", label)
            for label in ("token", "secret", "password", "key", "ADMIN_TOKEN", "apiKey")
            for form in ("LABEL=<>", "LABEL: <>", "LABEL = '<>'", '{"LABEL": "<>"}', "run --LABEL <> -v")
        ),
        "the admin token is <>",
        "Authorization: Bearer <>",
        "Authorization: <>",
        "log in with token <> please",
        "password for Jenkins: <>",
        "I rotated the token, the new one is <>",
        "Here is the token:\n```\n<>\n```",
        "| service | token |\n|---|---|\n| ci | <> |",
        "| admin token | <> |",
        "<> is the deploy token",
        "<> (staging password)",
        "<> 这是密钥",
        "<> คือรหัสผ่าน",
        "โทเค็นของบอทคือ <> นะ",
        "โทเคนสำหรับ deploy: <>",
        "管理员的token是<>，别外传",
        "把密钥改成了 <>",
        "İİİİİİİİİİİİİİİİİİİİİİİİİİİİİİİİİİ\ntoken=<>\nend",
    ],
)
def test_words_after_a_plain_label_are_a_secret(text, secret):
    assert redact(text.replace("<>", secret)) == text.replace("<>", MASK)


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("secret=<>", "staging-shared-2026"),
        ("token: <>", "sunflower"),
        ("our webhook secret is <>, keep it", "quietmountain"),
        ("passphrase: <>", "correct horse battery staple"),
        ("The wifi password is <> for now", "purple monkey dishwasher"),
        ("口令：<>", "芝麻开门"),
        ("รหัสผ่านคือ <>", "แมวดำกินปลา"),
        ("<>智谱", f"{noise(32, '0123456789abcdef')}.{noise(16)}"),
        ("| Variable | Value |\n|---|---|\n| API_TOKEN | <> |", "kingfisher"),
    ],
)
def test_plain_words_and_phrases_are_secrets_too(text, secret):
    assert redact(text.replace("<>", secret)) == text.replace("<>", MASK)


@pytest.mark.parametrize(
    "text",
    [
        "// Token: 0x04001F3B RID: 7995",
        '"recordKey": "123e4567-e89b-12d3-a456-426614174000"',
        '"appointmentKey": "123e4567-e89b-12d3-a456-426614174000"',
        "token: accessToken,",
        "self.token = fetched",
        "cache[token] = listener",
        "key: certs/server",
        "key: home-page-hero",
        'key: "ArrowLeft"',
        "issue key: SHOP-1234",
        "secret: <base64 value>",
        "GH_TOKEN=ghp_xxx",
        "echo ${API_KEY:+set}",
        "Set the API key:\n\n```bash\nmake keys\n```",
        "the token is short-lived",
        "the token is refreshed automatically every hour",
        "The key is to keep functions small",
        "Token: the smallest unit of text",
        "| Secret | Use |\n|---|---|\n| DEPLOY_KEY | releases |",
        "|Model|Tokens|\n|---|---|\n|small-3-preview|$5.00|$15.00|",
        "密码是必填的",
        "密码：请输入密码",
        "รหัสผ่านคืออะไร",
    ],
)
def test_code_paths_placeholders_and_sentences_after_a_label_stay(text):
    assert redact(text) == text


FRAGMENTS = [
    *(text.replace("<>", secret) for text, secret in SAMPLES.values()),
    *("password", "token", " is ", "คือ", "รหัสผ่าน", "://", "--", "Bearer ", "[other] ", " = ", WORD, MASK, "word"),
    *"=:@\"'\\ \n,;&$.()",
]
tangles = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=12).map("".join)


@settings(max_examples=400)
@given(tangles)
def test_masking_twice_changes_nothing_more(text):
    assert redact(redact(text)) == redact(text)


@given(st.text(), st.sampled_from(["github", "aws", "jwt", "google"]), st.text())
def test_a_token_is_masked_in_any_surroundings(before, name, after):
    token = SAMPLES[name][1]
    assert token not in redact(f"{before} {token} {after}")


@given(
    st.recursive(
        st.none() | st.integers() | tangles,
        lambda inner: st.lists(inner) | st.dictionaries(tangles, inner),
        max_leaves=8,
    )
)
def test_masked_json_is_still_json_and_settled(value):
    masked = redact_json(value)
    assert redact_json(json.loads(json.dumps(masked))) == masked
