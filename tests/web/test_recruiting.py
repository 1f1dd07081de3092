"""Whole sessions through an HTTPS proxy and mocks of Prolific's and MTurk's pages, all on loopback."""

import csv
import socket
import subprocess
import time
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode

import pytest

from tbrl.interfaces.cli.main import main
from tbrl.interfaces.web.export import export_tables
from tbrl.interfaces.web.recruiting import DEFAULT_ID_PARAMETERS, format_links, parse_visit
from tbrl.interfaces.web.server import parse_public_url

expect = pytest.importorskip("playwright.sync_api").expect

BLOCK_STORAGE = """Object.defineProperty(window, "localStorage", {
  get() { throw new DOMException("Access is denied", "SecurityError"); },
})"""
NGINX_CONFIGURATION = """\
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate certificate.pem; ssl_certificate_key key.pem;
    location /study/ {{ proxy_pass {upstream}; proxy_set_header Host $http_host; }}
  }}
}}
"""


class PlatformHandler(BaseHTTPRequestHandler):
    """Serves `server.html`, and keeps the path and fields of each form in `server.submissions`."""

    def do_GET(self):
        self.send_html(self.server.html)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.submissions.append((self.path, dict(parse_qsl(body))))
        self.send_html("<h1>Submitted</h1>")

    def send_html(self, html):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(f'<!doctype html><link rel="icon" href="data:,">{html}'.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def platform():
    with ThreadingHTTPServer(("127.0.0.1", 0), PlatformHandler) as server:
        server.origin, server.submissions = f"http://127.0.0.1:{server.server_port}", []
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def proxy_url(yard_experiment, find_program, tmp_path_factory):
    """nginx with a self-signed certificate. Its host is another site than the mock platform's."""
    directory = tmp_path_factory.mktemp("nginx")
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    command = [find_program("openssl"), *options.split(), "-keyout", "key.pem", "-out", "certificate.pem"]
    subprocess.run(command, cwd=directory, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (directory / "nginx.conf").write_text(NGINX_CONFIGURATION.format(port=port, upstream=yard_experiment.url))
    with subprocess.Popen(
        [find_program("nginx"), "-p", directory, "-c", "nginx.conf", "-e", "stderr"]
    ) as nginx:
        while not (directory / "nginx.pid").exists():
            assert nginx.poll() is None
            time.sleep(0.01)
        yield f"https://localhost:{port}/study/"
        nginx.terminate()


def play_session(page, frame):
    """Play from the welcome dialog to the last screen, and return the completion code."""

    def perform_turn(action, *arguments):
        turn = frame.locator("body").get_attribute("data-turn")
        action(*arguments)
        frame.locator(f"body:not([data-turn='{turn}'])").wait_for()

    perform_turn(frame.get_by_text("Begin", exact=True).click)
    frame.locator("#give-up").click()
    perform_turn(frame.get_by_text("Really give up?").click)
    for key in ("Enter", "Enter", "ArrowUp", "Enter"):
        perform_turn(page.keyboard.press, key)
    for slider in frame.locator(".scale input").all():
        slider.press("ArrowRight")
    perform_turn(page.keyboard.press, "Enter")
    return frame.locator(".code").text_content()


def read_participant_row(server, name):
    export_tables(server.output_directory)
    rows = csv.DictReader((server.output_directory / "participants.csv").read_text().splitlines())
    return next(row for row in rows if row["participant"] == name)


def test_prolific_substitutes_the_printed_link(yard_experiment, proxy_url, platform, open_page):
    link = yard_experiment.process.stdout.readline().split()[-1]
    assert link.startswith("https://localhost:8443/study/?")
    values = {"PROLIFIC_PID": "5f1a", "STUDY_ID": "60b2", "SESSION_ID": "0c3d"}
    for name, value in values.items():
        link = link.replace("{{%" + name + "%}}", value)
    platform.html = f'<a href="{escape(proxy_url + link.partition("/study/")[2])}">Open study</a>'
    page = open_page(ignore_https_errors=True)
    page.goto(platform.origin)
    page.click("text=Open study")
    code = play_session(page, page)
    row = read_participant_row(yard_experiment, "5f1a")
    assert {name: row[f"url_{name}"] for name in values} == values
    assert (row["finished"], row["code"]) == ("True", code)


def test_mturk_previews_and_submits_in_a_frame_without_storage(
    yard_experiment, proxy_url, platform, open_page
):
    page = open_page(ignore_https_errors=True)
    page.add_init_script(BLOCK_STORAGE)
    frame = page.frame_locator("iframe")

    def open_hit(**parameters):
        source = escape(f"{proxy_url}?{urlencode({'hitId': 'H1', **parameters})}")
        platform.html = f'<iframe src="{source}" width="1200" height="600"></iframe>'
        page.goto(f"{platform.origin}/{time.monotonic_ns()}")

    before = set(yard_experiment.output_directory.rglob("*"))
    open_hit(assignmentId="ASSIGNMENT_ID_NOT_AVAILABLE")
    expect(frame.locator(".dialog")).to_contain_text("Accept the HIT to begin.")
    expect(frame.locator(".dialog")).to_contain_text("By taking part")
    expect(frame.locator(".dialog :is(button, input)")).to_have_count(0)
    assert set(yard_experiment.output_directory.rglob("*")) == before

    accepted = {"assignmentId": "3AB", "workerId": "A1W", "turkSubmitTo": platform.origin}
    open_hit(**accepted)
    code = play_session(page, frame)
    open_hit(**accepted)  # The new page has neither the storage nor the history entry of the first.
    frame.get_by_text("Submit HIT").click()
    expect(frame.locator("h1")).to_have_text("Submitted")
    assert platform.submissions == [("/mturk/externalSubmit", {"assignmentId": "3AB", "code": code})]
    row = read_participant_row(yard_experiment, "A1W")
    assert (row["url_assignmentId"], row["url_hitId"], row["code"]) == ("3AB", "H1", code)
    assert yard_experiment.join(query=urlencode(accepted | {"assignmentId": "other"})).status == 403


def test_a_placeholder_asks_for_the_id_and_keeps_the_other_parameters(yard_experiment, page):
    page.add_init_script(BLOCK_STORAGE)
    page.goto(yard_experiment.url + "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID=60b2")
    expect(page.locator(".dialog")).to_contain_text("placeholder")
    page.fill("input[type=text]", "typed")
    page.keyboard.press("Enter")
    expect(page.locator(".dialog button")).to_have_text("Begin")
    page.reload()
    expect(page.locator(".dialog button")).to_have_text("Begin")
    assert read_participant_row(yard_experiment, "typed")["url_STUDY_ID"] == "60b2"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("participant=ID&PROLIFIC_PID=5f1a", "5f1a"),
        ("participant=ID?PROLIFIC_PID=5f1a", "5f1a"),
        ("participant=ID&workerId=A1W", "A1W"),
        ("participant=ann&PROLIFIC_PID=5f1a", "ann"),
        ("participant=ID", "ID"),
        ("PROLIFIC_PID={{%PROLIFIC_PID%}}&PROLIFIC_PID=5f1a", "5f1a"),
        ("participant=ID&PROLIFIC_PID=%7B%7B%25PROLIFIC_PID%25%7D%7D", ""),
        ("participant=${e://Field/id}", ""),
        ("participant=%SURVEY_CODE%", ""),
        ("participant=+&workerId=A1W", "A1W"),
    ],
)
def test_the_id_is_the_first_real_one_in_the_url(query, expected):
    assert parse_visit(query, DEFAULT_ID_PARAMETERS).participant_id == expected


