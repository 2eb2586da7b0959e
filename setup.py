"""Builds the Cython kernels. Everything else about the distribution is in pyproject.toml."""

import os
import platform
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

ROOT = Path("kernels")
SIMD = ROOT / "chirpsieve_kernels" / "simd"
X86_FLAGS = {"avx2": ["-mavx2", "-mfma"], "avx512": ["-mavx512f", "-mfma"]}
CHECK_BOUNDS = os.environ.get("CHIRPSIEVE_CHECK_BOUNDS") == "1"


def extension(source: Path) -> Extension:
    # No -ffast-math: the vector exp rounds by addition, and samples must be reproducible.
    flags = ["-O2", "-g0", "-fno-math-errno", "-fcx-limited-range"]
    if platform.machine() == "x86_64":
        flags += X86_FLAGS.get(source.stem, [])
    return Extension(
        ".".join(source.relative_to(ROOT).with_suffix("").parts),
        [str(source)],
        include_dirs=[numpy.get_include(), str(SIMD)],
        library_dirs=[str(Path(numpy.__file__).parent / "random" / "lib")],
        libraries=["npyrandom", "m"],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"), ("CYTHON_CCOMPLEX", "1")],
        extra_compile_args=flags,
    )


setup(
    ext_modules=cythonize(
        [extension(source) for source in sorted(ROOT.rglob("*.pyx"))],
        include_path=[str(ROOT)],
        build_dir="build/checked" if CHECK_BOUNDS else "build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECK_BOUNDS,
            "initializedcheck": CHECK_BOUNDS,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
    options={"build_ext": {"parallel": min(os.cpu_count() or 1, 8)}},
)
