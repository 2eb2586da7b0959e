"""Scattered light: in each detector, a variable number of arches."""
