import base64
import json
import string

import pytest

from prgate.masking import mask
from tests.fakes.credentials import armoured, github_token, key_lines, noise
from tests.fakes.snapshot import details_of

HEX = "0123456789abcdef"


def is_held(path, text, before=None):
    return bool(details_of("secret", before or {}, dict.fromkeys(before or ()) | {path: f"{text}\n"}))


@pytest.mark.parametrize(
    "password", [noise(14), "Winter2031!", "Secret1234!", "Admin!", "t0p#s3cr3t", f"{noise(14)}7!9Qw"]
)
@pytest.mark.parametrize(
    "around",
    [
        '"Server=db.example.com;Database=shop;User Id=sa;Password={};"',
        "Driver=x;UID=sa;PWD={};Encrypt=yes",
        "jdbc:sqlserver://db.example.com;user=sa;password={}",
        "jdbc:postgresql://db.example.com/shop?password={}&ssl=true",
        'connect("host=db.example.com dbname=shop password={} sslmode=require")',
        "host=db.example.com password='{}'",
        'sql.Open("mysql", "shop:{}@tcp(db.example.com:3306)/shop")',
        "postgres://shop:{}@db.example.com/shop",
        "shop:{}@(db.example.com)/shop",
        "jdbc:oracle:thin:shop/{}@db.example.com:1521/shop",
        "curl -s -u shop:{} https://example.com",
    ],
)
def test_the_password_of_a_connection_string_is_masked_and_holds(around, password):
    text = around.format(password)
    assert mask(text) in (
        around.format(f"[masked {kind}]") for kind in ("password", "url-password", "url-token")
    )
    assert is_held("settings.py", text)


def test_a_password_with_a_dot_is_not_taken_for_an_attribute():
    around = "Server=db.example.com;User Id=sa;Password={};"
    assert mask(around.format("Winter.Sun2031")) == around.format("[masked password]")
    assert mask(around.format("config.dbPw")) == around.format("config.dbPw")


@pytest.mark.parametrize("value", [f"zq_live_{noise(32)}", noise(32, HEX), noise(40) + "=="])
@pytest.mark.parametrize(
    "around",
    [
        'ACME_API_KEY = "{}"',
        "ACME_TOKEN={}",
        '{{"clientSecret": "{}"}}',
        "  password: {}",
        "deploy --token {}",
        "- name: ACME_TOKEN\n  value: {}",
        'token := "{}"',
        'const apiKey: string = "{}";',
        'os.environ["ACME_SECRET"] = "{}"',
        'getenv("ACME_TOKEN", "{}")',
        'env("ACME_TOKEN", default="{}")',
        'getenv("ACME_TOKEN") or "{}"',
        'process.env.ACME_TOKEN || "{}";',
        'process.env["ACME_TOKEN"] ?? "{}";',
        'api_key: str = Field(default="{}")',
        'jwtSecret = []byte("{}")',
        'API_KEYS = ["{}"]',
        "ENV.fetch('ACME_TOKEN') {{ '{}' }}",
        '{{"name": "ACME_TOKEN", "value": "{}"}}',
        "curl -H 'Authorization: Bearer {}'",
    ],
)
def test_a_random_value_that_is_given_to_a_secret_name_is_masked_and_holds(around, value):
    assert mask(around.format(value)) == around.format("[masked secret]")
    assert is_held("settings.py", around.format(value))


@pytest.mark.parametrize(
    "alphabet", [HEX, string.ascii_lowercase + string.digits, string.ascii_letters + string.digits]
)
def test_nearly_every_random_value_is_recognised(alphabet):
    lines = [f"token = '{noise(24, alphabet, seed)}'" for seed in range(300)]
    assert sum(mask(line) == line for line in lines) <= 9


@pytest.mark.parametrize(
    "text",
    [
        'key = "settings.notifications.emailDigest2"',
        'token = "AES_256_GCM_SHA384"',
        "password = request.form.getPassword2FA(user)",
        "secret_key = base64UrlEncodedSigningKey",
        "connect(host=host, user=user, password=db_pw)",
        "Server=db;User Id=sa;Password=${DB_PASSWORD};",
        'f"host={host} password={secret} dbname=shop"',
        'fmt.Sprintf("%s:%s@tcp(%s)/", user, password, host)',
        f'public_key = "{noise(40)}"',
        f'key_id = "{noise(40)}"',
        f'"src/auth/token.ts": "{noise(40, HEX)}"',
        'TOKEN_ALPHABET = "23456789BCDFGHJKMNPQRTVWXY"',
        f'monkey = "{noise(40)}"',
        f'token = "{noise(20)}$(reboot)"',
        f'token = "{noise(20)}; reboot"',
        f"token = {noise(20)}(payload)",
    ],
)
def test_names_code_and_public_values_stay_visible(text):
    assert mask(text) == text


def jwt(role):
    parts = (json.dumps(part).encode() for part in ({"alg": "HS256"}, {"role": role}))
    return ".".join([*(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts), noise(43)])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".env.example", "DATABASE_URL=postgres://shop:shop_password@pg.example.com/shop"),
        (".env.example", "DATABASE_URL=postgres://shop:devpassword123@pg.example.com/shop"),
        (".env.example", "DATABASE_URL=postgres://shop:P@ssw0rd@pg.example.com/shop"),
        (".env.template", "DB=Server=sql.example.com;User Id=sa;Password=YourStrong!Passw0rd;"),
        ("main.go", 'dsn := "host=localhost user=shop password=gorm dbname=shop"'),
        ("settings.py", "postgres://shop:shop_password@localhost/shop"),
        ("src/client.ts", f"createClient(url, '{jwt('anon')}')"),
        ("src/list.ts", f"key: '{noise(24)}'"),
        ("docs/webhooks.mdx", f'"token": "{noise(24)}"'),
        ("tests/test_a.py", f"token = '{noise(24)}'"),
    ],
)
def test_a_development_or_public_value_is_masked_but_does_not_hold(path, text):
    assert "[masked " in mask(text)
    assert not is_held(path, text)


def test_a_real_looking_value_holds_wherever_it_is():
    assert is_held(".env.example", f"postgres://shop:{noise(16)}@localhost/shop")
    assert is_held("src/client.ts", jwt("service_role"))


def test_a_secret_that_is_only_moved_or_reformatted_does_not_hold():
    token, key = github_token(), "\n".join(armoured(key_lines()))
    assert not is_held("b.py", f'TOKEN = (\n    "{token}"\n)', {"a.py": f"token = '{token}'\n"})
    assert not is_held("key.json", json.dumps("\n".join(armoured(key_lines(width=76)))), {"key.pem": key})
    assert is_held("key.pem", "\n".join(armoured(key_lines(1100))), {"key.pem": key})
