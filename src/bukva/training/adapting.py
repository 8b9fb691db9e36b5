"""Teaches a trained model new samples and new labels, without its forgetting the rest."""

from dataclasses import replace

import msgspec
import numpy as np

from bukva.alphabet import in_one_script, to_cyrillic
from bukva.arrays import Floats, Ints
from bukva.datasets.dataset import Dataset
from bukva.errors import UsageError
from bukva.learn.committee import Committee, Member
from bukva.learn.perceptron import Perceptron
from bukva.messages import Message
from bukva.model.model import Model
from bukva.model.pooling import knows_forms, read_as
from bukva.model.recipe import Network, Recipe
from bukva.runtime.parallel import serial_blas
from bukva.training.glyphs import OnProgress, Run
from bukva.training.lessons import Lessons
from bukva.training.memory import recall, remember
from bukva.training.teaching import NetworkTeacher

_REHEARSED = 3  # remembered samples shown for each new one
_SHOWINGS, _LEAST_SHOWN, _MOST_SHOWN = 100, 16_000, 400_000  # of each new sample, and of all of them
_GENTLE, _FIRM = 0.015, 0.3  # of the recipe's learning rate; a new output starts from nothing, and needs more


@serial_blas()
def adapt_model(
    model: Model, dataset: Dataset, recipe: Recipe | None, seed: int, progress: OnProgress | None
) -> Model:
    """A copy of `model` that has also learnt `dataset`.

    A model with a memory rehearses it between the new samples, towards its own old answers. One without,
    such as a weight table, trains on from its weights by the recipe's schedule.
    """
    recipe = recipe or model.recipe
    if not (isinstance(recipe.classifier, Network) and isinstance(model.recipe.classifier, Network)):
        raise UsageError(Message("training.not_adaptable"))
    if _shape(recipe) != _shape(model.recipe):
        raise UsageError(Message("training.other_shape"))
    if model.cyrillic:
        dataset = _respelt(dataset, model)
    labels = model.labels + tuple(label for label in dataset.classes if label not in model.labels)
    outputs = labels + tuple(other for other in model.others if other not in labels)
    places = np.array([outputs.index(output) for output in model.outputs])
    committee = _widened(model.committee, recipe, places, len(outputs), seed)
    rng, pool = np.random.default_rng(seed), np.arange(len(dataset))
    lessons = Lessons(
        _in_known_forms(dataset.balanced(recipe.training.balance), model), outputs, recipe, seed
    )
    if model.memory is None:
        teacher = NetworkTeacher(recipe, committee, recipe.classifier.learning_rate)
        run = Run(
            lessons,
            teacher,
            max(recipe.training.epochs * len(dataset), recipe.training.min_samples),
            progress,
        )
        run.teach(pool, run.total)
        memory = None
    else:
        schedule = msgspec.structs.replace(
            recipe.training, distortion=0.7 * recipe.training.distortion, repeats=1
        )
        lessons = replace(lessons, recipe=msgspec.structs.replace(recipe, training=schedule))
        teacher = _Rehearsing(model, recipe, committee, places, rng)
        run = Run(
            lessons, teacher, int(np.clip(_SHOWINGS * len(dataset), _LEAST_SHOWN, _MOST_SHOWN)), progress
        )
        run.teach(pool, run.total)
        memory = np.concatenate([model.memory, remember(committee, lessons, rng)])
    return replace(
        model,
        recipe=recipe,
        labels=labels,
        committee=committee,
        others=outputs[len(labels) :],
        curve=tuple(run.curve),
        memory=memory,
    )


def _respelt(dataset: Dataset, model: Model) -> Dataset:
    """The samples with a label typed as small а or Latin A given to the model's А, not to a rival of it."""
    spelling = {
        typed: to_cyrillic(capital) if capital not in model.labels and len(capital) == 1 else capital
        for typed, capital in in_one_script(dataset.classes).items()
    }
    return replace(dataset, labels=np.array([spelling[label] for label in dataset.labels.tolist()]))


def _in_known_forms(dataset: Dataset, model: Model) -> Dataset:
    """The samples, those that the model reads rightly as a small letter or a Latin twin labelled as that form.

    Otherwise it would spend its learning on moving them from one right output to another.
    """
    if not knows_forms(model.others):
        return dataset
    forms = np.array(model.outputs)[model.score_ink(list(dataset.glyphs)).argmax(axis=1)].tolist()
    pairs = zip(forms, dataset.labels.tolist(), strict=True)
    labels = [form if read_as(form, {label}) == label else label for form, label in pairs]
    return replace(dataset, labels=np.array(labels))


class _Rehearsing(NetworkTeacher):
    def __init__(
        self, old: Model, recipe: Recipe, committee: Committee, places: Ints, rng: "np.random.Generator"
    ) -> None:
        assert isinstance(recipe.classifier, Network)
        share = _FIRM if committee.width > len(places) else _GENTLE
        super().__init__(recipe, committee, recipe.classifier.learning_rate * share)
        self._old, self._places, self._rng = old, places, rng

    def teach(self, features: Floats, targets: Floats, done: float) -> float:
        assert self._old.memory is not None
        recalled = recall(self._old.memory, _REHEARSED * len(features), self._rng)
        first = self._old.committee.members[0].classifier
        assert isinstance(first, Perceptron)
        low, high = first.levels
        answers = np.zeros((len(recalled), targets.shape[1]), np.float32)
        answers[:, self._places] = (self._old.committee.outputs(recalled) - low) / (high - low)
        order = self._rng.permutation(len(features) + len(recalled))
        return super().teach(
            np.vstack([features, recalled])[order], np.vstack([targets, answers])[order], done
        )


def _shape(recipe: Recipe) -> tuple[object, ...]:
    return (
        recipe.features,
        getattr(recipe.classifier, "hidden", None),
        recipe.committee.members,
        recipe.committee.split,
        recipe.committee.glance,
    )


def _widened(old: Committee, recipe: Recipe, places: Ints, width: int, seed: int) -> Committee:
    """A copy with `width` outputs, the old ones at `places`. Of split members, the last takes the new ones."""
    assert isinstance(recipe.classifier, Network)
    added = np.setdiff1d(np.arange(width), places)
    members, glance = [], None
    for number, (network, old_columns) in enumerate(old.learners, 1):
        assert isinstance(network, Perceptron)
        takes_new = not recipe.committee.split or number == len(old.members)
        columns = np.concatenate([places[old_columns], added if takes_new else added[:0]])
        order, extra = np.argsort(columns), len(columns) - len(old_columns)
        weights, biases = network.weights_, network.biases_
        weights[-1] = np.hstack(
            [weights[-1], np.repeat(weights[-1].mean(axis=1, keepdims=True), extra, axis=1)]
        )[:, order]
        biases[-1] = np.append(biases[-1], [biases[-1].mean()] * extra)[order]
        if network is old.glance:
            glance = recipe.glance[1].build(seed).load(weights, biases)
        else:
            members.append(Member(recipe.classifier.build(seed).load(weights, biases), columns[order]))
    return Committee(members, width, glance)
