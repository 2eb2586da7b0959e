"""The signal model: one sum of wavelets, which each detector sees with its own gain and delay."""
