"""The SIMD loops, compiled by setup.py for AVX2 and FMA."""

include "loops.pxi"
