"""The reversible jump that transfers a wavelet between the signal and one detector's glitch.

The amplitudes of its neighbours, in the signal and in every glitch, are marginalised with its own.
So when one of two glitch wavelets that fit a signal becomes coherent, the other's amplitude shrinks
in the same move, and a death move can then remove it.
"""

import numpy as np

cimport cython
from libc.math cimport cos, hypot, log, sin

from chirpsieve_kernels.metropolis cimport Sampler
from chirpsieve_kernels.simd.table cimport ComplexPair
from chirpsieve_kernels.wavelets.overlaps cimport FrequencySeries, WaveletShape
from chirpsieve_kernels.wavelets.prior cimport (
    SnrPrior,
    WaveletPrior,
    compute_phase_factor,
    convert_row_to_shape,
)
from chirpsieve_kernels.wavelets.wavelet_set cimport (
    MAX_GROUP_SIZE,
    Wavelet,
    WaveletGroup,
    WaveletSet,
)

MOVE_NAMES = ("transfer",)


@cython.final
cdef class TransferSampler(Sampler):
    """Transfers wavelets between owners.

    A glitch's owner index is its detector's, and the signal's is the number of detectors. `priors`
    are indexed by owner, and `pool` must have the capacity for all owners' wavelets.
    """

    cdef WaveletSet pool
    cdef list priors, weights, cross_weights, data
    cdef SnrPrior common_snr_prior
    cdef Py_ssize_t signal_index
    cdef Py_ssize_t[::1] owners, counts
    cdef const double[::1] delays

    def __init__(self, WaveletSet pool, priors):
        cdef FrequencySeries grid = pool.prior.weights
        self.pool, self.priors, self.signal_index = pool, list(priors), len(priors) - 1
        self.common_snr_prior = pool.prior.snr_prior
        self.weights, self.data, self.cross_weights = [
            [FrequencySeries(grid.first_bin, grid.bin_count, grid.duration) for _ in range(count)]
            for count in (len(priors), len(priors), self.signal_index)
        ]
        self.owners = np.zeros(pool.prior.max_count + 1, dtype=np.intp)

    def load_state(self, wavelets, strain, weights, response, delays):
        """Set the wavelets, and the data that they fit jointly.

        Args:
            wavelets: Each owner's rows (t0, f0, Q, A, phi).
            strain: The data, by detector and bin.
            weights: The likelihood's weights, by detector and bin.
            response: The factor that projects the signal on each detector and bin, with its delay.
            delays: Each detector's delay (s) from the reference detector.
        """
        cross_weights = weights * response.conj()
        for series, values in zip(
            self.cross_weights + self.weights + self.data,
            [
                *cross_weights,
                *weights,
                (cross_weights * response).real.sum(axis=0),
                *(weights * strain),
                (cross_weights * strain).sum(axis=0),
            ],
            strict=True,
        ):
            series.fill(values)
        self.counts = np.array([len(rows) for rows in wavelets], dtype=np.intp)
        self.delays, self.pool.count = delays, 0
        cdef const double[:, ::1] rows
        cdef Wavelet* wavelet
        cdef Py_ssize_t i
        for owner, rows in enumerate(wavelets):
            for i in range(rows.shape[0]):
                self.fill_free_slot(owner, convert_row_to_shape(&rows[i, 0]))
                wavelet = &self.pool.wavelets[self.pool.count]
                wavelet.x[0] = rows[i, 3] * cos(rows[i, 4]) * wavelet.norms[0]
                wavelet.x[1] = rows[i, 3] * sin(rows[i, 4]) * wavelet.norms[1]
                self.pool.count += 1

    def get_wavelets(self):
        """Return each owner's rows (t0, f0, Q, A, phi)."""
        rows, owners = self.pool.get_rows(), np.asarray(self.owners)[:self.pool.count]
        return [rows[owners == owner] for owner in range(self.signal_index + 1)]

    def get_log_likelihood_ratio(self):
        """Return ln L with all the wavelets minus ln L without them."""
        return self.pool.get_log_likelihood_ratio()

    cdef int attempt_move(self, Py_ssize_t move) except -1:
        if self.pool.count == 0:
            return False
        cdef Py_ssize_t slot = self.rng.draw_integer(self.pool.count)
        cdef Py_ssize_t source = self.owners[slot], target = self.signal_index
        cdef WaveletShape old = self.pool.wavelets[slot].shape, new = old
        # A transfer out of the signal chooses among the detectors, and its reverse does not.
        cdef double odds = self.signal_index
        if source == self.signal_index:
            target = self.rng.draw_integer(self.signal_index)
            new.time += self.delays[target]
        else:
            new.time -= self.delays[source]
            odds = 1 / odds
        cdef WaveletPrior source_prior = self.priors[source], target_prior = self.priors[target]
        if (
            self.counts[target] == target_prior.max_count
            or target_prior.compute_shape_density(new) == 0
        ):
            return False
        odds *= target_prior.compute_shape_density(new) / source_prior.compute_shape_density(old)
        odds *= (self.counts[target] + 1.0) / self.counts[source]
        self.fill_free_slot(target, new)
        if not self.attempt_replacement(slot, log(odds)):
            return False
        self.owners[slot] = target
        self.counts[source] -= 1
        self.counts[target] += 1
        return True

    cdef void fill_free_slot(self, Py_ssize_t owner, WaveletShape shape) noexcept:
        """Store `shape` in the first free slot, with its inner products with data and all slots."""
        cdef Py_ssize_t slot = self.pool.count, other, a, b
        cdef Wavelet* wavelet = &self.pool.wavelets[slot]
        cdef ComplexPair projection = (<FrequencySeries>self.data[owner]).compute_projection(shape)
        cdef double[4] block
        cdef double value
        wavelet.shape, self.owners[slot] = shape, owner
        (<WaveletPrior>self.priors[owner]).compute_norms(shape, wavelet.norms)
        wavelet.projection[0] = projection.re / wavelet.norms[0]
        wavelet.projection[1] = projection.im / wavelet.norms[1]
        for other in range(slot + 1):
            self.compute_overlap(slot, other, block)
            for a in range(2):
                for b in range(2):
                    value = block[2 * a + b] / wavelet.norms[a] / self.pool.wavelets[other].norms[b]
                    self.pool.gram[2 * slot + a, 2 * other + b] = value
                    self.pool.gram[2 * other + b, 2 * slot + a] = value

    cdef void compute_overlap(self, Py_ssize_t i, Py_ssize_t j, double* block) noexcept:
        """Write the 2 x 2 quadrature inner products of slots `i` and `j` to `block`."""
        cdef WaveletShape a = self.pool.wavelets[i].shape, b = self.pool.wavelets[j].shape
        if self.owners[i] == self.owners[j]:
            (<FrequencySeries>self.weights[self.owners[i]]).compute_overlap(a, b, block)
        elif self.owners[j] == self.signal_index:
            (<FrequencySeries>self.cross_weights[self.owners[i]]).compute_overlap(a, b, block)
        elif self.owners[i] == self.signal_index:
            self.compute_overlap(j, i, block)
            block[1], block[2] = block[2], block[1]
        else:
            block[0] = block[1] = block[2] = block[3] = 0

    cdef double compute_log_correction(self, Py_ssize_t slot, const double* x) noexcept:
        """Return ln of the owner's prior on amplitudes `x` over the one used to marginalise."""
        cdef SnrPrior owner_prior = (<WaveletPrior>self.priors[self.owners[slot]]).snr_prior
        cdef double snr = hypot(x[0], x[1])
        cdef double log_phase_factor = log(compute_phase_factor(self.pool.wavelets[slot].norms, x))
        return (
            log_phase_factor
            + owner_prior.compute_log_density(snr)
            - self.common_snr_prior.compute_log_density(snr)
        )

    cdef bint attempt_replacement(self, Py_ssize_t old, double log_ratio) noexcept:
        """Accept or reject replacing slot `old` by the free slot.

        `log_ratio` holds the acceptance ratio's terms that do not depend on the amplitudes.
        """
        cdef Py_ssize_t new = self.pool.count, i
        cdef double[2 * MAX_GROUP_SIZE] x
        cdef Wavelet* wavelet
        cdef WaveletGroup group
        self.pool.find_neighbors(old, new, &group)
        cdef Py_ssize_t neighbor_count = group.size
        group.members[neighbor_count] = old
        for i in range(neighbor_count + 1):
            wavelet = &self.pool.wavelets[group.members[i]]
            wavelet.variance = self.common_snr_prior.draw_variance_given(
                self.rng, hypot(wavelet.x[0], wavelet.x[1])
            )
            log_ratio -= self.compute_log_correction(group.members[i], wavelet.x)
        self.pool.wavelets[new].variance = self.pool.wavelets[old].variance
        self.pool.fix_other_amplitudes(&group, old)
        self.pool.compute_log_marginal_likelihood(&group, 0, self.beta)
        group.size += 1
        log_ratio -= self.pool.compute_log_marginal_likelihood(&group, neighbor_count, self.beta)
        group.members[neighbor_count] = new
        log_ratio += self.pool.compute_log_marginal_likelihood(&group, neighbor_count, self.beta)
        self.pool.draw_amplitudes(&group, self.rng, x)
        for i in range(group.size):
            log_ratio += self.compute_log_correction(group.members[i], &x[2 * i])
        if not self.rng.accept_or_reject(log_ratio):
            return False
        for i in range(group.size):
            wavelet = &self.pool.wavelets[group.members[i]]
            wavelet.x[0], wavelet.x[1] = x[2 * i], x[2 * i + 1]
        self.pool.copy_slot(new, old)
        return True
