"""Teaching a model from whole strings, and measuring it on them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from random import Random
from typing import NamedTuple

from bukva.alphabet import Alphabet, composed, to_cyrillic
from bukva.api.cut_outs import CutOuts, dark_on_light, field_of
from bukva.datasets.dataset import OnError
from bukva.datasets.lines.simulator import Line
from bukva.datasets.pictures import line_samples
from bukva.errors import InputError, UsageError
from bukva.forms.batch import Batch
from bukva.forms.batch.samples import reviewed_fields
from bukva.forms.grammars import grammar_of
from bukva.forms.template import Field
from bukva.forms.values import BrokenRule, parse_typed
from bukva.imaging.ink import shrink
from bukva.imaging.strip import HEIGHT
from bukva.messages import Message
from bukva.model.model import Checkpoint, Model
from bukva.recognise.fields import Place, read_places
from bukva.recognise.recogniser import Recogniser
from bukva.regions.region import Region
from bukva.runtime.files import FilePath
from bukva.training.glyphs import OnProgress
from bukva.training.line_adapting import adapt_lines, updates_for, widened
from bukva.training.line_evaluation import LineEvaluation

MAX_TEXT, MAX_NEW_CHARACTERS = 1000, 200
_SET_ASIDE, _FEWEST_CHECKED, _MOST_CHECKED = 0.15, 3, 300
_REJOINED = 0.2  # of the updates are made again, gently, once the samples set aside have rejoined the rest


class Example(NamedTuple):
    """A line to learn from, the region and field that it is read as, and the value that it should then give."""

    line: Line
    region: Region
    field: Field | None
    value: str


@dataclass(frozen=True)
class Taught:
    """A model, how many fields it learnt from, and how many of those `checked` it read rightly before and after.
    They are checked before it has seen them."""

    model: Model
    samples: int
    checked: int
    right_before: int
    right_after: int

    @property
    def summary(self) -> str:
        if not self.checked:
            return Message("teaching.too_few_to_check", samples=self.samples)
        counts = {"checked": self.checked, "before": self.right_before, "after": self.right_after}
        return Message("teaching.gained", samples=self.samples, **counts)


def listed_examples(source: FilePath, encoding: str | None, on_error: OnError) -> Iterator[Example]:
    for samples in line_samples(Path(source), encoding, on_error):
        for picture, label, name in zip(samples.pictures, samples.labels, samples.names, strict=True):
            if len(text := _in_capitals(label)) > MAX_TEXT:
                on_error(InputError(name, Message("teaching.long_text", limit=MAX_TEXT)))
                continue
            grey = dark_on_light(shrink(picture, len(picture) // (2 * HEIGHT)))
            yield Example(Line(grey, text), Region.whole(grey), None, text)


def reviewed_examples(batch: FilePath) -> Iterator[Example]:
    with Batch(batch) as store:
        for one in reviewed_fields(store):
            yield Example(one.line, one.region, one.field, one.value)


def teach_lines(
    base: Model, examples: Sequence[Example], seed: int = 0, progress: OnProgress | None = None
) -> Taught:
    """A copy of `base` whose line network has also learnt `examples`."""
    order = Random(seed).sample(examples, len(examples))
    count = min(int(_SET_ASIDE * len(order)), _MOST_CHECKED)
    aside = order[:count] if count >= _FEWEST_CHECKED else []
    lines = [example.line for example in order]
    known = Recogniser(base).lines
    model = replace(base, lines=(taught := widened(known, lines)))
    if len(taught.outputs) - len(known.outputs) > MAX_NEW_CHARACTERS:
        raise UsageError(Message("teaching.many_characters", limit=MAX_NEW_CHARACTERS))
    updates = updates_for(lines)
    total, done = updates + round(_REJOINED * updates) * bool(aside), 0

    def run(losses: Iterable[float]) -> None:
        nonlocal done
        for loss in losses:
            done += 1
            if progress:
                progress(done, total, Checkpoint(done, loss, None))

    run(adapt_lines(taught, lines[len(aside) :], updates, seed))
    before, after = (_right(one, aside) for one in (base, model))
    if aside:
        run(adapt_lines(taught, lines + 2 * lines[: len(aside)], total - updates, seed + 1, gently=0.4))
    return Taught(model, len(examples), len(aside), before, after)


def evaluate_lines(
    model: Model,
    data: FilePath,
    type: str | None,
    alphabet: Alphabet,
    min_confidence: float | None,
    encoding: str | None,
    on_error: OnError,
) -> LineEvaluation:
    reader, field = CutOuts(model, alphabet, min_confidence), type and field_of(type)

    def value_of(label: str) -> str:
        try:
            return str(parse_typed(field, label)) if field else _in_capitals(label)
        except BrokenRule as error:
            return str(error.value)
        except UsageError:
            return label

    parts = (
        zip(
            map(value_of, samples.labels),
            reader.read(list(samples.pictures), type),
            samples.names,
            strict=True,
        )
        for samples in line_samples(Path(data), encoding, on_error)
    )
    least = reader.recogniser.lines.min_confidence if min_confidence is None else min_confidence
    return LineEvaluation.of(str(data), chain.from_iterable(parts), least)


def _in_capitals(label: str) -> str:
    return " ".join(composed(label).upper().split())


def _right(model: Model, examples: Sequence[Example]) -> int:
    reader = Recogniser(model)
    found = read_places(
        reader,
        [
            Place(one.region, grammar_of(one.field, reader) if one.field else reader.grammar())
            for one in examples
        ],
    )
    return sum(
        _plain(one.value) == _plain(example.value) for one, example in zip(found, examples, strict=True)
    )


def _plain(value: str) -> str:
    """`value` without what a label need not say as the paper does: its script, spaces and decimal mark."""
    return to_cyrillic(value).replace(" ", "").replace(".", ",").replace("·", ",")
