"""Development tools: the bundled model's build and simulated samples."""
