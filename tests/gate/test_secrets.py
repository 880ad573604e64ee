"""Every key here is invented, and put together at run time so that no scanner takes it for a leak."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.vaults import files_holding

from nianlun.language.secrets import MASK, find_secret, mask
from nianlun.model.errors import Refused

NOISE = "q7Zx2Lm9Vb4Nc8Rt1Yw6Ks3Hd5Jf0PgA"
KEYS = [
    "sk-" + NOISE,
    "sk-proj-" + NOISE,
    "sk-" + "a" * 32,
    "ghp_" + NOISE + "abcd",
    "github_pat_" + NOISE,
    "AKIA" + NOISE[:16].upper(),
    "AIza" + NOISE + "abc",
    "xoxb-" + "1234567890-" + NOISE,
    "hf_" + NOISE,
    "LTAI" + NOISE[:18],
    "sk_live_" + NOISE,
    f"eyJ{NOISE}.eyJ{NOISE}.{NOISE}",
]
SAID = [
    ("密码是{}", "床前明月光"),
    ("支付密码六个八：{}", "888888"),
    ("sshpass -p {} ssh host", "Hunt3r22"),
    ("curl -u bob:{} https://x.example", "Sw0rdf1sh"),
    ("<password>{}</password>", "Xy77!abc"),
    ("我的密码是{}", "hunter22"),
    ("数据库密码是{}，别告诉别人", "Tr0ub4dor&3"),
    ("WiFi密码：{}", "sunshine"),
    ("密碼為 {}", "abc123456"),
    ("邮箱密码改成了{}", "Zx!99812"),
    ("门锁密码{}", "839201"),
    ("银行卡密码是{}", "８３９２０１"),
    ("密码是{}", "八三九二零一"),
    ("密码是“{}”", "芝麻开门"),
    ("密码（测试环境）是 {}", "p@ssw0rd"),
    ("{}是我的密码", "abc12345"),
    ("口令为{}", "open4me"),
    ("My password is {}.", "swordfish"),
    ("my password is {}", "correct horse battery staple"),
    ("The password for the staging database is {}", "Xy7!kkq2"),
    ("I changed my password to {} yesterday", "Blue#Sky9"),
    ("{} is my password.", "hunter22"),
    ("the PIN is {}", "4821"),
    ("DB_PASSWORD={}", "s3cr3tpass"),
    ('{{"password": "{}"}}', "let me in"),
    ("**Password:** {}", "hunter22"),
    ("run with --password {}", "hunter22"),
    ("mysql -u root -p{} shop", "hunter22"),
    ("postgres://app:{}@db.internal/shop", "hunter22"),
    ("Authorization: Bearer {}", NOISE),
    ("api_key = '{}'", NOISE.lower()),
    ("aws_secret_access_key={}", NOISE + "/abc+def"),
    ("高德的key是{}", NOISE),
    ("访问令牌是{}", NOISE),
    ("the token is {}", NOISE),
    ("助记词是 {}", "apple river stone cloud tiger lemon paper glass horse night ocean table"),
    ("-----BEGIN RSA " + "PRIVATE KEY-----\nProc-Type: 4\n{}\n-----END RSA " + "PRIVATE KEY-----", NOISE),
    ("-----BEGIN OPENSSH " + "PRIVATE KEY-----\n{}", NOISE),
]
HARMLESS = [
    "密码是公司统一分配",
    "密码是区分大小写的",
    "流量密码是真诚分享",
    "密码错误次数：100000",
    "Use password=<your password> in the config",
    "用户总是忘记密码",
    "密码是敏感信息，不要写进日志",
    "密码是用 bcrypt 加密的",
    "密码是 bcrypt 哈希",
    "密码是1Password里存的",
    "密码长度为 8-20 位",
    "密码为 16 位随机字符",
    "密码每 90 天换一次",
    "密码管理器是 Bitwarden",
    "密码管理器是 Enpass",
    "密码重置页面是 reset.html",
    "密码服务的端口是 8443",
    "密码学课本是 2019 版",
    "密钥存放在 ~/.ssh/id_ed25519",
    "The password is stored in the team vault",
    "The password is required.",
    "Her password is weak",
    "The password is at least 12 characters long",
    "password: ${DB_PASSWORD}",
    "password = os.environ['DB_PASSWORD']",
    "Send the password to Alice",
    "The password reset flow is broken",
    "The API key is in OPENAI_API_KEY",
    "max token is 128000",
    "The token is short-lived",
    "The cache key is user:12345:profile",
    "The idempotency key is 550e8400-e29b-41d4-a716-446655440000",
    "Fixed in commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "订单号是 202701041234567890123",
    "task-management-system-redesign-notes",
    "sk-learn-compatible-estimator-wrapper",
    "postgres://user:password@localhost:5432/db",
    "Use Bearer authentication for the API",
    "We pin numpy to 2.1.0",
    "pwd is /home/app",
]


@pytest.mark.parametrize("key", KEYS)
def test_a_key_glued_to_chinese_is_masked(key):
    assert mask(f"我的是{key}别外传") == f"我的是{MASK}别外传"


@pytest.mark.parametrize(("frame", "secret"), SAID)
def test_a_secret_said_in_words_is_found_and_its_masked_form_can_be_saved(frame, secret):
    text = frame.format(secret)

    assert find_secret(text)
    assert not any(part in mask(text) for part in secret.split() if len(part) > 3)
    assert find_secret(mask(text)) is None


@pytest.mark.parametrize("text", HARMLESS)
def test_talk_about_secrets_passes(text):
    assert (find_secret(text), mask(text)) == (None, text)


@pytest.mark.parametrize(
    "unit", ["password=", "密码是", "eyJ-", "sk-", "a", " ", "://a:", "-----BEGIN PRIVATE KEY-----", "mysql ", "key=$("]
)
def test_a_secret_is_found_after_a_long_run_of_near_misses(unit):
    text = unit * (200_000 // len(unit)) + "。然后 " + KEYS[0]

    assert NOISE not in mask(text)


@given(st.text(max_size=30), st.text(max_size=30), st.sampled_from(KEYS))
def test_a_key_is_masked_wherever_it_stands(before, after, key):
    assert key not in mask(f"{before} {key} {after}")


@pytest.mark.field_report(25)
@pytest.mark.parametrize("field", ["text", "quote", "title", "summary", "ref", "speaker", "tags", "words"])
def test_a_secret_in_any_field_reaches_no_file_and_no_message(vault, tmp_path, field):
    leak = f"密钥{KEYS[0]}在这里"
    saved = vault.run("remember", **{"text": "部署说明", field: [leak] if field in ("tags", "words") else leak})

    assert saved.status == "refused"
    assert NOISE not in saved.message
    assert files_holding(NOISE, tmp_path) == []


@pytest.mark.field_report(25)
def test_a_password_reaches_neither_the_inbox_nor_a_revision(vault, tmp_path):
    known = vault.remember("用户常用邮箱是 QQ 邮箱", kind="user")
    chat = vault.chat("c")
    chat.context("邮箱密码是Zx!99812")

    assert chat.run("remember", text="邮箱密码是Zx!99812", kind="user").status == "refused"
    with pytest.raises(Refused):
        chat.run("revise", id=known.id, text="邮箱密码是Zx!99812")
    with pytest.raises(Refused):
        chat.run("archive", id=known.id, quote="邮箱密码是Zx!99812")
    assert files_holding("Zx!99812", tmp_path) == []


def test_the_owner_adds_patterns_of_their_own():
    assert mask("工号 EMP-00123 已离职", [r"EMP-\d{5}"]) == f"工号 {MASK} 已离职"


@pytest.mark.parametrize(
    "fields",
    [
        {"text": "开机密码和手机一样，都是199508"},
        {"text": "支付密码是六个8"},
        {"text": "pw: Tr0ub4dor&3"},
        {"text": "密码是\u200babc12345"},
        {"text": "Zebra9911", "title": "邮箱密码"},
    ],
)
def test_a_password_is_refused_at_some_distance_from_its_label(vault, fields):
    assert vault.remember(**fields).status == "refused"
