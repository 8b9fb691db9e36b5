"""Files into grey pages, and pages into ink."""
