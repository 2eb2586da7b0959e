# Implements table.pxd. Sums accumulate per lane, so results do not depend on memory alignment.

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport M_LN2, log

from chirpsieve_kernels.simd.table cimport (
    Atom,
    ComplexPair,
    Cubic,
    LineProfile,
    LoopTable,
    WhittleTerms,
)

include "lanes.pxi"


# Generates an atom's terms by recurrence: successive ratios of Gaussian terms are geometric.
cdef struct AtomRecurrence:
    lanes envelope
    lanes ratio
    lanes decay
    Phasor carrier
    Phasor rotation


cdef inline AtomRecurrence start_recurrence(Atom atom) noexcept nogil:
    cdef AtomRecurrence state
    cdef lanes x = load(LANE_INDEX) * atom.step + atom.offset
    cdef double stride = LANES * atom.step
    state.envelope = exp_lanes(-x * x)
    state.ratio = exp_lanes((x * -2.0 - stride) * stride)
    state.decay = exp_lanes(broadcast(-2 * stride * stride))
    state.carrier = compute_phasor(load(LANE_INDEX) * atom.cycle_step + atom.cycles)
    state.rotation = compute_phasor(broadcast(LANES * atom.cycle_step))
    return state


cdef inline lanes advance_envelope(AtomRecurrence* state) noexcept nogil:
    cdef lanes envelope = state.envelope
    state.envelope = envelope * state.ratio
    state.ratio = state.ratio * state.decay
    return envelope


cdef inline Phasor accumulate_term(
    Phasor sum, AtomRecurrence* state, const double* x
) noexcept nogil:
    cdef lanes term = load(x) * advance_envelope(state)
    return Phasor(sum.re + term * state.carrier.re, sum.im + term * state.carrier.im)


cdef ComplexPair sum_atom(const double* x, Py_ssize_t count, Atom atom) noexcept nogil:
    """Return the sum of `x` times `atom` over `count` terms."""
    cdef AtomRecurrence state = start_recurrence(atom)
    # Rotate the carrier once per four registers; their separate sums are rotated at the end.
    cdef Phasor rotation = state.rotation, rotation2 = multiply(rotation, rotation)
    cdef Phasor a = Phasor(broadcast(0), broadcast(0)), b = a, c = a, d = a
    cdef Py_ssize_t k = 0
    state.rotation = multiply(rotation2, rotation2)
    while k < count:
        a = accumulate_term(a, &state, x + k)
        b = accumulate_term(b, &state, x + k + LANES)
        c = accumulate_term(c, &state, x + k + 2 * LANES)
        d = accumulate_term(d, &state, x + k + 3 * LANES)
        state.carrier = multiply(state.carrier, state.rotation)
        k += 4 * LANES
    a = add(add(a, multiply(b, rotation)), multiply(add(c, multiply(d, rotation)), rotation2))
    return ComplexPair(sum_lanes(a.re), sum_lanes(a.im))


cdef void sum_atom_moments(
    const double* x, Py_ssize_t count, Atom atom, ComplexPair* sums
) noexcept nogil:
    """Write to `sums` the sums of x atom u^k for k = 0, 1, 2; the envelope is exp(-u^2)."""
    cdef AtomRecurrence state = start_recurrence(atom)
    cdef Phasor zero = Phasor(broadcast(0), broadcast(0))
    cdef Phasor moment0 = zero, moment1 = zero, moment2 = zero, term
    cdef lanes u = load(LANE_INDEX) * atom.step + atom.offset, u2
    cdef Py_ssize_t k = 0
    while k < count:
        term, u2 = accumulate_term(zero, &state, x + k), u * u
        moment0 = add(moment0, term)
        moment1 = Phasor(moment1.re + u * term.re, moment1.im + u * term.im)
        moment2 = Phasor(moment2.re + u2 * term.re, moment2.im + u2 * term.im)
        state.carrier = multiply(state.carrier, state.rotation)
        u = u + LANES * atom.step
        k += LANES
    sums[0] = ComplexPair(sum_lanes(moment0.re), sum_lanes(moment0.im))
    sums[1] = ComplexPair(sum_lanes(moment1.re), sum_lanes(moment1.im))
    sums[2] = ComplexPair(sum_lanes(moment2.re), sum_lanes(moment2.im))


