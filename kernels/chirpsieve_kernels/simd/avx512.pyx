"""The SIMD loops, compiled by setup.py for AVX-512."""

include "loops.pxi"
