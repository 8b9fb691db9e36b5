"""POST /api/forms/read."""

import json

import pytest
from click.testing import CliRunner

from bukva.cli.main import app
from bukva.forms.printing import blank_pdf
from bukva.web import form_reading
from tests.web.cards import CARD, load


def read(client, template, *files, **others):
    parts = [("template", ("form.toml", template)), *(("file", file) for file in files), *others.items()]
    return client.post("/api/forms/read", files=parts)


def test_answers_what_the_command_writes(client, scan, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"анна.png": scan(load(CARD), name="АННА", agreed=True), "bad.png": b"?"}
    for name, content in (files | {"form.toml": CARD.encode()}).items():
        (tmp_path / name).write_bytes(content)
    CliRunner().invoke(app, ["form", "read", "form.toml", *files, "-o", "out.jsonl"])
    written = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text("utf-8").splitlines()]
    assert read(client, CARD, *files.items()).json() == written
    assert (written[0]["fields"]["name"]["value"], written[1]["status"]) == ("АННА", "failed")


@pytest.mark.parametrize("named", ['background = "blanks/бланк.pdf"', 'background = "other.pdf"'])
def test_the_blank_is_sent_with_the_template(client, scan, named):
    blank = ("бланк.pdf", blank_pdf(load(CARD)))
    (record,) = read(
        client, f"{named}\n{CARD}", ("1.png", scan(load(CARD), name="АННА")), background=blank
    ).json()
    assert record["fields"]["name"]["value"] == "АННА"


def test_a_template_can_name_no_file_of_the_servers(client, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("ТАЙНА", "utf-8")
    for path in (secret, tmp_path / "absent.txt"):
        for template in (
            f'background = "{path}"\n{CARD}',
            CARD.replace("cells = 24", f'cells = 24, one_of = "{path}"'),
        ):
            refused = read(client, template, ("1.png", b"?"))
            assert (refused.status_code, refused.json()["code"][:9]) == (422, "template.")
            assert "ТАЙНА" not in refused.text


def test_bad_input_is_refused_by_the_name_it_was_sent_under(client, picture, monkeypatch):
    scan = ("1.pdf", picture(*"АБВ", format="pdf"))
    assert read(client, "title = ", scan).json()["detail"].startswith("form.toml: ")
    assert read(client, b"\xff\xfe\xff", scan).json()["detail"].startswith("form.toml: ")
    assert read(client, CARD, scan, background=("blank.png", b"?")).json()["detail"].startswith("blank.png: ")
    monkeypatch.setattr(form_reading, "MAX_PAGES", 2)
    assert read(client, CARD, scan).status_code == 413
