"""Overlaps of Morlet-Gabor wavelets, and their reversible-jump moves."""
