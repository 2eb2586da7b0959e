"""Selects the SIMD loops at run time, since the host processor may differ from the build's."""

import os
from importlib import import_module

from cpython.pycapsule cimport PyCapsule_GetPointer

cdef extern from *:
    """
    #if defined(__x86_64__)
    #define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    #define HAS_AVX512 __builtin_cpu_supports("avx512f")
    #else
    #define HAS_AVX2 0
    #define HAS_AVX512 0
    #endif
    """
    const bint HAS_AVX2
    const bint HAS_AVX512

cdef str selected_name


def list_instruction_sets():
    """Return the names of the instruction sets that this processor supports, fastest first."""
    candidates = (("avx512", HAS_AVX512), ("avx2", HAS_AVX2), ("baseline", True))
    return [name for name, is_supported in candidates if is_supported]


def select_instruction_set(name):
    """Use the loops compiled for the instruction set `name`; raise ValueError if unsupported."""
    global loops, selected_name
    if name not in list_instruction_sets():
        raise ValueError(f"this processor runs {', '.join(list_instruction_sets())}, not {name}")
    capsule = import_module(f"chirpsieve_kernels.simd.{name}").capsule
    loops = (<LoopTable*>PyCapsule_GetPointer(capsule, "LoopTable"))[0]
    selected_name = name


def get_instruction_set():
    """Return the name of the instruction set in use."""
    return selected_name


def _select_initial_instruction_set():
    """Select CHIRPSIEVE_INSTRUCTION_SET if it is set, else the fastest supported one."""
    name = os.environ.get("CHIRPSIEVE_INSTRUCTION_SET") or list_instruction_sets()[0]
    try:
        select_instruction_set(name)
    except ValueError as error:
        raise ValueError(f"CHIRPSIEVE_INSTRUCTION_SET={name}: {error}") from None


_select_initial_instruction_set()
