import io
import shlex

import httpx
import pytest
from PIL import Image

import bukva
from bukva.api.forms import export_batch

BORN, INN = 2, 7


def shown(client, field):
    view = client.get(f"/api/batch/fields/{field}").json()
    return next(each for each in view["fields"] if each["id"] == view["current"])


def review(client, field, **change):
    return client.put(
        f"/api/batch/fields/{field}", json={"revision": shown(client, field)["revision"]} | change
    )


def test_the_walk_goes_round_the_fields_that_await_review(client):
    def current(step):
        return client.get(f"/api/batch/{step}").json()["current"]

    assert [current(f"next?after={after}") for after in (0, BORN, INN)] == [BORN, INN, BORN]
    assert [current(f"previous?before={before}") for before in (INN, BORN)] == [BORN, INN]
    review(client, BORN)
    assert current("next") == INN
    review(client, INN)
    assert client.get("/api/batch/next").json() is None


def test_a_broken_rule_needs_force(client):
    refused = review(client, BORN, value="30.02.1990")
    assert (refused.status_code, refused.json()) == (422, {"detail": "not a real date", "can_force": True})
    assert review(client, BORN, value="30.02.1990", force=True).json()["value"] == "30021990"


def test_a_stale_change_is_refused(client):
    stale = shown(client, BORN)["revision"]
    review(client, BORN, value="5.5.1990")
    assert review(client, BORN, value="6.6.1990", revision=stale).status_code == 409
    assert client.post(f"/api/batch/fields/{BORN}/undo", json={"revision": stale}).status_code == 409
    assert shown(client, BORN)["value"] == "1990-05-05"


def test_a_change_meant_for_another_field_is_refused(client):
    assert review(client, INN, revision=shown(client, BORN)["revision"]).status_code == 409


def test_a_correction_survives_a_killed_server_and_another_run(serve, batch_path, cards, client):
    server = serve("--batch", batch_path)
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as live:
        review(live, BORN, value="5.5.1990")
        server.kill()
    list(bukva.read_forms(cards / "card.toml", cards / "scans", batch=batch_path, jobs=1))
    field = shown(client, BORN)
    assert (field["value"], field["reading"]["value"]) == ("1990-05-05", "55551990")


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_the_export_is_that_of_the_command(client, batch_path, format):
    review(client, BORN, value="5.5.1990")
    export_batch(batch_path, table := batch_path.with_suffix(f".{format}"))
    assert client.get(f"/api/batch/table.{format}").content == table.read_bytes()
    assert b"1990-05-05" in table.read_bytes()


def test_pictures_come_from_the_batch_alone(client):
    image = Image.open(io.BytesIO(client.get(f"/api/batch/fields/{BORN}/image").content))
    assert list(image.size) == shown(client, BORN)["box"][2:]
    (failed,) = client.get("/api/batch/forms?status=failed").json()
    assert "not an image" in failed["reason"]
    for path in (f"forms/{failed['id']}/pages/1", "forms/1/pages/2", "fields/-1", f"fields/{10**30}/image"):
        assert client.get(f"/api/batch/{path}").status_code == 404


def test_teaching_needs_a_reviewed_field(client, batch_path):
    assert "no reviewed field" in client.post("/api/batch/teach").json()["detail"]
    command = shlex.split(client.get("/api/batch").json()["teach_command"])
    assert command == ["bukva", "train", str(batch_path), "--from", "bundled", "-o", "mine.bukva"]
