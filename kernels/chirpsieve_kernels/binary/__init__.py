"""The relative-binning likelihood of a compact binary, and its moves."""
