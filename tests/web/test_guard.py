import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from bukva.errors import UsageError
from bukva.web import guard

TOKEN = "a-token-of-some-length"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:9000"}, 200),  # through a tunnel
        ({"host": "[::1]:8000"}, 200),
        ({"origin": "http://127.0.0.1:8000", "sec-fetch-site": "same-origin"}, 200),
        ({"host": "other.example:8000"}, 403),
        ({"host": "localhost.other.example"}, 403),
        ({"host": "192.0.2.1"}, 403),
        ({"host": ""}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://127.0.0.1:8001"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"}, 403),
        ({"sec-fetch-site": "same-site", "sec-fetch-dest": "document"}, 403),
    ],
)
def test_other_origins_and_host_names_are_refused(client, headers, status):
    assert client.get("/api/batch/fields/1/image", headers=headers).status_code == status


def every_route(client):
    """Each method and path that the server describes, with a value in each of the path's parameters."""
    paths = client.app.openapi()["paths"]
    filled = {
        path: re.sub(r"\{\w+\}", "1", path.replace("{project}", "Гости").replace("{format}", "csv"))
        for path in paths
    }
    return [(method, filled[path]) for path, methods in paths.items() for method in methods]


def test_every_route_is_guarded(make_client, batch, project):
    client, locked = make_client(batch), make_client(batch, token=TOKEN)
    routes = every_route(client)
    assert {("post", "/api/forms/read"), ("delete", "/api/projects/Гости")} < set(routes)
    for method, path in routes:
        assert locked.request(method, path).status_code == 401
        for headers, status in (
            ({"origin": "http://other.example"}, 403),
            ({"host": "other.example"}, 403),
            ({"content-length": str(guard.MAX_SCAN_BYTES + 1)}, 413),
        ):
            assert client.request(method, path, headers=headers).status_code == status
    assert project.batch_file.exists()


def test_no_route_crashes_on_a_malformed_request(client, project, no_reading):
    client.headers["bukva-language"] = "ru"
    for method, path in every_route(client):
        if method != "delete" and not path.endswith("phone"):
            for body in (
                {"json": {"name": 5, "rows": 5}},
                {"json": [1]},
                {"files": {"file": ("x.png", b"?")}},
            ):
                answer = client.request(method, path, **body)
                assert answer.status_code < 400 or re.search("[а-я]{3}", answer.json()["detail"]), path


def test_a_link_from_elsewhere_opens_the_page(client):
    page = client.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"})
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert page.headers["cache-control"] == "no-store"


@pytest.mark.parametrize("path", ["/static/%2e%2e/app.py", "/static/..%2fapp.py", "/static/%00", "/docs"])
def test_no_other_file_is_served(client, path):
    assert client.get(path).status_code == 404


@pytest.mark.parametrize(
    "access", [{"host": "0.0.0.0"}, {"host": ""}, {"host": "::"}, {"host": "office"}, {"token": "short"}]
)
def test_another_address_needs_a_good_token(access):
    with pytest.raises(UsageError, match="token"):
        guard.Access(**access)


def test_the_token_opens_the_api(make_client, batch):
    client = make_client(batch, host="0.0.0.0", token=TOKEN)
    for path in ("/", "/?token=ключ", "/openapi.json", "/api/batch/table.csv", f"/api/batch?token={TOKEN}"):
        assert client.get(path).status_code == 401
    assert client.get("/api/batch", headers={"authorization": "Bearer wrong"}).status_code == 401
    client.headers["authorization"] = f"Bearer {TOKEN}"
    assert client.get("/api/batch", headers={"host": "192.0.2.1:8000"}).status_code == 200
    assert client.get("/api/batch", headers={"host": "other.example"}).status_code == 403


def test_a_body_of_no_stated_length_is_cut_off(client, monkeypatch):
    monkeypatch.setattr(guard, "MAX_UPLOAD_BYTES", 1000)
    upload = client.build_request("POST", "/api/read", files={"file": bytes(2000)})
    headers = {"content-type": upload.headers["content-type"]}
    refused = client.post("/api/read", content=iter([upload.read()]), headers=headers)
    assert refused.status_code == 413
    assert "limit" in refused.json()["detail"]


def announce(url, length):
    """Start an upload, and send none of its body."""
    connection = socket.create_connection(("127.0.0.1", httpx.URL(url).port), timeout=60)
    head = "POST /api/read HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data; boundary=x"
    connection.sendall(f"{head}\r\nContent-Length: {length}\r\n\r\n".encode())
    return connection


def test_a_large_upload_is_refused_unread_while_others_go_on(site, picture):
    url = site()
    with announce(url, 1000), announce(url, guard.MAX_UPLOAD_BYTES + 1) as large:
        assert large.recv(100).startswith(b"HTTP/1.1 413")
        answer = httpx.post(f"{url}api/read", files={"file": picture("Ж")}, timeout=120, trust_env=False)
        assert answer.json()[0]["text"] == "Ж"


def test_an_interrupt_ends_the_server_quietly_in_the_middle_of_an_upload(serve):
    server = serve()
    with announce(server.url, 1000):
        httpx.get(server.url, timeout=60, trust_env=False)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(120) == 0
    assert "Traceback" not in server.process.stderr.read()


def test_a_wrong_start_is_one_line(site, tmp_path):
    taken = str(httpx.URL(site()).port)
    for options, status, cause in (["--port", taken], 2, taken), (["--batch", "no.db"], 1, "no.db"):
        command = [sys.executable, "-m", "bukva", "serve", *options]
        ended = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=120)
        assert (ended.returncode, ended.stderr.count("\n")) == (status, 1)
        assert cause in ended.stderr
