"""Opening and saving a template loses nothing."""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bukva.api.drafts import DraftEntry, draft_of, text_of
from bukva.errors import UsageError

ROOT = Path(__file__).parents[2]
TABLES = """# About the form
title = 'Анкета'   # beside the title

# Above the first
[[field]]
name = "born"
type = "date"
at = [20.0, 50]  # beside its place
groups = [
    2, # inside a list
    2,
    4,
]

# Above the second
[[field]]
name = "answer"
type = "number"
at = [20, 70]
cells = 5
repeat = 3
step = [0, 10]

# Above the third
[[field]]
name = "code"
type = "text"
at = [20, 120]
pattern = '\\d+'
# At the end
"""
INLINE = """# About the form
field = [
    # Above the first
    { name = "born", type = "date", at = [20.0, 50], groups = [2, 2, 4] },
    # Above the second
    { name = "answer", type = "number", at = [20, 70], cells = 5, repeat = 3, step = [0, 10] },
    # Above the third
    { name = "code", type = "text", at = [20, 120], pattern = '\\d+' },
]
# At the end
"""


@pytest.mark.parametrize(
    "path",
    [*ROOT.glob("examples/*/*.toml"), *ROOT.glob("tests/fixtures/form-*.toml")],
    ids=lambda path: path.name,
)
def test_one_change_is_one_line(path):
    text = path.read_text("utf-8")
    draft = draft_of(text, "")
    assert text_of(draft) == text
    draft.entries[1].keys["at"] = [1, 2]
    changed = [
        new for old, new in zip(text.splitlines(), text_of(draft).splitlines(), strict=True) if old != new
    ]
    assert changed == ["at = [1, 2]"]


@given(
    st.sampled_from([TABLES, INLINE]),
    st.lists(st.tuples(st.sampled_from(["add", "delete", "set", "unset"]), st.integers(0, 5))),
)
def test_any_edits_give_what_was_asked_and_keep_the_comments(text, edits):
    draft = draft_of(text, "")
    draft.settings["background"] = ["form/бланк.png"]
    for edit, place in edits:
        if edit == "add" or not draft.entries:
            draft.entries.insert(
                place + 1,  # the editor adds a field after another
                DraftEntry(None, {"name": 'new "one"\n# no comment', "at": [place, 1.5]}),
            )
        elif edit == "delete":
            draft.entries.pop(place % len(draft.entries))
        elif edit == "set":
            draft.entries[place % len(draft.entries)].keys["required"] = True
        else:
            draft.entries[place % len(draft.entries)].keys.pop("type", None)
    saved = text_of(draft)
    assert {"field": []} | tomllib.loads(saved) == draft.settings | {
        "field": [entry.keys for entry in draft.entries]
    }
    lines = [line.strip() for line in saved.splitlines() if line.strip() not in ("", "[[field]]")]
    for origin in (entry.origin for entry in draft.entries if entry.origin is not None):
        under = lines[lines.index(f"# Above the {['first', 'second', 'third'][origin]}") + 1]
        assert ["born", "answer", "code"][origin] in under or (text == INLINE and "new" in under)
        assert origin or text == INLINE or ("# inside a list" in saved and "# beside its place" in saved)
    assert "# About the form" in saved
    assert "# At the end" in saved or not draft.entries


@pytest.mark.parametrize(
    "entries", [[DraftEntry(7, {})], [DraftEntry(1, {}), DraftEntry(0, {})], [DraftEntry(None, {"at": None})]]
)
def test_a_draft_that_no_editor_makes_is_refused(entries):
    with pytest.raises(UsageError):
        text_of(replace(draft_of(TABLES, ""), entries=entries))
