"""Glitches: in each detector, a variable number of Morlet-Gabor wavelets."""
