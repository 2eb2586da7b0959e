"""A run's output files, made from its samples and its models' summaries."""
