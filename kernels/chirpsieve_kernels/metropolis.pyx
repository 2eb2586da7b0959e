"""The random stream and the random-scan Metropolis-Hastings loop that all samplers share."""

import numpy as np

cimport cython
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport exp, log
from numpy.random.c_distributions cimport (
    random_standard_exponential,
    random_standard_gamma,
    random_standard_normal,
    random_wald,
)


@cython.final
cdef class RandomStream:
    """Draws from the numpy Generator `rng` and advances its state, without calling Python."""

    def __init__(self, rng):
        self.generator = rng
        self.bit_generator = <bitgen_t*>PyCapsule_GetPointer(
            rng.bit_generator.capsule, "BitGenerator"
        )

    cdef double draw_standard_uniform(self) noexcept:
        """Draw uniformly from [0, 1)."""
        return self.bit_generator.next_double(self.bit_generator.state)

    cdef double draw_uniform(self, double low, double high) noexcept:
        """Draw uniformly from [`low`, `high`)."""
        return low + (high - low) * self.draw_standard_uniform()

    cdef double draw_normal(self) noexcept:
        """Draw from the standard normal distribution."""
        return random_standard_normal(self.bit_generator)

    cdef double draw_gamma(self, double shape) noexcept:
        """Draw from the gamma distribution with the given `shape` and unit scale."""
        return random_standard_gamma(self.bit_generator, shape)

    cdef double draw_inverse_gaussian(self, double mean, double shape) noexcept:
        """Draw from the inverse Gaussian (Wald) distribution with `mean` and `shape`."""
        return random_wald(self.bit_generator, mean, shape)

    cdef double draw_log_uniform(self, double low, double high) noexcept:
        """Draw log-uniformly from [`low`, `high`).

        As a step size, this suits narrow and wide targets without tuning.
        """
        return low * exp(self.draw_standard_uniform() * log(high / low))

    cdef Py_ssize_t draw_integer(self, Py_ssize_t count) noexcept:
        """Draw uniformly from 0 to `count` - 1."""
        return <Py_ssize_t>(self.draw_standard_uniform() * count)

    cdef Py_ssize_t draw_categorical(
        self, const double* cumulative_weights, Py_ssize_t count
    ) noexcept:
        """Draw an index below `count`, given the unnormalised `cumulative_weights`."""
        return bisect_right(
            cumulative_weights,
            count - 1,
            self.draw_standard_uniform() * cumulative_weights[count - 1],
        )

    cdef bint accept_or_reject(self, double log_ratio) noexcept:
        """Return true with probability min(1, exp(`log_ratio`)). A NaN is rejected."""
        return log_ratio > -random_standard_exponential(self.bit_generator)


def accept_or_reject(rng, double log_ratio):
    """Apply the Metropolis-Hastings test to `log_ratio`, drawing from `rng` as the samplers do."""
    return RandomStream(rng).accept_or_reject(log_ratio)


cdef class Sampler:
    """A random scan over moves, each of which satisfies detailed balance."""

    cdef int attempt_move(self, Py_ssize_t move) except -1:
        """Propose the move with index `move` and return whether it was accepted."""
        raise NotImplementedError

    def run(self, rng, double beta, Py_ssize_t step_count, move_weights):
        """Take Metropolis-Hastings steps.

        Args:
            rng: The numpy Generator to draw from.
            beta: The inverse temperature.
            step_count: The number of moves to attempt.
            move_weights: Each move's unnormalised probability, in the order of MOVE_NAMES.

        Returns:
            The counts of proposals and of acceptances, with one row per move.
        """
        cdef double[::1] cumulative_weights = np.cumsum(move_weights, dtype=float)
        acceptance_counts = np.zeros((cumulative_weights.shape[0], 2), dtype=np.int64)
        cdef long long[:, ::1] counts = acceptance_counts
        cdef Py_ssize_t move, _
        self.rng = RandomStream(rng)
        self.beta = beta
        for _ in range(step_count):
            move = self.rng.draw_categorical(&cumulative_weights[0], cumulative_weights.shape[0])
            counts[move, 0] += 1
            counts[move, 1] += self.attempt_move(move)
        return acceptance_counts
