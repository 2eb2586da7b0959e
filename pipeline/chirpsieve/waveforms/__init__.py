"""Waveforms and detector geometry from LAL, and reference formulas for strain."""
