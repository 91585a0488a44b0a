"""Checks that need `docker compose` (no engine) and `caddy`: pytest tests/services/compose_checks.py"""

import json
import os
import re
import shutil
import subprocess

import pytest
import requests

from tests.docs.pages import PAGES, code_of
from tests.services.installation import Installation
from tests.services.processes import free_port, listens
from tests.services.stack import BASE_ENVIRONMENT, ROOT, SERVICES

COMPOSE = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
PASSWORDS = {"POSTGRES_PASSWORD": "one", "REDIS_PASSWORD": "two"}


def config(*overrides, **variables):
    files = [part for name in ("", *overrides) for part in ("--file", ROOT / f"docker-compose{name}.yml")]
    command = [*COMPOSE, "--env-file", ROOT / ".env.example", *files, "config", "--format", "json"]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


@pytest.mark.parametrize("overrides", [(), (".gpu",), (".https",), (".gpu", ".https")])
def test_compose_accepts_the_files(overrides):
    result = config(*overrides, PUBLIC_URL="https://studies.example.org", **PASSWORDS)
    assert (result.returncode, result.stderr) == (0, "")
    services = json.loads(result.stdout)["services"]
    assert ("proxy" in services, "deploy" in services["worker"]) == (".https" in overrides, ".gpu" in overrides)
    assert services["web"]["environment"]["PUBLIC_URL"] == "https://studies.example.org"


@pytest.mark.parametrize(
    "command", [each for page in PAGES for each in code_of(page, "sh") if "docker compose" in each]
)
def test_compose_knows_the_options_and_services_of_the_manuals_commands(command):
    action, options, rest = re.fullmatch(r"docker compose (\w+)((?: -\S+)*) ?(.*)", command).groups()
    result = subprocess.run([*COMPOSE, action, *options.split(), "--help"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert f"docker compose {action} " in result.stdout
    named = re.findall(r"(\w+):", rest) if action == "cp" else rest.split()[: 1 if action in ("exec", "run") else None]
    assert set(named) <= set(SERVICES)


def test_compose_refuses_to_start_without_passwords():
    assert "set it in .env" in config().stderr


def test_the_proxy_gets_ipv6_clients_own_addresses_unless_the_machine_has_no_ipv6():
    variables = PASSWORDS | {"PUBLIC_URL": "https://studies.example.org"}
    for given, enabled in ({}, True), ({"ENABLE_IPV6": "false"}, False):
        parsed = json.loads(config(".https", **variables, **given).stdout)
        assert list(parsed["services"]["proxy"]["networks"]) == ["default"]
        assert parsed["networks"]["default"].get("enable_ipv6", False) is enabled


def test_the_image_s_options_come_from_the_env_file():
    options = {"EXTRA_PACKAGES": "captum timm", "TORCH_INDEX_URL": "https://wheels.example.org/cpu"}
    services = json.loads(config(**PASSWORDS, **options).stdout)["services"]
    assert [services[name]["build"]["args"] for name in ("web", "worker")] == [options] * 2


@pytest.mark.parametrize("ending", ["", "/"])
def test_the_proxy_serves_https_passes_on_the_address_and_logs_no_request(stack, tmp_path, ending):
    port, web_port, token = free_port(), free_port(), "0123456789abcdef" * 2
    url = f"https://127.0.0.1:{port}"
    # The printed configuration still has each literal dollar doubled.
    shipped = json.loads(config(".https", PUBLIC_URL=url + ending, **PASSWORDS).stdout.replace("$$", "$"))
    service, caddyfile = shipped["services"]["proxy"], shipped["configs"]["caddyfile"]["content"]
    # A certificate of its own making, loopback only, and less patience.
    here = "admin off\nlocal_certs\nskip_install_trust\ndefault_bind 127.0.0.1\nauto_https disable_redirects"
    caddyfile = caddyfile.replace("admin off", here).replace("web:8000", f"127.0.0.1:{web_port}").replace("30s", "1s")
    (tmp_path / "Caddyfile").write_text(caddyfile)
    server = Installation(tmp_path / "home", PUBLIC_URL=url + ending).serve(stack, port=web_port)
    command = [part.replace("/etc/caddy", str(tmp_path)) for part in service["command"]]
    proxy = stack.run(command, "proxy", BASE_ENVIRONMENT | service["environment"] | {"HOME": str(tmp_path)})
    proxy.wait_until(lambda: listens(port) and "certificate obtained" in proxy.log.read_text())
    browser = requests.Session()
    browser.trust_env, browser.verify = False, str(next(tmp_path.rglob("root.crt")))

    def log_in(password, **headers):
        browser.get(f"{url}/admin/login/").raise_for_status()
        form = {"username": "admin", "password": password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        return browser.post(f"{url}/admin/login/?next=/admin/", form, headers={"Origin": url} | headers)

    assert log_in(server.log.read_text().partition("Password:")[2].split()[0]).url == f"{url}/admin/"
    browser.cookies.clear()
    claims = [{"X-Forwarded-For": f"203.0.113.{number}"} for number in range(5)]
    assert [log_in("wrong", **claim).status_code for claim in claims][-1] == 429

    server.stop()
    assert browser.get(f"{url}/p/{token}/").status_code == 502
    assert not [word for word in (token, "remote_ip") if word in proxy.log.read_text()]
