"""Classifiers on plain arrays: samples in rows, features in columns."""

from bukva.learn.karhunen_loeve import KarhunenLoeve
from bukva.learn.perceptron import Perceptron
from bukva.learn.polynomial import PolynomialClassifier

__all__ = ["KarhunenLoeve", "Perceptron", "PolynomialClassifier"]
