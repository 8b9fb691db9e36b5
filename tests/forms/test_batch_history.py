"""Whatever happens to the files, the template and the runs, each form is in a batch once, with its corrections."""

import itertools
import math
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from bukva.forms.batch import Batch
from bukva.messages import code_of
from tests.forms.stand_in import BLANK, page, read, save, standing_in, template  # noqa: F401

CASES = int(os.environ.get("BUKVA_FUZZ_CASES", "40"))
names = st.builds("{}/{}.tif".format, st.sampled_from(["in", "done"]), st.integers(1, 4))
picks = st.integers(0, 99)
has_files = precondition(lambda self: self.files)


class Killed(Exception):
    pass


class Desk(RuleBasedStateMachine):
    """A clerk's folders. `files` has the scans of each, and every page says whose it is."""

    @initialize(pages=st.sampled_from([1, 2, 2]), coded=st.booleans())
    def begin(self, pages, coded):
        self.pages, self.coded = pages, coded
        self.files, self.people = {}, itertools.count(1)
        self.went_in, self.corrected = set(), {}
        self.change_template(False, False, False)

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir="."))
        self.batch = self.root / "batch.db"
        for folder in ("in", "done"):
            (self.root / folder).mkdir()

    def teardown(self):
        try:
            if hasattr(self, "files"):
                self.change_template(False, False, False)
                self.read(["in", "done"], None)
        finally:
            shutil.rmtree(self.root)

    def pick(self, number):
        return sorted(self.files)[number % len(self.files)]

    def write(self, name, scans):
        self.files[name] = scans
        save(self.root / name, *scans)

    @rule(
        name=names, count=st.integers(1, 3), blanks=st.booleans(), order=st.randoms(), shuffled=st.booleans()
    )
    def add(self, name, count, blanks, order, shuffled):
        scans = [BLANK] * blanks
        for person in itertools.islice(self.people, count):
            for side in range(1, self.pages + 1):
                values = {f"who{side}": str(person), f"note{side}": "1?", "extra": str(person)}
                scans.append(page(side, code=f"BK{person}" * self.coded, **values))
        if shuffled:
            order.shuffle(scans)
        self.write(name, scans)

    @has_files
    @rule(which=picks, name=names)
    def move_or_swap(self, which, name):
        scans, other = self.files.pop(old := self.pick(which)), self.files.get(name)
        (self.root / old).unlink()
        self.write(name, scans)
        if other:
            self.write(old, other)

    @has_files
    @rule(which=picks, name=names)
    def copy(self, which, name):
        self.write(name, self.files[self.pick(which)])

    @has_files
    @rule(which=picks)
    def remove(self, which):
        del self.files[name := self.pick(which)]
        (self.root / name).unlink()

    @has_files
    @rule(which=picks, name=names, cut=picks, place=picks)
    def repaginate(self, which, name, cut, place):
        """Move the end of a file into the middle of another, or of itself."""
        scans = self.files[old := self.pick(which)]
        cut = 1 + cut % len(scans)
        self.write(old, scans[:cut])
        place %= len(target := self.files.get(name, [])) + 1
        if scans[cut:]:
            self.write(name, target[:place] + scans[cut:] + target[place:])

    @rule(pattern=st.booleans(), extra=st.booleans(), wrong_title=st.sampled_from([False, False, True]))
    def change_template(self, pattern, extra, wrong_title):
        sides = range(1, self.pages + 1)
        fields = [f'name = "{name}{side}", page = {side}' for side in sides for name in ("who", "note")]
        fields[0] += ', pattern = "[0-9]*[02468]"' * pattern
        self.pattern, self.extra, self.wrong_title = pattern, extra, wrong_title
        self.form = template(
            self.root / "t.toml", *fields, *['name = "extra"'] * extra, title="?" * wrong_title
        )

    @precondition(lambda self: self.went_in)
    @rule(which=picks, value=picks)
    def correct(self, which, value):
        with Batch(self.batch) as batch:
            forms = [form for form in batch.forms(limit=999) if form.status in ("ok", "review")]
            fields = {each.field.name: each for each in batch.fields(forms[which % len(forms)].id)}
            for side in range(1, self.pages + 1):
                if person := fields[f"who{side}"].value:
                    note = fields[f"note{side}"]
                    self.corrected[person, side] = batch.correct(note.id, str(value), note.revision).value

    @rule(
        folders=st.sampled_from([["in"], ["done"], ["in", "done"], ["done", "in"]]),
        kill=st.none() | st.integers(1, 6),
    )
    def read(self, folders, kill):
        def progress(so_far):
            if so_far.read == kill:
                raise Killed

        with suppress(Killed):
            paths = [self.root / folder for folder in folders]
            records = read(self.form, paths, batch=self.batch, progress=progress)
            if not self.wrong_title:
                given = {name: scans for name, scans in self.files.items() if name.split("/")[0] in folders}
                self.check_places(records, given)
                self.went_in |= {whose(scan) for scans in given.values() for scan in scans if scan}
                if not self.pattern:
                    assert not any(
                        r.fields["who1"].doubtful for r in records if r.fields and r.fields["who1"].value
                    )
                if self.extra:
                    assert all(r.fields["extra"].value == r.fields["who1"].value for r in records if r.fields)
        with Batch(self.batch) as batch:
            self.check_forms(list(batch.records()), batch.counts())

    def check_places(self, records, given):
        """Each page is named in the result, for what it is."""
        named = {(place.file, place.page, "blank") for record in records for place in record.blanks}
        for record in records:
            for place in record.pages:
                people = ["copy"] if record.copy_of else [field.value for field in record.fields.values()]
                named |= {(place.file, place.page, person) for person in people}
        for name, scans in given.items():
            for number, scan in enumerate(scans, 1):
                may_be = [whose(scan)[0], "copy"] if scan else ["blank"]
                assert not records or any((str(self.root / name), number, what) in named for what in may_be)

    def check_forms(self, records, counts):
        forms = [record for record in records if record.fields and not record.copy_of]
        found = []
        for record in forms:
            people = {side: record.fields[f"who{side}"].value for side in range(1, self.pages + 1)}
            for side, person in people.items():
                if person:
                    found.append((person, side))
                    note = record.fields[f"note{side}"]
                    assert (note.value, note.doubtful) == (
                        self.corrected.get((person, side), "1"),
                        (person, side) not in self.corrected,
                    )
            if self.coded:
                assert len(set(people.values()) - {""}) == 1
            if people[1]:
                breaks = self.pattern and int(people[1]) % 2 == 1
                assert record.fields["who1"].doubtful >= breaks
                assert (code_of(record.fields["who1"].reason) == "values.pattern") == breaks
        assert len(found) == len(set(found)) and self.went_in <= set(found)
        if self.coded:
            assert len(forms) == len({person for person, _ in found})
        assert (counts.forms, counts.ok) == (len(records), sum(record.status == "ok" for record in records))
        assert counts.pending == sum(field.doubtful for record in forms for field in record.fields.values())


def whose(scan):
    return scan[0]["values"][f"who{scan[0]['page']}"], scan[0]["page"]


@pytest.mark.usefixtures("standing_in")
def test_each_form_is_there_once_with_its_corrections(monkeypatch):
    monkeypatch.setattr("bukva.forms.run.PAGES_AT_ONCE", 2)  # so that a kill falls between commits
    monkeypatch.setattr("bukva.forms.run.COMMIT_SECONDS", math.inf)  # and a history runs alike every time
    options = settings(
        max_examples=CASES,
        stateful_step_count=30,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Desk, settings=options)
