"""Scattered light: arches, whose harmonics follow one frequency track."""
