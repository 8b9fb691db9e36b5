"""Marks exams: a teacher's key and a form's readings into a score."""

from bukva.forms.exam.key import Key, blank_key, keys_for
from bukva.forms.exam.key_file import read_key
from bukva.forms.exam.key_table import KeyMisfit, KeyTable
from bukva.forms.exam.marking import Marking, mark
from bukva.forms.exam.statistics import Tally, TaskStatistics

__all__ = [
    "Key",
    "KeyMisfit",
    "KeyTable",
    "Marking",
    "Tally",
    "TaskStatistics",
    "blank_key",
    "keys_for",
    "mark",
    "read_key",
]
