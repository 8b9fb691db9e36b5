import ast
import pickle
import re
from pathlib import Path
from string import Formatter

import pytest

import bukva
from bukva.messages import FOLDER, Message, catalogue, code_of, joined, words

SOURCE = Path(bukva.__file__).parent
CODES = {
    f"{file.stem}.{name}": said
    for file in FOLDER.glob("*.toml")
    for name, said in catalogue(file.stem).items()
}


def calls(*names):
    for file in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names and node.args:
                yield f"{file.relative_to(SOURCE)}:{node.lineno}", node


def placeholders(phrase):
    return {name for _, name, _, _ in Formatter().parse(phrase) if name}


def test_every_code_has_both_languages():
    for code, said in CODES.items():
        assert set(said) == {"en", "ru"}, code
        if re.search("[a-z]{3}", re.sub(r"\{.*?\}|`.*?`", "", said["en"])):
            assert re.search("[а-яё]", said["ru"], re.IGNORECASE), code
        for language, forms in (("en", 2), ("ru", 3)):
            specs = [spec for _, _, spec, _ in Formatter().parse(said[language]) if spec and "|" in spec]
            assert all(len(spec.split("|")) == forms for spec in specs), code


def test_every_message_in_the_source_has_its_words_and_values():
    for place, call in calls("Message"):
        given = {keyword.arg for keyword in call.keywords}
        if isinstance(call.args[0], ast.Constant):
            assert call.args[0].value in CODES, place
            needed = set().union(*map(placeholders, CODES[call.args[0].value].values()))
            assert None in given or needed <= given, place


def test_an_error_keeps_its_code_across_processes(tmp_path):
    with pytest.raises(bukva.InputError) as caught:
        bukva.Model.load(tmp_path / "нет.bukva")
    error = pickle.loads(pickle.dumps(caught.value))
    assert code_of(error) == "common.ENOENT"
    assert words(error, "ru").endswith("нет.bukva: нет такого файла или папки")
    assert words(error, "en") == str(error)


def test_joined_messages_are_each_translated():
    both = joined([Message("common.EISDIR"), Message("common.ENOSPC")])
    assert words(both, "ru") == "это папка; на диске нет места"
    assert joined([]) == ""


def test_no_error_is_raised_in_words_of_its_own():
    """Words that have no code would reach a Russian user in English."""
    for place, call in calls(
        "InputError", "UsageError", "TrainingError", "BukvaError", "BrokenRule", "NotFound", "Conflict", "say"
    ):
        said = call.args[1] if call.func.id == "InputError" and call.args[1:] else call.args[0]
        parts = said.values if isinstance(said, ast.JoinedStr) else [said]
        text = " ".join(str(part.value) for part in parts if isinstance(part, ast.Constant))
        assert not re.search("[a-z]{3}", text.replace("bukva", "")), place
