"""Morlet-Gabor wavelets, which several models share. This package is not itself a model.

A set of wavelets is an array of rows (t0 in seconds from the segment's start, f0 in Hz, Q,
A in strain, phi in radians).
"""
