"""The coherent signal model: wavelets that are common to all detectors."""
