"""The gradient of a group's amplitude-marginalised likelihood with respect to its shapes.

A wavelet's extent is tau in t0, 1 / (pi tau) in f0, and 1 in ln tau. Differentiation multiplies its
transform by a polynomial in y = pi tau (f - f0), so three moments give every derivative.
"""

import numpy as np

cimport cython
from libc.math cimport M_PI, sqrt

from chirpsieve_kernels.metropolis cimport square
from chirpsieve_kernels.wavelets.overlaps cimport (
    FrequencySeries,
    WaveletShape,
    fill_quadrature_block,
    negate_frequency,
)
from chirpsieve_kernels.wavelets.wavelet_set cimport MAX_GROUP_SIZE, Wavelet

# Extra columns beside the slots: a member's overlap with the data, and with itself under the
# prior's weights.
cdef enum:
    DATA = -2
    NORM = -1


cdef inline void expand_atom(
    WaveletShape atom,
    WaveletShape gaussian,
    double sign,
    double complex* sums,
    double complex* terms,
) noexcept:
    """Write the four expansion `terms` of `atom`, from `sums` under `gaussian` in `sign` f."""
    cdef double scale = sign * atom.tau / gaussian.tau
    cdef double offset = M_PI * atom.tau * (sign * gaussian.frequency - atom.frequency)
    cdef double complex moment1 = scale * sums[1] + offset * sums[0]
    cdef double complex moment2 = scale * (scale * sums[2] + offset * sums[1]) + offset * moment1
    terms[0] = sums[0]
    terms[1] = -2j * (moment1 + M_PI * atom.tau * atom.frequency * sums[0])
    terms[2] = 2 * moment1
    terms[3] = sums[0] - 2 * moment2


cdef void expand_overlap(
    FrequencySeries weights,
    WaveletShape a,
    WaveletShape b,
    Expansion* expansion_a,
    Expansion* expansion_b,
) noexcept:
    """Expand the overlap of `a` and `b` in each one's shape. `expansion_b` may be NULL."""
    cdef double complex[3] direct, mirrored
    cdef double complex[4] direct_terms, mirrored_terms
    cdef WaveletShape direct_shape = weights.compute_atom_overlap(a, b, 3, direct)
    cdef WaveletShape mirrored_shape = weights.compute_atom_overlap(
        a, negate_frequency(b), 3, mirrored
    )
    cdef int k
    expand_atom(a, direct_shape, 1, direct, direct_terms)
    expand_atom(a, mirrored_shape, 1, mirrored, mirrored_terms)
    for k in range(4):
        fill_quadrature_block(direct_terms[k], mirrored_terms[k], expansion_a.terms[k])
    if expansion_b == NULL:
        return
    for k in range(3):
        direct[k] = direct[k].conjugate()
    expand_atom(b, direct_shape, 1, direct, direct_terms)
    expand_atom(b, mirrored_shape, -1, mirrored, mirrored_terms)
    for k in range(4):
        fill_quadrature_block(direct_terms[k], mirrored_terms[k], expansion_b.terms[k])


cdef void expand_projection(FrequencySeries data, WaveletShape shape, Expansion* out) noexcept:
    """Expand the projection of `data` onto `shape` into the first column of each block of `out`."""
    cdef double complex[3] sums
    cdef double complex[4] terms
    cdef int k
    data.compute_gaussian_sums(shape, 3, sums)
    for k in range(3):
        sums[k] = sqrt(M_PI) * shape.tau * sums[k].conjugate()
    expand_atom(shape, shape, 1, sums, terms)
    for k in range(4):
        fill_quadrature_block(terms[k], 0, out.terms[k])


cdef void compute_conditional_moments(
    const WaveletGroup* group, double* mean, double[2 * MAX_GROUP_SIZE]* covariance
) noexcept:
    """Write the `mean` and `covariance` of the amplitudes of `group`, by back substitution."""
    cdef Py_ssize_t size = 2 * group.size, i, j, k
    cdef double weight
    for i in range(size - 1, -1, -1):
        mean[i] = group.whitened_mean[i] / group.cholesky[i][i]
        covariance[i][i] = 1 / square(group.cholesky[i][i])
        for j in range(i + 1, size):
            covariance[i][j] = 0
        for k in range(i + 1, size):
            weight = group.cholesky[k][i] / group.cholesky[i][i]
            mean[i] -= weight * mean[k]
            for j in range(i + 1, size):
                covariance[i][j] -= weight * covariance[k][j]
        for j in range(i + 1, size):
            covariance[j][i] = covariance[i][j]
            covariance[i][i] -= group.cholesky[j][i] / group.cholesky[i][i] * covariance[i][j]


