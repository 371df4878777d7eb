"""The rules for secrets that say what they are: vendors' tokens and JWTs. Each is one long word."""

from __future__ import annotations

from th_memory_core.redaction.rule import Keywords, Rule
from th_memory_core.redaction.secret_spans import password, vendor_token

_WEBHOOK = r"(?:hooks\.slack\.com/[a-z]++|discord(?:app)?\.com/api/webhooks)"


def _vendor(name: str, keywords: str, prefix: str, tail: str) -> Rule:
    # The second look-behind admits a token after an escaped line break or a URL-encoded sign.
    start = r"(?:(?<![A-Za-z\d])|(?<=\\[nt])|(?<=%3[AD]))"
    return Rule(name, keywords, vendor_token, f"{start}(?:{prefix})(?P<tail>{tail})")


def _has_id_dot(lines: str) -> bool:
    return any(len(part) >= 32 and not part[-32:].strip("0123456789abcdef") for part in lines.split(".")[:-1])


FORMATS = (
    Rule("jwt", "eyj", vendor_token, r"(?<![\w-])eyJ(?P<tail>[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]++){0,3})"),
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
    Rule("id-dot-key", ".", vendor_token, r"(?<![^\W_])[\da-f]{32}\.(?P<tail>(?![a-z]{16})[^\W_]{16})\b", _has_id_dot),
    Rule("telegram", ":aa", vendor_token, r"(?<!\d)\d{8,12}:AA(?P<tail>[\w-]{30,})"),
    Rule("webhook-url", "hooks.slack|/api/webhooks/", password, _WEBHOOK + r"/(?P<secret>[\w/-]{20,})"),
)
PREFIXES = Keywords(keyword for each in FORMATS for keyword in each.keywords)
