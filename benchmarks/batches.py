"""What the batch store costs as it grows: `python -m benchmarks.batches [PAGES...]`, in processor time."""

import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import bukva
from benchmarks.harness import Row, duration, report
from bukva.forms.batch import Batch
from bukva.forms.reader import FormReader
from bukva.forms.records import Scan, Sheet
from bukva.forms.template import load_template
from bukva.forms.workers import Worker

EXAMPLES = Path(__file__).parents[1] / "examples" / "forms"
PAGES_A_COMMIT = 20


def cost(function: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def sheets(read: Sheet, numbers: range) -> Iterator[Sheet]:
    """One page as read, under many names, with other surnames and a doubt in every tenth."""
    for number in numbers:
        surname = "".join(random.Random(number).choices("АБВГДЕЖЗИКЛМНОПРСТ", k=8))
        fields = {name: replace(each, doubtful=False) for name, each in read.fields.items()}
        fields["surname"] = replace(fields["surname"], value=surname, doubtful=number % 10 == 9)
        yield replace(read, scan=Scan(f"{number}.jpg"), fields=fields, look=str(number))


def measure(read: Sheet, batch: Batch, pages: int) -> dict[str, float]:
    for start in range(0, pages - PAGES_A_COMMIT, PAGES_A_COMMIT):
        batch.add(sheets(read, range(start, start + PAGES_A_COMMIT)))
    last = list(sheets(read, range(pages - PAGES_A_COMMIT, pages)))
    stored = cost(lambda: batch.add(last), 1) / PAGES_A_COMMIT
    middle = batch.fields(pages // 2)[0].id
    return {
        "store a page": stored,
        "the next doubtful field": cost(lambda: batch.next_doubtful(middle)),
        "accept a field": cost(lambda: batch.accept(middle, batch.field(middle).revision, force=True)),
        "the counts": cost(batch.counts),
        "50 rows of the table": cost(lambda: batch.table(0, 50)),
        "its last 50": cost(lambda: batch.table(pages - 50, 50)),
        "50 sorted by a field": cost(lambda: batch.table(0, 50, sort="surname")),
        "10 to review, sorted by a field": cost(lambda: batch.table(0, 10, status="review", sort="surname")),
        "a search that finds one": cost(lambda: batch.table(search=str(last[-1].fields["surname"].value))),
    }


def main() -> None:
    sizes = [int(size) for size in sys.argv[1:]] or [100, 10_000]
    template = load_template(EXAMPLES / "questionnaire.toml")
    reader = FormReader([template], bukva.Model.bundled())
    (read,) = Worker(reader).read(Scan(str(EXAMPLES / "questionnaires" / "scan.jpg")))
    costs = []
    for pages in sizes:
        with tempfile.TemporaryDirectory() as folder, Batch(Path(folder, "batch.db"), template) as batch:
            costs.append(measure(read, batch, pages))
    at = " / ".join(map("{:,}".format, sizes))
    report(
        Row(f"{work}, at {at} pages", " / ".join(duration(each[work]) for each in costs)) for work in costs[0]
    )


if __name__ == "__main__":
    main()
