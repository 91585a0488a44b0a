import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import get_commands

from studyserver import environment, home
from tests.services.installation import Installation


@pytest.mark.parametrize(
    ("given", "origin"),
    [
        ("", "http://127.0.0.1:8000"),
        (" HTTPS://Studies.Example.org:443/ ", "https://studies.example.org"),
        ("http://[::1]:8080", "http://[::1]:8080"),
    ],
)
def test_the_public_url_becomes_an_origin(monkeypatch, given, origin):
    monkeypatch.setenv("PUBLIC_URL", given)
    assert environment.public_url().geturl() == origin


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PUBLIC_URL", "studies.example.org"),
        ("PUBLIC_URL", "https://example.org/studies"),
        ("PUBLIC_URL", "https://example.org:port"),
        ("DATABASE_URL", "mysql://me:hunter2@localhost/studies"),
        ("DATABASE_URL", "postgres://me:hunter2/x@localhost/studies"),
        ("DATABASE_URL", "postgres://me:hunter2@localhost"),
        ("REDIS_URL", "localhost:6379"),
        ("S3_URL", "studies"),
        ("MAX_UPLOAD_MB", "2 GB"),
    ],
)
def test_a_wrong_setting_is_named_without_its_password(monkeypatch, tmp_path, name, value):
    monkeypatch.setenv(name, value)
    read = {
        "PUBLIC_URL": environment.public_url,
        "DATABASE_URL": lambda: environment.database(tmp_path),
        "REDIS_URL": environment.redis_url,
        "S3_URL": environment.storage,
        "MAX_UPLOAD_MB": lambda: environment.count(name, 1),
    }
    with pytest.raises(ImproperlyConfigured, match=f"^{name} must") as refusal:
        read[name]()
    assert "hunter2" not in str(refusal.value)


def test_options_in_the_database_url_are_kept(monkeypatch, tmp_path):
    monkeypatch.setenv("DATABASE_URL", "postgres://me:a%2Fb@db:5433/studies?sslmode=require")
    config = environment.database(tmp_path)
    assert (config["PASSWORD"], config["PORT"], config["OPTIONS"]["sslmode"]) == ("a/b", 5433, "require")


def test_a_home_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ImproperlyConfigured, match="XAISTUDY_HOME"):
        home.make_home(str(tmp_path / "file"))


def test_each_home_has_a_private_key_of_its_own_that_stays(tmp_path):
    first, second = (home.make_home(str(tmp_path / name)) for name in "ab")
    assert home.secret_key(first) == home.secret_key(first) != home.secret_key(second)
    assert (first / "secret_key").stat().st_mode & 0o077 == 0


def test_a_command_gives_one_line_for_a_wrong_setting(tmp_path):
    refused = Installation(tmp_path / "home", XAISTUDY_DEVICE="gpu").run("serve")
    assert refused.returncode == 1
    assert refused.stderr == "A setting is wrong: XAISTUDY_DEVICE must be auto, cpu, cuda or cuda:N, not 'gpu'.\n"


def test_the_deployment_checks_are_clean_under_https_with_none_silenced(tmp_path):
    installation = Installation(tmp_path / "home", PUBLIC_URL="https://studies.example.org")
    assert "no issues (0 silenced)" in installation.command("check", "--deploy", "--fail-level", "WARNING")


def test_under_https_plain_requests_are_redirected_except_for_the_health_check(tmp_path):
    printed = Installation(tmp_path / "home", PUBLIC_URL="https://studies.example.org").python(
        "from surveys.database import prepare_database; prepare_database(); "
        "from django.test import Client; client = Client(HTTP_HOST='localhost'); "
        "print(client.get('/admin/login/')['Location'], client.get('/health/').status_code, "
        "client.get('/admin/login/', HTTP_X_FORWARDED_PROTO='https').cookies['csrftoken']['secure'])"
    )
    assert printed.split() == ["https://studies.example.org/admin/login/", "200", "True"]


def test_the_help_lists_our_commands_first_and_says_what_each_does(tmp_path):
    listed = Installation(tmp_path / "home").command("--help").split("\n\n")[1].splitlines()
    described = dict(line.split(maxsplit=1) for line in listed)
    assert described.keys() == {name for name, app in get_commands().items() if app == "surveys"}
    assert described["serve"].startswith("Migrate, then run the web server")