cdef void add_atom(
    double* re, double* im, Py_ssize_t count, Atom atom, ComplexPair amplitude
) noexcept nogil:
    """Add `count` terms of `atom`, times the complex `amplitude`, to (`re`, `im`)."""
    cdef AtomRecurrence state = start_recurrence(atom)
    cdef lanes envelope
    cdef Py_ssize_t k = 0
    state.carrier = multiply(
        state.carrier, Phasor(broadcast(amplitude.re), broadcast(amplitude.im))
    )
    while k < count:
        envelope = advance_envelope(&state)
        store(re + k, load(re + k) + envelope * state.carrier.re)
        store(im + k, load(im + k) + envelope * state.carrier.im)
        state.carrier = multiply(state.carrier, state.rotation)
        k += LANES


cdef ComplexPair sum_time_shifted(
    const double* f, const double* re, const double* im, Py_ssize_t count, double time
) noexcept nogil:
    """Return the sum of (re + i im) exp(2 pi i f time) on any grid `f`. Padding must be zero."""
    cdef lanes sum_re = broadcast(0), sum_im = broadcast(0)
    cdef Phasor term
    cdef Py_ssize_t k = 0
    while k < count:
        term = multiply(compute_phasor(load(f + k) * time), Phasor(load(re + k), load(im + k)))
        sum_re = sum_re + term.re
        sum_im = sum_im + term.im
        k += LANES
    return ComplexPair(sum_lanes(sum_re), sum_lanes(sum_im))


cdef void exponentiate_cubic(
    const double* x, const double* base, double* out, Py_ssize_t count, Cubic cubic
) noexcept nogil:
    """Write exp(base + cubic(x)) to `out`."""
    cdef double a = cubic.coefficients[0], b = cubic.coefficients[1]
    cdef double c = cubic.coefficients[2], d = cubic.coefficients[3]
    cdef lanes u
    cdef Py_ssize_t k = 0
    while k < count:
        u = load(x + k) - cubic.origin
        store(out + k, exp_lanes(((u * d + c) * u + b) * u + a + load(base + k)))
        k += LANES


cdef void add_line_profile(
    const double* f, double* out, Py_ssize_t count, LineProfile line, double sign
) noexcept nogil:
    """Add `sign` times the profile of `line` at the frequencies `f` (Hz) to `out`."""
    cdef double core = 1 / (line.width * line.width), wing = 1 / (line.corner * line.corner)
    cdef lanes x, value
    cdef Py_ssize_t k = 0
    while k < count:
        x = load(f + k) - line.frequency
        x = x * x
        value = (
            broadcast(line.height) / ((x * core + 1.0) * (x * x * wing * wing + 1.0)) - line.floor
        )
        store(out + k, load(out + k) + where_positive(value, value) * sign)
        k += LANES


cdef double compute_whittle_delta(
    WhittleTerms terms, Py_ssize_t count, double log_weight
) noexcept nogil:
    """Return the change in -sum(power / S + log_weight ln S) when S becomes continuum + lines.

    The result includes each bin's log-prior term, -penalty max(0, 1 - upper_bound / S). Writes 1 /
    S to `terms.new_inverse`. Only one logarithm is evaluated, of a running product.
    """
    cdef lanes misfit = broadcast(0), product = broadcast(1), exponents = broadcast(0)
    cdef lanes psd, inverse, old_inverse, mask, excess, old_excess, delta
    cdef Py_ssize_t k = 0
    while k < count:
        mask = where_positive(
            <double>(count - k) - load(LANE_INDEX), load(terms.frequency_mask + k)
        )
        psd = load(terms.continuum + k) + load(terms.lines + k)
        inverse = broadcast(1) / psd
        old_inverse = load(terms.old_inverse + k)
        store(terms.new_inverse + k, inverse)
        excess = 1.0 - load(terms.upper_bound + k) * inverse
        old_excess = 1.0 - load(terms.upper_bound + k) * old_inverse
        delta = where_positive(excess, excess) - where_positive(old_excess, old_excess)
        delta = load(terms.penalty + k) * delta + load(terms.power + k) * (inverse - old_inverse)
        misfit = misfit + where_positive(mask, delta)
        product = product * (where_positive(mask, psd * old_inverse) + (1.0 - mask))
        exponents = exponents + get_exponent(product)
        product = get_mantissa(product)
        k += LANES
    cdef double mantissa_product = 1
    cdef int i
    for i in range(LANES):
        mantissa_product *= get_lane(product, i)
    return -sum_lanes(misfit) - log_weight * (sum_lanes(exponents) * M_LN2 + log(mantissa_product))


cdef LoopTable table = LoopTable(
    sum_atom,
    sum_atom_moments,
    add_atom,
    sum_time_shifted,
    exponentiate_cubic,
    add_line_profile,
    compute_whittle_delta,
)
capsule = PyCapsule_New(&table, "LoopTable", NULL)
