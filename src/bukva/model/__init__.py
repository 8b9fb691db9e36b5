"""Recipes, training, model files and evaluation."""