@pytest.mark.parametrize(
    ("origin", "is_accepted"),
    [
        ("https://www.mturk.com", True),
        ("https://workersandbox.mturk.com", True),
        ("https://www.mturk.com.example", False),
        ("javascript:alert(1)", False),
    ],
)
def test_only_mturk_receives_a_submission(origin, is_accepted):
    assert bool(parse_visit(urlencode({"turkSubmitTo": origin}), ()).submit_origin) == is_accepted


def test_prolifics_link_uses_a_custom_id_parameter():
    assert "https://lab.example/?pid={{%PROLIFIC_PID%}}&" in format_links("https://lab.example/", ["pid"])


@pytest.mark.parametrize(
    ("name", "host", "link"),
    [
        ("Lab.Example", "lab.example", "https://lab.example/"),
        ("lab.example:8443", "lab.example", "https://lab.example:8443/"),
        ("http://lab.example/study", "lab.example", "http://lab.example/study/"),
        ("2001:db8::1", "2001:db8::1", "https://[2001:db8::1]/"),
    ],
)
def test_a_public_name_may_have_a_scheme_a_port_and_a_path(name, host, link):
    assert (parse_public_url(name).host, str(parse_public_url(name))) == (host, link)


@pytest.mark.parametrize("name", ["", "lab example", "ftp://lab.example", "lab.example:port", "*.example"])
def test_a_public_name_that_cannot_match_is_refused(name, tmp_path, capsys):
    assert main(["play", "--experiment", "--out", str(tmp_path / "out"), "--public-name", name]) == 2
    assert "--public-name takes a host or a URL" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