@cython.final
cdef class MarginalLikelihoodGradient:
    """Evaluates the gradient for groups of the wavelets in `wavelet_set`."""

    def __init__(self, WaveletSet wavelet_set):
        self.wavelet_set = wavelet_set
        self.expansions = np.zeros((MAX_GROUP_SIZE, wavelet_set.prior.max_count - DATA, 16))

    cdef Expansion* get_expansion(self, Py_ssize_t member, Py_ssize_t column) noexcept:
        return <Expansion*>&self.expansions[member, column - DATA, 0]

    cdef void update_overlaps(self, const WaveletGroup* group) noexcept:
        """Update the set's inner products for the current shapes of the members of `group`.

        The members must be in ascending slot order.
        """
        cdef Wavelet* wavelets = self.wavelet_set.wavelets
        cdef Wavelet* wavelet
        cdef Expansion* transposed
        cdef Py_ssize_t i, j, slot, other, a
        for i in range(group.size):
            wavelet = &wavelets[group.members[i]]
            expand_overlap(
                self.wavelet_set.prior.weights,
                wavelet.shape,
                wavelet.shape,
                self.get_expansion(i, NORM),
                NULL,
            )
            expand_projection(self.wavelet_set.data, wavelet.shape, self.get_expansion(i, DATA))
            for a in range(2):
                wavelet.norms[a] = sqrt(self.get_expansion(i, NORM).terms[0][3 * a])
                wavelet.projection[a] = (
                    self.get_expansion(i, DATA).terms[0][2 * a] / wavelet.norms[a]
                )
        for i in range(group.size):
            slot, j = group.members[i], 0
            for other in range(self.wavelet_set.count):
                transposed = NULL
                if j < group.size and group.members[j] == other:
                    j += 1
                    if other > slot:
                        continue
                    transposed = self.get_expansion(j - 1, slot)
                expand_overlap(
                    self.wavelet_set.weights,
                    wavelets[slot].shape,
                    wavelets[other].shape,
                    self.get_expansion(i, other),
                    transposed,
                )
                self.wavelet_set.store_overlap(slot, other, self.get_expansion(i, other).terms[0])

    cdef void compute_gradient(self, WaveletGroup* group, double beta, double* out) noexcept:
        """Write the gradient of the log marginal likelihood to `out`, three terms per member.

        Call after `update_overlaps` and the set's `compute_log_marginal_likelihood`. The result is
        the fixed-amplitude gradient averaged over the amplitudes' conditional distribution.
        """
        cdef double[2 * MAX_GROUP_SIZE][2 * MAX_GROUP_SIZE] covariance
        cdef double[2 * MAX_GROUP_SIZE] mean
        cdef Py_ssize_t size = 2 * group.size
        compute_conditional_moments(group, mean, covariance)

        cdef Wavelet* wavelet
        cdef Expansion* expansion
        cdef Py_ssize_t i, j, row, other, a, b, k
        cdef double product, excess
        cdef double[3] total
        for i in range(3 * group.size):
            out[i] = 0
        for row in range(size):
            i, a, j = row // 2, row % 2, 0
            wavelet = &self.wavelet_set.wavelets[group.members[i]]
            for k in range(3):
                total[k] = mean[row] * self.get_expansion(i, DATA).terms[k + 1][2 * a]
            for other in range(self.wavelet_set.count):
                expansion = self.get_expansion(i, other)
                for b in range(2):
                    if j < size and group.members[j // 2] == other:
                        product = mean[row] * mean[j] + covariance[row][j]
                        j += 1
                    else:
                        product = mean[row] * self.wavelet_set.wavelets[other].x[b]
                    product /= self.wavelet_set.wavelets[other].norms[b]
                    for k in range(3):
                        total[k] -= product * expansion.terms[k + 1][2 * a + b]
            # The amplitude prior is in units of the norms, which also depend on the shape.
            excess = (square(mean[row]) + covariance[row][row]) / wavelet.variance - 1
            for k in range(3):
                total[k] *= beta
                total[k] -= (
                    excess * self.get_expansion(i, NORM).terms[k + 1][3 * a] / wavelet.norms[a]
                )
                out[3 * i + k] += total[k] / wavelet.norms[a]
