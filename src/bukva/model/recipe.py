"""Recipes: the features, classifier and training schedule of a model, as data."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import asdict, replace

from bukva.errors import UsageError
from bukva.features.kinds import Directions, FeatureKind
from bukva.learn.perceptron import Perceptron
from bukva.learn.polynomial import PolynomialClassifier
from bukva.messages import Message
from bukva.resources import RECIPES
from bukva.runtime.files import FilePath, read_text
from bukva.runtime.settings import parse_toml

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1, le=1_000_000)]
Positive = Annotated[float, Meta(gt=0, le=1e30)]


class _Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Network(_Section, frozen=True, tag_field="kind", tag="perceptron"):
    """The settings of `bukva.learn.Perceptron`."""

    hidden: Annotated[tuple[Count, ...], Meta(max_length=32)] = (512,)
    activation: Literal["sigmoid", "tanh", "relu", "centred_sigmoid"] = "relu"
    loss: Literal["mse", "cross_entropy"] = "cross_entropy"
    optimizer: Literal["sgd", "adam"] = "adam"
    learning_rate: Positive = 0.001
    momentum: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    weight_decay: Share = 0.0
    batch_size: Count = 128
    bias: bool = True
    init: tuple[float, ...] = ()
    steepness: Positive = 1.0
    derivative: Literal["true", "at_output"] = "true"
    dtype: Literal["float32", "float64"] = "float32"

    def __post_init__(self) -> None:
        if self.init and not (len(self.init) == 2 and -1e6 < self.init[0] <= self.init[1] < 1e6):
            raise ValueError(Message("recipe.bad_init"))

    def build(self, seed: int = 0) -> Perceptron:
        """A perceptron that takes its samples in the order given."""
        settings: dict[str, Any] = asdict(self) | {"init": self.init or None}
        return Perceptron(**settings, shuffle=False, seed=seed)


class Polynomial(_Section, frozen=True, tag_field="kind", tag="polynomial"):
    """The settings of `bukva.learn.PolynomialClassifier`; no `components` is written as 0."""

    degree: Literal[1, 2, 3] = 2
    components: Annotated[int, Meta(ge=0)] = 0
    reduction: Literal["kl", "best", "kl_enhanced"] = "kl"
    center: bool = False
    ridge: Annotated[float, Meta(ge=0, le=1e30)] = 0.001
    dtype: Literal["float32", "float64"] = "float64"

    def build(self) -> PolynomialClassifier:
        settings: dict[str, Any] = asdict(self) | {"components": self.components or None}
        return PolynomialClassifier(**settings)


class Team(_Section, frozen=True):
    """How many perceptrons there are, and whether each takes a part of the alphabet."""

    members: Annotated[int, Meta(ge=1, le=64)] = 1
    split: bool = False
    outsiders: bool = True  # show a member the other members' samples as "none of mine"
    glance: Annotated[int, Meta(ge=0, le=100_000)] = (
        0  # hidden neurons of a network that reads the clear glyphs
    )


class Schedule(_Section, frozen=True):
    """What the classifier is shown, and how often. The defaults show the samples as they are."""

    epochs: Count = 1
    min_samples: Annotated[int, Meta(ge=0, le=10**9)] = 0  # more epochs, until this many have been shown
    repeats: Annotated[int, Meta(ge=1, le=1000)] = 1
    shuffle: bool = False
    balance: Share = 0.0
    decay: bool = False
    stop_early: bool = False
    distortion: Annotated[float, Meta(ge=0, le=2)] = 0.0
    wear: Share = 0.0
    clutter: Share = 0.0
    flips: Annotated[float, Meta(ge=0, le=0.5)] = 0.0
    junk: Annotated[float, Meta(ge=0, le=0.5)] = 0.0
    smoothing: Annotated[float, Meta(ge=0, le=0.5)] = 0.0
    holdout: Annotated[float, Meta(ge=0, le=0.5)] = 0.05
    memory: Annotated[int, Meta(ge=0, le=1000)] = 0


class Recipe(_Section, frozen=True, kw_only=True):
    """Everything that decides a model, but its data and seed."""

    description: str = ""
    min_confidence: Share = 0.9
    second_look: bool = False
    features: FeatureKind
    classifier: Network | Polynomial
    committee: Team = Team()
    training: Schedule = Schedule()

    def __post_init__(self) -> None:
        polynomial = isinstance(self.classifier, Polynomial)
        if polynomial and (self.committee.members > 1 or self.training.stop_early):
            raise ValueError(Message("recipe.needs_perceptron"))
        if self.committee.split and getattr(self.classifier, "loss", None) != "mse":
            raise ValueError(Message("recipe.split_needs_mse"))
        if self.committee.glance and not (
            isinstance(self.features, Directions)
            and getattr(self.classifier, "loss", None) == "cross_entropy"
        ):
            raise ValueError(Message("recipe.glance_needs_directions"))
        if self.training.balance and not self.training.shuffle:
            raise ValueError(Message("recipe.balance_needs_shuffle"))
        if self.training.flips and self.features.__struct_config__.tag != "segments":
            raise ValueError(Message("recipe.flips_need_segments"))

    @property
    def glance(self) -> tuple[Directions, Network]:
        """The features and the network of the committee's glance: the first view, and one hidden layer."""
        assert isinstance(self.features, Directions) and isinstance(self.classifier, Network)
        return Directions(self.features.views[:1]), replace(self.classifier, hidden=(self.committee.glance,))


def recipe_names() -> list[str]:
    return sorted((path.stem for path in RECIPES.glob("*.toml")), key=lambda name: (name != "default", name))


def recipe_text(name: FilePath) -> str:
    """The TOML of a shipped recipe, or of a file."""
    if name in recipe_names():
        return read_text(RECIPES / f"{name}.toml")
    if not Path(name).is_file() and Path(name).suffix != ".toml":
        raise UsageError(Message("recipe.unknown", name=str(name), names=", ".join(recipe_names())))
    return read_text(name)


def load_recipe(recipe: FilePath | Recipe) -> Recipe:
    return recipe if isinstance(recipe, Recipe) else parse_toml(recipe_text(recipe), Recipe, recipe)
