"""The SIMD loops, compiled by setup.py for any processor."""

include "loops.pxi"
