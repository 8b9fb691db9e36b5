import json
import os
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import get_args

import numpy as np
import psutil
import pytest
import zxingcpp
from PIL import Image

import bukva
from bukva.forms.batch import Batch
from bukva.forms.template import load_template
from bukva.forms.template.fields import Kind
from tools.simulate.forms import PER_MM, WRITTEN_TYPES, fill, font_hand, mixed_template, random_value

NAMES = ["АННА", "БОРИС", "ВЕРА"]


def command(*arguments):
    return [sys.executable, "-m", "bukva", "form", *map(str, arguments)]


def stack(cards, folder, count):
    folder.mkdir()
    for number in range(count):
        with Image.open(cards / f"{number % 3 + 1}.jpg") as scan:
            scan.putpixel((0, 0), number)  # or it would be a copy
            scan.save(folder / f"{number}.bmp")
    return folder


def stored(path):
    with suppress(bukva.InputError), Batch(path) as batch:
        return batch.counts().forms
    return 0


def test_a_bad_file_is_named_and_the_rest_are_read(card, cards, tmp_path):
    (tmp_path / "bad.jpg").write_text("no picture")
    arguments = command("read", card.path, tmp_path / "bad.jpg", cards, "-o")
    done = subprocess.run([*arguments, tmp_path / "out.jsonl"], capture_output=True, text=True)
    assert done.returncode == 1 and "bad.jpg: not an image" in done.stderr
    lines = (tmp_path / "out.jsonl").read_text("utf-8").splitlines()
    assert [json.loads(line)["status"] for line in lines] == ["failed", "ok", "review", "ok"]
    assert subprocess.run([*arguments, tmp_path / "out.doc"], capture_output=True).returncode == 2


def test_a_killed_run_resumes_with_nothing_lost_or_doubled(card, cards, tmp_path):
    scans, store = stack(cards, tmp_path / "scans", 60), tmp_path / "batch.db"
    with subprocess.Popen(
        command("read", card.path, scans, "-o", tmp_path / "out.csv", "--batch", store)
    ) as run:
        while run.poll() is None and stored(store) < 5:
            time.sleep(0.01)
        workers = psutil.Process(run.pid).children()
        run.kill()
    assert 5 <= stored(store) < 60
    records = bukva.read_forms(card.path, scans, batch=store)
    assert [record.fields["name"].value for record in records] == NAMES * 20
    for worker in psutil.wait_procs(workers, 5)[1]:
        assert worker.status() == psutil.STATUS_ZOMBIE


def test_a_worker_process_reads_like_this_one_and_may_die(card, cards, monkeypatch):
    from bukva.forms.records import Scan
    from bukva.forms.workers import Worker
    from bukva.runtime.processes import Processes, _Process

    ask, answers = _Process._exchange, []

    def ask_until_killed(worker, message):
        if len(answers) >= 3:
            worker.process.kill()
        answers.append(ask(worker, message))
        return answers[-1]

    def scans():
        deadline = time.monotonic() + 300
        while not answers:  # until the worker has joined in
            assert time.monotonic() < deadline
            time.sleep(0.05)
        yield from [Scan(str(cards / "2.jpg"))] * 16

    monkeypatch.setattr(_Process, "_exchange", ask_until_killed)
    with closing(Processes(2, "bukva.forms.reader")) as workers, closing(Worker(card.reader)) as worker:
        sheets = [sheet for (sheet,) in workers.map(worker.read, scans())]
        assert len(answers) >= 3 and workers.others[0].process.wait(5) == -9
    assert [sheet.fields["name"].value for sheet in sheets] == ["БОРИС"] * 16


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        yield cluster


def filled_in(template):
    """A page with something in every field."""
    values = {field.name: something(field) for field in template.fields}
    page = fill(template, values, font_hand(), np.random.default_rng(0), careless=0)
    for field in template.fields:
        if field.type == "barcode":
            modules = np.array(zxingcpp.create_barcode("17", zxingcpp.BarcodeFormat.QRCode).to_image())
            code = modules.repeat(7, axis=0).repeat(7, axis=1)
            x, y = (round((length + 1) * PER_MM) for length in field.cells[0][:2])
            page[y : y + len(code), x : x + len(code)] = code
    return page


def something(field):
    return next(filter(None, (random_value(field, np.random.default_rng(seed)) for seed in range(9))), "")


def test_a_cluster_reads_every_kind_of_field_as_this_process_does(cluster, tmp_path):
    marks = load_template(Path(__file__).parents[1] / "fixtures" / "form-v1-marks.toml")
    written = load_template(mixed_template(tmp_path, (*WRITTEN_TYPES, "letters"), ("cells", "line")))
    given = [marks, written], [filled_in(marks), filled_in(written), tmp_path / "absent.jpg"]
    *there, absent = bukva.read_forms(*given, cluster=cluster.scheduler_address)
    # The last bits of a confidence depend on BLAS's threads.
    assert [one.to_dict() for one in (*there, absent)] == [
        one.to_dict() for one in bukva.read_forms(*given, jobs=1)
    ]
    pairs = zip(given[0], there, strict=True)
    read = {field.type for form, record in pairs for field in form.fields if record.fields[field.name].value}
    assert read == set(get_args(Kind)) and absent.status == "failed"


def test_a_cluster_finishes_when_a_worker_dies(cluster, card, cards, tmp_path):
    scans, names = stack(cards, tmp_path / "scans", 30), []
    for record in bukva.read_forms(card.path, scans, cluster=cluster.scheduler_address):
        names.append(record.fields["name"].value)
        if len(names) == 6:
            os.kill(cluster.workers[0].pid, 9)
    assert names == NAMES * 10
