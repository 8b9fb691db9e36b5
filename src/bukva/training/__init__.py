"""A recipe and data into a model; adapting, calibrating, evaluating and reports."""
