"""Turns strain files or a simulation into the windowed segment that the models fit."""
