import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Each fake brings its own fixtures.
pytest_plugins = [
    f"tests.fakes.{path.stem}"
    for path in sorted((Path(__file__).parent / "fakes").iterdir())
    if path.name[0] not in "_." and (path.suffix == ".py" or (path / "__init__.py").exists())
]
pytest.register_assert_rewrite("tests.fakes")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# No test may find a real key, account or host. Port 9 of loopback refuses at once.
for name in list(os.environ):
    ours = name.startswith(
        (
            "PRGATE_",
            "GITHUB_",
            "GH_",
            "AWS_",
            "OPENROUTER_",
            "TYPESAFE_",
            "OPENAI_",
            "ANTHROPIC_",
        )
    )
    if ours and not name.startswith("PRGATE_TEST_"):
        del os.environ[name]
os.environ |= {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "SAM_CLI_TELEMETRY": "0",
    "GITHUB_API_URL": "http://127.0.0.1:9",
    "GH_CONFIG_DIR": os.devnull,
}


@pytest.fixture(autouse=True)
def cache_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("PRGATE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def no_npm_registry(monkeypatch):
    """A test that changes a .js file fetches nothing. One that runs the file uses `sandbox`."""
    monkeypatch.setattr("prgate.referee.javascript.registry.find_npm", lambda: None)
    for name in ("NPM_CONFIG_REGISTRY", "npm_config_registry"):
        monkeypatch.delenv(name, raising=False)


def _folder(variable, holds):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name a folder of {holds}")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def test_data():
    return _folder("PRGATE_TEST_DATA", "recorded data")


@pytest.fixture(scope="session")
def clones():
    return _folder("PRGATE_TEST_CLONES", "clones, as OWNER/NAME")
