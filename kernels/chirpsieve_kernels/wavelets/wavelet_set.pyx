"""One detector's wavelets with their cached inner products, so that no move needs a residual."""

import numpy as np

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport atan2, cos, hypot, log, sin, sqrt

from chirpsieve_kernels.metropolis cimport square
from chirpsieve_kernels.simd.table cimport ComplexPair
from chirpsieve_kernels.wavelets.prior cimport compute_phase_factor, compute_q, convert_row_to_shape

# Joint marginalisation is not worth its cost below this squared overlap.
cdef double MIN_SQUARED_OVERLAP = 0.005
cdef Py_ssize_t MAX_NEIGHBORS = 11


@cython.final
cdef class WaveletSet:
    """Wavelets under `prior`. Slots below `count` are current; slot `count` holds a proposal."""

    def __cinit__(self, WaveletPrior prior):
        cdef FrequencySeries prior_weights = prior.weights
        self.prior = prior
        self.weights = FrequencySeries(
            prior_weights.first_bin, prior_weights.bin_count, prior_weights.duration
        )
        self.data = FrequencySeries(
            prior_weights.first_bin, prior_weights.bin_count, prior_weights.duration
        )
        self.gram = np.zeros((2 * prior.max_count + 2, 2 * prior.max_count + 2))
        self.fixed_x = np.zeros(2 * prior.max_count)
        self.wavelets = <Wavelet*>PyMem_Calloc(prior.max_count + 1, sizeof(Wavelet))
        if self.wavelets == NULL:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.wavelets)

    def load_state(self, const double[:, ::1] rows, strain, weights):
        """Load wavelets and the data that they are fitted to.

        Args:
            rows: Rows (t0 in s, f0 in Hz, Q, A in strain, phi in rad).
            strain: Frequency-domain data (strain / Hz).
            weights: Likelihood weights per bin.
        """
        if rows.shape[0] > self.prior.max_count:
            raise ValueError(
                f"{rows.shape[0]} wavelets exceed the prior's max_count of {self.prior.max_count}"
            )
        self.weights.fill(weights)
        self.data.fill(weights * strain)
        cdef Py_ssize_t i
        cdef Wavelet* wavelet
        self.count = 0
        for i in range(rows.shape[0]):
            self.set_shape(i, convert_row_to_shape(&rows[i, 0]), NO_INDEX)
            wavelet = &self.wavelets[i]
            wavelet.x[0] = rows[i, 3] * cos(rows[i, 4]) * wavelet.norms[0]
            wavelet.x[1] = rows[i, 3] * sin(rows[i, 4]) * wavelet.norms[1]
            self.count += 1

    def get_rows(self):
        """Return the wavelets as rows (t0, f0, Q, A, phi)."""
        result = np.empty((self.count, 5))
        cdef double[:, ::1] out = result
        cdef Py_ssize_t i
        cdef Wavelet* wavelet
        cdef double a, b
        for i in range(self.count):
            wavelet = &self.wavelets[i]
            a, b = wavelet.x[0] / wavelet.norms[0], wavelet.x[1] / wavelet.norms[1]
            out[i, 0], out[i, 1] = wavelet.shape.time, wavelet.shape.frequency
            out[i, 2], out[i, 3], out[i, 4] = compute_q(wavelet.shape), hypot(a, b), atan2(b, a)
        return result

    def get_log_likelihood_ratio(self):
        """Return ln L with the wavelets minus ln L without them."""
        cdef double total = 0, overlap
        cdef Py_ssize_t i, j
        for i in range(2 * self.count):
            overlap = 0
            for j in range(2 * self.count):
                overlap += self.gram[i, j] * self.wavelets[j // 2].x[j % 2]
            total += (
                self.wavelets[i // 2].x[i % 2]
                * (self.wavelets[i // 2].projection[i % 2] - overlap / 2)
            )
        return total

    cdef void set_shape(self, Py_ssize_t slot, WaveletShape shape, Py_ssize_t excluded) noexcept:
        """Store `shape` in `slot`, with its inner products with the data and the slots up to it.

        The overlap with slot `excluded` is not computed.
        """
        cdef Wavelet* wavelet = &self.wavelets[slot]
        cdef ComplexPair projection = self.data.compute_projection(shape)
        cdef double[4] block
        cdef Py_ssize_t other
        wavelet.shape = shape
        self.prior.compute_norms(shape, wavelet.norms)
        wavelet.projection[0] = projection.re / wavelet.norms[0]
        wavelet.projection[1] = projection.im / wavelet.norms[1]
        for other in range(slot + 1):
            if other != excluded:
                self.weights.compute_overlap(shape, self.wavelets[other].shape, block)
                self.store_overlap(slot, other, block)

    cdef void store_overlap(self, Py_ssize_t slot, Py_ssize_t other, const double* block) noexcept:
        """Store `block`, the overlap of `slot` and `other`, in units of their norms."""
        cdef Py_ssize_t a, b
        cdef double value
        for a in range(2):
            for b in range(2):
                value = self.wavelets[slot].norms[a] * self.wavelets[other].norms[b]
                value = block[2 * a + b] / value
                self.gram[2 * slot + a, 2 * other + b] = value
                self.gram[2 * other + b, 2 * slot + a] = value

    cdef void copy_slot(self, Py_ssize_t source, Py_ssize_t target) noexcept:
        """Overwrite slot `target` with the later slot `source`, which must be the last in use."""
        cdef Py_ssize_t a, j
        self.wavelets[target] = self.wavelets[source]
        for a in range(2):
            for j in range(2 * source + 2):
                self.gram[2 * target + a, j] = self.gram[2 * source + a, j]
        for a in range(2):
            for j in range(2 * source):
                self.gram[j, 2 * target + a] = self.gram[j, 2 * source + a]

    cdef double compute_squared_overlap(self, Py_ssize_t i, Py_ssize_t j) noexcept:
        if i == NO_INDEX:
            return 0
        cdef double* upper = &self.gram[2 * i, 2 * j]
        cdef double* lower = &self.gram[2 * i + 1, 2 * j]
        return (square(upper[0]) + square(upper[1]) + square(lower[0]) + square(lower[1])) / 2

    cdef void find_neighbors(self, Py_ssize_t old, Py_ssize_t new, WaveletGroup* group) noexcept:
        """Fill `group` with the other wavelets that overlap most with slot `old` or `new`.

        The selection depends only on shapes and is symmetric in the two slots, so a move and its
        reverse marginalise the same neighbours.
        """
        cdef double[MAX_GROUP_SIZE] scores
        cdef double score
        cdef Py_ssize_t j, index
        group.size = 0
        for j in range(self.count):
            if j == old:
                continue
            score = max(self.compute_squared_overlap(old, j), self.compute_squared_overlap(new, j))
            if score < MIN_SQUARED_OVERLAP:
                continue
            index = group.size
            while index > 0 and scores[index - 1] < score:
                scores[index], group.members[index] = scores[index - 1], group.members[index - 1]
                index -= 1
            scores[index], group.members[index] = score, j
            group.size = min(group.size + 1, MAX_NEIGHBORS)

    cdef void fix_other_amplitudes(self, const WaveletGroup* group, Py_ssize_t excluded) noexcept:
        """Record the amplitudes of all wavelets except those of `group` and slot `excluded`."""
        cdef Py_ssize_t j
        for j in range(self.count):
            self.fixed_x[2 * j], self.fixed_x[2 * j + 1] = (
                self.wavelets[j].x[0], self.wavelets[j].x[1]
            )
        for j in range(group.size):
            self.fixed_x[2 * group.members[j]] = self.fixed_x[2 * group.members[j] + 1] = 0
        if excluded != NO_INDEX:
            self.fixed_x[2 * excluded] = self.fixed_x[2 * excluded + 1] = 0

    cdef double compute_log_marginal_likelihood(
        self, WaveletGroup* group, Py_ssize_t factored_count, double beta
    ) noexcept:
        """Return ln of L^beta marginalised over the amplitudes of `group`, given their variances.

        The result omits the term of the first `factored_count` members, whose conditional is
        already in `group`. Other wavelets have the amplitudes recorded by `fix_other_amplitudes`.
        """
        cdef Py_ssize_t size = 2 * group.size, i, j, k, row, member
        cdef double total = 0, value, linear, cosines, sines
        cdef Wavelet* wavelet
        for i in range(2 * factored_count, size):
            member = group.members[i // 2]
            wavelet = &self.wavelets[member]
            row, cosines, sines = 2 * member + i % 2, 0, 0
            for j in range(0, 2 * self.count, 2):
                cosines += self.gram[row, j] * self.fixed_x[j]
                sines += self.gram[row, j + 1] * self.fixed_x[j + 1]
            linear = beta * (wavelet.projection[i % 2] - cosines - sines)
            for j in range(i + 1):
                value = beta * self.gram[row, 2 * group.members[j // 2] + j % 2]
                for k in range(j):
                    value -= group.cholesky[i][k] * group.cholesky[j][k]
                if j < i:
                    group.cholesky[i][j] = value / group.cholesky[j][j]
                    linear -= group.cholesky[i][j] * group.whitened_mean[j]
                else:
                    group.cholesky[i][i] = sqrt(value + 1 / wavelet.variance)
            group.whitened_mean[i] = linear / group.cholesky[i][i]
            total += square(group.whitened_mean[i]) / 2
            if i % 2:
                total -= log(group.cholesky[i][i] * group.cholesky[i - 1][i - 1] * wavelet.variance)
        return total

    cdef void draw_amplitudes(self, WaveletGroup* group, RandomStream rng, double* x) noexcept:
        """Draw `x` from the conditional stored in `group` by `compute_log_marginal_likelihood`."""
        cdef Py_ssize_t i, j, size = 2 * group.size
        for i in range(size - 1, -1, -1):
            x[i] = group.whitened_mean[i] + rng.draw_normal()
            for j in range(i + 1, size):
                x[i] -= group.cholesky[j][i] * x[j]
            x[i] /= group.cholesky[i][i]

    cdef void resample_variance(self, Py_ssize_t slot, RandomStream rng) noexcept:
        cdef Wavelet* wavelet = &self.wavelets[slot]
        cdef double snr = hypot(wavelet.x[0], wavelet.x[1])
        wavelet.variance = self.prior.draw_variance_given(rng, snr)

    cdef double multiply_phase_factors(self, const WaveletGroup* group) noexcept:
        """Return the factor of the amplitude prior of `group` that the marginalisation omits."""
        cdef double product = 1
        cdef Wavelet* wavelet
        cdef Py_ssize_t i
        for i in range(group.size):
            wavelet = &self.wavelets[group.members[i]]
            product *= compute_phase_factor(wavelet.norms, wavelet.x)
        return product

    cdef bint accept_or_reject(
        self, WaveletGroup* group, RandomStream rng, double log_ratio, double phase_factors
    ) noexcept:
        """Draw the amplitudes of `group` and apply the Metropolis-Hastings test to `log_ratio`.

        `phase_factors` is the result of `multiply_phase_factors` before the move. The amplitudes
        are stored only if the move is accepted.
        """
        cdef double[2 * MAX_GROUP_SIZE] x
        cdef Wavelet* wavelet
        cdef Py_ssize_t i
        self.draw_amplitudes(group, rng, x)
        for i in range(group.size):
            if square(x[2 * i]) + square(x[2 * i + 1]) > square(self.prior.snr_prior.max_snr):
                return False
            phase_factors /= compute_phase_factor(self.wavelets[group.members[i]].norms, &x[2 * i])
        if not rng.accept_or_reject(log_ratio - log(phase_factors)):
            return False
        for i in range(group.size):
            wavelet = &self.wavelets[group.members[i]]
            wavelet.x[0], wavelet.x[1] = x[2 * i], x[2 * i + 1]
        return True
