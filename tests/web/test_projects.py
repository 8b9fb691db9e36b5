"""Projects over HTTP: their folders, their scans, and reading in the background."""

import json
import os
from dataclasses import asdict

import httpx
import pytest
from click.testing import CliRunner

from bukva.api.drafts import draft_of
from bukva.cli.main import app
from bukva.web import guard, phone
from tests.web.cards import CARD, load

PROJECT = "/api/projects/Гости"
EMPTY = 'version = 1\n[[field]]\nname = "a"\ntype = "digits"\nat = [20, 50]\ncells = 4\n'


def files_under(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def add(client, name, content=b"scan", project=PROJECT):
    return client.put(f"{project}/scans", params={"name": name}, content=content)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (" 9А  алгебра ", "9А алгебра"),
        ("../../x", "-..-x"),
        ("12/03: тест?", "12-03- тест-"),
        ("CON", "CON_"),
        (".hidden.", "hidden"),
        ("100% #1", "100% #1"),
    ],
)
def test_any_name_gives_a_folder_in_the_workspace(client, workspace, typed, name):
    made = [client.post("/api/projects", json={"name": typed}).json()["name"] for _ in range(2)]
    assert made == [name, f"{name} (2)"]
    assert sorted(path.name for path in workspace.folder.iterdir()) == made


def test_renaming_keeps_everything_and_deleting_leaves_nothing(client, project, workspace):
    add(client, "1.png")
    before = files_under(project.folder)
    client.post("/api/projects", json={"name": "Другой"})
    for name in ("другой", "..", ""):
        assert client.patch(PROJECT, json={"name": name}).status_code == 422
    assert client.patch(PROJECT, json={"name": "ГОСТИ 2"}).json()["counts"]["forms"] == 4
    assert (client.get(PROJECT).status_code, files_under(workspace.folder / "ГОСТИ 2")) == (404, before)
    client.delete("/api/projects/ГОСТИ 2")
    assert files_under(workspace.folder) == ["Другой/template.toml"]


def test_only_projects_can_be_reached_or_deleted(client, project, workspace, tmp_path):
    (tmp_path / "template.toml").write_text(EMPTY)
    (workspace.folder / "photos").mkdir()
    (workspace.folder / "link").symlink_to(tmp_path)
    (project.folder / "scans").symlink_to(tmp_path)
    for name in ("photos", "link", "%2e%2e", "..%2f", "..%5c", "%00"):
        assert client.delete(f"/api/projects/{name}").status_code in (404, 405)
    assert add(client, "1.png").status_code == 422
    assert client.delete(PROJECT).status_code == 204
    assert files_under(tmp_path) == ["my batch.sqlite", "template.toml"]


def test_a_damaged_project_is_listed_and_can_be_deleted(client, project):
    project.batch_file.write_bytes(b"damaged" * 1000)
    (listed,) = client.get("/api/projects").json()["projects"]
    assert "batch.db" in listed["reading"]["error"]
    assert client.delete(PROJECT).status_code == 204


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("9А/Иванов.JPG", "9А/Иванов.JPG"),
        ("../../1.png", "1.png"),
        ("/etc/1.png", "etc/1.png"),
        ("C:\\a\\..\\1.png", "C-/a/1.png"),
        (".git/.1.png", "git/1.png"),
        ("nul.png", "nul_.png"),
        ("я" * 500 + ".pdf", "я" * 60 + ".pdf"),
        ("a\0\n.png", "a.png"),
    ],
)
def test_an_uploaded_name_stays_among_the_scans(client, project, tmp_path, name, kept):
    before = set(tmp_path.rglob("*.*"))
    assert add(client, name).json() == {"file": kept, "is_new": True}
    assert set(tmp_path.rglob("*.*")) - before == {project.scans / kept, project.folder / ".unread"}


def test_an_upload_replaces_nothing_and_doubles_nothing(client, project, monkeypatch):
    answers = [add(client, "image.jpg", content).json() for content in (b"one", b"two", b"two", b"one")]
    assert [each["is_new"] for each in answers] == [True, True, False, False]
    assert add(client, "../batch.db").status_code == 422
    monkeypatch.setattr(guard, "MAX_SCAN_BYTES", 10)
    assert add(client, "large.jpg", iter([bytes(8), bytes(8)])).status_code == 413
    assert files_under(project.folder) == [
        ".unread",
        "batch.db",
        "scans/image (2).jpg",
        "scans/image.jpg",
        "template.toml",
    ]


