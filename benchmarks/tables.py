"""Ruled tables: the time from a page to its values against PP-OCRv6, and how many shapes and cells are right."""

import json
import os
import sys
from collections.abc import Iterator

import numpy as np

import bukva
from benchmarks.harness import SHARED, Row, best_time, report, versus
from tools.simulate.degrade import Damage, degrade, random_damage
from tools.simulate.pages import writer_hand
from tools.simulate.tables import DPI, Style, draw_table, random_table

INVENTORY = SHARED.parent / "cases" / "inventory"
HANDS = [SHARED / "test" / "comnist.zip", SHARED / "test" / "numbers.zip"]


def speed() -> Iterator[Row]:
    from rapidocr import RapidOCR

    rng = np.random.default_rng(0)
    columns = ["Код", "Кол-во", "Балл", "Кол-во", "Балл", "Кол-во", "Балл", "Кол-во", "Балл", "Кол-во"]
    table = draw_table(columns, 30, Style(row=7.8, empty=0, overrun=0), rng, writer_hand(HANDS, rng))
    page = degrade(table.grey, Damage(200, skew=0.5, blur=0.04, noise=2), rng, DPI)
    # The peer's quickest settings that still find the cells: no test for upside-down words, its own memory pool.
    engine = "EngineConfig.onnxruntime."
    settings = {"Global.use_cls": False, "Global.log_level": "error", engine + "enable_cpu_mem_arena": True}
    peer = RapidOCR(params=settings | {engine + "intra_op_num_threads": len(os.sched_getaffinity(0))})
    ours, theirs = best_time(lambda: bukva.read(page)), best_time(lambda: peer(page), 2)
    yield versus("a table of 300 written cells, page to values", ours, "PP-OCRv6", theirs, "5x")


def accuracy(count: int) -> Iterator[Row]:
    truth = json.loads((INVENTORY / "truth.json").read_text("utf-8"))
    for name in ("scan.jpg", "faint.jpg"):
        rows = bukva.read(INVENTORY / name).tables[0].rows[1:]
        pairs = [
            pair for row, true in zip(rows, truth, strict=True) for pair in zip(row[1:], true, strict=True)
        ]
        yield Row(f"inventory, {name}", _tally(pairs), target="57 right" if name == "scan.jpg" else "")
    shaped, pairs = 0, []
    for number in range(count):
        rng = np.random.default_rng(number)
        table = random_table(rng, writer_hand(HANDS, rng))
        found = bukva.read(
            degrade(table.grey, random_damage(rng, ("scan", "photo")[number % 2]), rng, DPI)
        ).tables
        rows = found[0].rows if len(found) == 1 else ()
        cells = {
            (y, x, one.rows, one.columns): one
            for y, row in enumerate(rows)
            for x, one in enumerate(row)
            if one.rows
        }
        if cells.keys() == table.cells.keys():
            shaped += 1
            pairs += [(cells[place], text) for place, text in table.cells.items()]
        else:
            print(f"table {number} has the wrong shape", file=sys.stderr)
    yield Row(
        "simulated tables with every row, column and merged cell right", f"{shaped} of {count}", target="98%"
    )
    yield Row("their cells", _tally(pairs))


def _tally(pairs: list) -> str:
    right, sure = np.array([(cell.text == true, not cell.doubtful) for cell, true in pairs]).T
    return f"{right.sum()} of {len(pairs)} right, {(~sure).sum()} doubtful, {(sure & ~right).sum()} of the rest wrong"


if __name__ == "__main__":
    report([*speed(), *accuracy(50)])
