"""One arch, whose terms' complex amplitudes are Gaussian given their variances."""

import numpy as np

cimport cython
from libc.math cimport log, sqrt

from chirpsieve_kernels.binary.source cimport abs_squared


cdef Arch create_arch(const Track* track, terms, variances, basis, gram=None):
    cdef Arch arch = Arch.__new__(Arch)
    cdef const Py_ssize_t[:, ::1] rows = terms
    cdef Py_ssize_t i
    arch.track, arch.terms, arch.variances, arch.basis = track[0], terms, variances, basis
    arch.gram = basis.conj() @ basis.T if gram is None else gram
    for i in range(rows.shape[0]):
        arch.term_counts[rows[i, 0] - 1] += 1
    return arch


@cython.final
cdef class Arch:
    """A track with its basis terms.

    `terms` has rows (harmonic, order), and `term_counts` counts them by harmonic. `basis` is
    indexed by term and bin, whitened, and normalised to a nominal SNR of one. `strain` is
    `amplitudes @ basis`.
    """

    cdef Arch append_terms(self, terms, variances, basis):
        """Return a copy with `terms`, and their `variances` and `basis`, appended."""
        cdef Py_ssize_t old_size = len(self.terms), size = old_size + len(terms)
        full_basis = np.concatenate([self.basis, basis])
        gram = np.empty((size, size), dtype=complex)
        gram[:old_size, :old_size] = self.gram
        gram[old_size:] = basis.conj() @ full_basis.T
        gram[:old_size, old_size:] = gram[old_size:, :old_size].conj().T
        terms, variances = np.concatenate([self.terms, terms]), np.append(self.variances, variances)
        return create_arch(&self.track, terms, variances, full_basis, gram)

    cdef Arch truncate_terms(self, Py_ssize_t harmonic, Py_ssize_t order):
        """Return a copy without the terms of `harmonic` from `order` upwards."""
        retained = np.flatnonzero((self.terms[:, 0] != harmonic) | (self.terms[:, 1] < order))
        gram = self.gram.take(retained, 0).take(retained, 1)
        return create_arch(
            &self.track, self.terms[retained], self.variances[retained], self.basis[retained], gram
        )

    cdef double compute_log_marginal_likelihood(self, target, double beta) except? -1:
        """Return ln of L^beta marginalised over the amplitudes, given the conjugate data `target`.

        `target` is whitened. Stores the amplitudes' conditional: the Cholesky factor L of its
        precision, and L^H times its mean.
        """
        self.cholesky, self.whitened_mean = beta * self.gram, beta * (self.basis @ target).conj()
        cdef double complex[:, ::1] cholesky = self.cholesky
        cdef double complex[::1] whitened_mean = self.whitened_mean
        cdef const double[::1] variances = self.variances
        cdef double total = 0, pivot
        cdef Py_ssize_t i, j, k
        for i in range(variances.shape[0]):
            for j in range(i + 1):
                for k in range(j):
                    cholesky[i, j] = cholesky[i, j] - cholesky[i, k] * cholesky[j, k].conjugate()
                if j < i:
                    cholesky[i, j] = cholesky[i, j] * (1 / cholesky[j, j].real)
                    whitened_mean[i] = whitened_mean[i] - cholesky[i, j] * whitened_mean[j]
            pivot = cholesky[i, i].real + 1 / variances[i]
            cholesky[i, i] = sqrt(pivot)
            whitened_mean[i] = whitened_mean[i] * (1 / sqrt(pivot))
            total += abs_squared(whitened_mean[i]) / 2 - log(pivot * variances[i])
        return total

    cdef void draw_amplitudes(self, RandomStream rng):
        """Draw from the conditional stored by `compute_log_marginal_likelihood`."""
        self.amplitudes = np.empty(len(self.terms), dtype=complex)
        cdef double complex[::1] x = self.amplitudes
        cdef double complex noise
        cdef Py_ssize_t i, j
        for i in range(x.shape[0] - 1, -1, -1):
            noise.real = rng.draw_normal()
            noise.imag = rng.draw_normal()
            x[i] = self.whitened_mean[i] + noise
            for j in range(i + 1, x.shape[0]):
                x[i] = x[i] - self.cholesky[j, i].conjugate() * x[j]
            x[i] = x[i] * (1 / self.cholesky[i, i].real)
        self.strain = self.amplitudes @ self.basis