@pytest.mark.parametrize("path", ["../secret.txt", "/secret.txt", "link.txt"])
def test_a_template_can_name_no_file_outside_its_project(client, project, workspace, path):
    (secret := workspace.folder / "secret.txt").write_text("ТАЙНА", "utf-8")
    (project.folder / "link.txt").symlink_to(secret)
    path = str(secret) if path.startswith("/") else path
    for place, key in (
        (lambda draft: draft["settings"], "background"),
        (lambda draft: draft["entries"][0]["keys"], "one_of"),
    ):
        draft = client.get(f"{PROJECT}/template").json()["draft"]
        place(draft)[key] = path
        assert client.put(f"{PROJECT}/template", json={"draft": draft, "revision": None}).status_code == 422
        assert client.post(f"{PROJECT}/template/outline", json=draft).json()["problem"]
    uploaded = {"file": ("t.toml", f'background = "{path}"\n{EMPTY}')}
    assert "give them together" in client.post(f"{PROJECT}/template/detect", files=uploaded).json()["detail"]
    assert project.template_file.read_text("utf-8") == CARD


def test_a_template_changed_elsewhere_is_not_overwritten_unasked(client, project, no_reading):
    opened = client.get(f"{PROJECT}/template").json()
    project.template_file.write_text(f"# by hand\n{CARD}", "utf-8")
    saving = {"draft": opened["draft"], "revision": opened["revision"]}
    assert client.put(f"{PROJECT}/template", json=saving).status_code == 409
    assert project.template_file.read_text("utf-8").startswith("# by hand")


def test_another_form_replaces_the_batch_only_if_no_correction_is_lost(client, project, ids, no_reading):
    saving = {"draft": asdict(draft_of(EMPTY, "")), "revision": None}
    with project.open_batch() as batch:
        batch.accept(ids.name2, 0)
        assert client.put(f"{PROJECT}/template", json=saving).json()["code"] == "projects.other_form"
        assert project.template_file.read_text("utf-8") == CARD
        batch.undo(ids.name2, 1)
    client.put(f"{PROJECT}/template", json=saving)
    assert [each["name"] for each in client.get(f"{PROJECT}/batch/table").json()["columns"]] == ["a"]


def test_reading_stops_resumes_after_a_kill_and_suits_the_command_line(
    serve, workspace, scan, wait_until, tmp_path
):
    project = workspace.create("Гости")
    project.template_file.write_text(CARD, "utf-8")
    names = ["АННА", "БОРИС", "ВЕРА"]

    def connect():
        server = serve("--workspace", workspace.folder)
        return server, httpx.Client(base_url=server.url, trust_env=False, timeout=120)

    server, live = connect()
    for name in names:
        add(live, f"{name}.png", scan(load(CARD), name=name))
    add(live, "damaged.png")
    assert live.post(f"{PROJECT}/reading").json()["state"] == "reading"
    assert live.delete(f"{PROJECT}/reading").json()["state"] == "stopped"
    live.post(f"{PROJECT}/reading")
    server.kill()

    _, live = connect()
    wait_until(lambda: live.get(PROJECT).json()["reading"]["state"] == "idle")
    rows = live.get(f"{PROJECT}/batch/table", params={"sort": "name"}).json()["rows"]
    assert [row["cells"][0]["value"] for row in rows[:3]] == names
    live.patch(PROJECT, json={"name": "Новое"})
    live.delete(f"/api/projects/Новое/batch/forms/{rows[3]['form']['id']}")
    folder = workspace.folder / "Новое"
    assert files_under(folder / "scans") == [f"{name}.png" for name in names]

    paths = [
        folder / "template.toml",
        folder / "scans",
        "--batch",
        folder / "batch.db",
        "-o",
        tmp_path / "t.jsonl",
    ]
    assert CliRunner().invoke(app, ["form", "read", *map(os.fspath, paths)]).exit_code == 0
    lines = (tmp_path / "t.jsonl").read_text("utf-8").splitlines()
    assert [json.loads(line)["fields"]["name"]["value"] for line in lines] == names


def test_a_reading_that_fails_says_why(client, project, wait_until):
    project.model_file.write_bytes(b"no model")
    add(client, "1.png")
    client.post(f"{PROJECT}/reading")
    assert "model.bukva" in wait_until(lambda: client.get(PROJECT).json()["reading"]["error"])


def test_a_phone_can_add_photos_and_nothing_else(client, project, monkeypatch, no_reading):
    monkeypatch.setattr(phone, "local_addresses", lambda: ["127.0.0.1"])
    (link,) = client.post(f"{PROJECT}/phone").json()
    with httpx.Client(base_url=link["url"].partition("?")[0], trust_env=False, timeout=120) as camera:
        assert add(camera, "image.jpg", project="/api").status_code == 401
        assert "camera.js" in camera.get(link["url"], follow_redirects=True).text
        assert add(camera, "image.jpg", project="/api").status_code == 200
        assert {
            camera.get(path).status_code
            for path in ("/api/projects", f"{PROJECT}/batch/table", "/openapi.json")
        } == {404}
    client.delete(f"{PROJECT}/phone")
    assert (client.get(f"{PROJECT}/phone").json(), files_under(project.scans)) == ([], ["image.jpg"])
