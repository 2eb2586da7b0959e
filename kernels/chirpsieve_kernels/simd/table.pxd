# Signatures of the vectorised loops. Each loop processes whole registers, so it may read or write
# up to PADDING elements past `count`.

cdef enum:
    PADDING = 32


cdef struct ComplexPair:
    double re
    double im


# A sampled Gabor atom: term j is exp(-(offset + j step)^2) exp(2 pi i (cycles + j cycle_step)).
cdef struct Atom:
    double offset
    double step
    double cycles
    double cycle_step


# max(0, height / ((1 + x^2 / width^2) (1 + x^4 / corner^4)) - floor), x = f - frequency
cdef struct LineProfile:
    double frequency
    double width
    double corner
    double height
    double floor


# Coefficients in ascending powers of x - origin.
cdef struct Cubic:
    double origin
    double[4] coefficients


cdef struct WhittleTerms:
    const double* power
    const double* frequency_mask
    const double* continuum
    const double* lines
    const double* upper_bound
    const double* penalty
    const double* old_inverse
    double* new_inverse


cdef struct LoopTable:
    ComplexPair (*sum_atom)(const double* x, Py_ssize_t count, Atom atom) noexcept nogil
    void (*sum_atom_moments)(
        const double* x, Py_ssize_t count, Atom atom, ComplexPair* sums
    ) noexcept nogil
    void (*add_atom)(
        double* re, double* im, Py_ssize_t count, Atom atom, ComplexPair amplitude
    ) noexcept nogil
    ComplexPair (*sum_time_shifted)(
        const double* f, const double* re, const double* im, Py_ssize_t count, double time
    ) noexcept nogil
    void (*exponentiate_cubic)(
        const double* x, const double* base, double* out, Py_ssize_t count, Cubic cubic
    ) noexcept nogil
    void (*add_line_profile)(
        const double* f, double* out, Py_ssize_t count, LineProfile line, double sign
    ) noexcept nogil
    double (*compute_whittle_delta)(
        WhittleTerms terms, Py_ssize_t count, double log_weight
    ) noexcept nogil
