import io
import shlex
from dataclasses import replace

import httpx
import pytest
from PIL import Image

from bukva.api.forms import export_batch
from bukva.forms.batch import Batch
from bukva.forms.records import Scan
from tests.web.cards import CARD, load, sheet, stock


def shown(client, field):
    view = client.get(f"/api/batch/fields/{field}").json()
    return next(each for each in view["fields"] if each["id"] == view["current"])


def review(client, field, **change):
    return client.put(
        f"/api/batch/fields/{field}", json={"revision": shown(client, field)["revision"]} | change
    )


def test_the_walk_goes_round_the_fields_that_await_review(client, ids):
    def current(step):
        return client.get(f"/api/batch/{step}").json()["current"]

    assert [current(f"next?after={after}") for after in (0, ids.born1, ids.name3)] == [
        ids.born1,
        ids.name2,
        ids.born1,
    ]
    assert [current(f"previous?before={before}") for before in (ids.name2, ids.born1)] == [
        ids.born1,
        ids.name3,
    ]
    while view := client.get("/api/batch/next").json():
        review(client, view["current"], force=True)
    assert client.get("/api/batch").json()["counts"]["reviewed"] == 5


@pytest.mark.parametrize(("value", "stored"), [("30021990", "30021990"), (None, "55551990")])
def test_a_broken_rule_needs_force(client, ids, value, stored):
    refused = review(client, ids.born1, value=value)
    assert (refused.status_code, refused.json()["detail"], refused.json()["can_force"]) == (
        422,
        "not a real date",
        True,
    )
    assert review(client, ids.born1, value=value, force=True).json()["value"] == stored


def test_messages_come_in_the_language_asked_for(client, ids):
    english = review(client, ids.born1).json()
    client.headers["bukva-language"] = "ru"
    russian = shown(client, ids.born1)["reason"]
    assert review(client, ids.born1).json() == english | {"detail": russian}
    assert "даты" in russian


def test_a_stale_change_is_refused(client, ids):
    stale = shown(client, ids.born1)["revision"]
    review(client, ids.born1, value="5.5.1990")
    assert review(client, ids.born1, value="6.6.1990", revision=stale).status_code == 409
    assert client.post(f"/api/batch/fields/{ids.born1}/undo", json={"revision": stale}).status_code == 409
    assert review(client, ids.inn2, revision=stale).status_code == 409  # meant for another field
    assert shown(client, ids.born1)["value"] == "1990-05-05"


def test_a_stale_sheet_of_characters_overwrites_no_correction(client, ids):
    tiles = client.get("/api/batch/characters/sheet", params={"text": "О"}).json()
    review(client, ids.name2, value="ГЛЕБ")
    outcome = client.post("/api/batch/characters", json=[each | {"text": "А"} for each in tiles]).json()
    assert (outcome["settled"], "changed" in outcome["refusal"]) == (2, True)
    assert [shown(client, each)["value"] for each in (ids.name2, ids.name3)] == ["ГЛЕБ", "ЗАЯ"]


@pytest.mark.parametrize(
    ("rival", "shown"), [("ЗАЯ", [{"text": "О", "count": 1}]), ("ЗОЙЯ", []), ("ЗОА", [])]
)
def test_a_character_is_on_the_sheet_only_if_the_doubt_lies_in_it(make_client, tmp_path, rival, shown):
    read = sheet(load(CARD), Scan("1.png"), {"name": "ЗоЯ"})
    read.fields["name"] = replace(read.fields["name"], confidence=0.4, rivals=((rival, 0.3),))
    with Batch(stock(tmp_path / "b.db", load(CARD), [read])) as batch:
        assert make_client(batch).get("/api/batch/characters").json() == shown


def test_a_correction_survives_a_killed_server(serve, batch_path, client, ids):
    server = serve("--batch", batch_path)
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as live:
        review(live, ids.born1, value="5.5.1990")
        server.kill()
    field = shown(client, ids.born1)
    assert (field["value"], field["reading"]["value"]) == ("1990-05-05", "55551990")


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_the_export_is_that_of_the_command(client, batch_path, ids, format):
    review(client, ids.born1, value="5.5.1990")
    export_batch(batch_path, table := batch_path.with_suffix(f".{format}"))
    assert client.get(f"/api/batch/table.{format}").content == table.read_bytes()
    assert b"1990-05-05" in table.read_bytes()


def test_a_picture_shows_past_the_last_cell_and_comes_from_the_batch_alone(client, ids):
    field = shown(client, ids.born1)
    image = Image.open(io.BytesIO(client.get(f"/api/batch/fields/{ids.born1}/image").content))
    x, _, width, _ = field["reading"]["cells"][-1]
    assert list(image.size) == field["box"][2:]
    assert field["box"][0] + image.width > x + 3 * width
    (failed,) = client.get("/api/batch/forms?status=failed").json()
    for path in (
        f"forms/{failed['id']}/pages/1",
        "forms/1/pages/2",
        "fields/-1",
        f"fields/{10**30}/image",
        "fields/1/characters/99",
    ):
        assert client.get(f"/api/batch/{path}").status_code == 404


def test_teaching_needs_a_reviewed_field(client, batch_path):
    assert "no reviewed field" in client.post("/api/batch/teach").json()["detail"]
    command = shlex.split(client.get("/api/batch").json()["teach_command"])
    assert command == ["bukva", "train", str(batch_path), "--from", "bundled", "-o", "mine.bukva"]
