import json

import pytest
from click.testing import CliRunner

import bukva
from bukva.cli.main import app
from bukva.web import reading

A = "0011000*0011000*0100100*1000010*1111110*1000010*1000010*1000010"


@pytest.fixture
def client(make_client):
    return make_client()


@pytest.mark.parametrize(
    ("name", "texts"), [("буква.png", ["Ж"]), ("two.pdf", ["МИР", "2468"]), ("two.tiff", ["ДОМ", " "])]
)
def test_answers_what_the_command_prints(client, picture, tmp_path, monkeypatch, name, texts):
    monkeypatch.chdir(tmp_path)
    content = picture(*texts, format=name.split(".")[1])
    (tmp_path / name).write_bytes(content)
    printed = CliRunner().invoke(app, ["read", name, "--format", "json"]).stdout
    answer = client.post("/api/read", files={"file": (name, content)}).json()
    assert answer == [json.loads(line) for line in printed.splitlines()]
    assert [page["text"] for page in answer] == [text.strip() for text in texts]


@pytest.mark.parametrize("place", ["params", "data"])
def test_options_go_in_the_query_or_the_form(client, picture, place):
    def read(**options):
        return client.post("/api/read", files={"file": picture("З")}, **{place: options})

    assert [read(alphabet=alphabet).json()[0]["text"] for alphabet in ("letters", "digits")] == ["З", "3"]
    assert [read(min_confidence=least).json()[0]["doubtful"] for least in (0, 1)] == [False, True]
    for name, value in {
        "layout": "poem",
        "alphabte": "digits",
        "min_confidence": "nan",
        "recipe": "x",
    }.items():
        refused = read(**{name: value})
        assert refused.status_code == 422
        assert name in refused.json()["detail"]


@pytest.mark.parametrize("route", ["read", "preview/1", "explain"])
@pytest.mark.parametrize(
    ("content", "cause"), [(b"hello", "not an image"), (b"", "empty"), (b"%PDF-1.4 cut", "x.png")]
)
def test_a_file_that_is_no_image_is_refused_with_the_cause(client, route, content, cause):
    refused = client.post(f"/api/{route}", files={"file": ("x.png", content)})
    assert refused.status_code == 422
    assert refused.json()["detail"].startswith("x.png: ")
    assert cause in refused.json()["detail"]


def test_a_bad_file_does_not_stop_the_others(client, picture):
    files = [("file", ("bad", b"?")), ("file", ("01*10", picture("Ж")))]  # a name that looks like a bitmap
    bad, good = client.post("/api/read", files=files).json()
    assert (set(bad), good["text"]) == ({"file", "error", "code"}, "Ж")


def test_too_many_pages_are_refused(client, picture, monkeypatch):
    monkeypatch.setattr(reading, "MAX_PAGES", 2)
    refused = client.post("/api/read", files={"file": picture(*"АБВ", format="pdf")})
    assert refused.status_code == 413
    assert "2 pages" in refused.json()["detail"]


def test_text_is_never_taken_for_a_path(client, picture, tmp_path):
    (path := tmp_path / "letter.png").write_bytes(picture("Ж"))
    for field in ("file", "bitmap", "recipe"):
        for route in ("read", "explain"):
            assert client.post(f"/api/{route}", data={field: str(path)}).status_code == 422


def test_a_preview_has_one_page_with_its_picture(client, picture):
    files = {"file": picture("МИР", "2468", format="pdf")}
    preview = client.post("/api/preview/2", files=files).json()
    assert preview["reading"] == client.post("/api/read", files=files).json()[1]
    assert (preview["pages"], preview["size"][1]) == (2, 130)
    assert "no page 3" in client.post("/api/preview/3", files=files).json()["detail"]


def test_stages_are_those_of_explain(client, picture):
    stages = client.post("/api/explain", files={"file": picture("Ж")}).json()
    expected = bukva.explain(picture("Ж"))
    assert [stage["key"] for stage in stages] == [stage.key for stage in expected]
    assert stages[-1]["values"] == pytest.approx(expected[-1].values.tolist())


@pytest.mark.parametrize(
    ("recipe", "grid"), [("letters-7x8", [7, 8]), ("letters-committee", [7, 8]), ("digits-8x10", [8, 10])]
)
def test_a_classical_recipe_reads_its_examples(client, recipe, grid):
    described = client.get(f"/api/recipes/{recipe}").json()
    assert described["grid"] == grid
    for label, bitmap in described["examples"].items():
        assert client.post("/api/read", data={"bitmap": bitmap, "recipe": recipe}).json()[0]["text"] == label


def test_the_polynomial_recipe_reads_a_picture(client, picture):
    answer = client.post("/api/read?recipe=polynomial&layout=glyph", files={"file": picture("Ж")}).json()
    assert answer[0]["text"] == "Ж"


def test_the_description_matches_the_answer(client):
    described = client.get("/openapi.json").json()
    assert "multipart/form-data" in described["paths"]["/api/read"]["post"]["requestBody"]["content"]
    (answer,) = client.post("/api/read", data={"bitmap": A}).json()
    schema = next(each for name, each in described["components"]["schemas"].items() if "PageReading" in name)
    assert set(schema["required"]) <= set(answer) <= set(schema["properties"])


def test_reading_stops_when_the_caller_hangs_up(client, picture, monkeypatch):
    async def hung_up(request):
        return True

    monkeypatch.setattr(reading.Request, "is_disconnected", hung_up)
    assert client.post("/api/read", files={"file": picture(*"АБВ", format="tiff")}).status_code == 400
