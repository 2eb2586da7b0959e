"""Reversible-jump moves of the PSD's lines."""

import numpy as np

cimport cython
from libc.math cimport exp, fabs, log, sqrt

from chirpsieve_kernels.metropolis cimport Sampler
from chirpsieve_kernels.noise.prior cimport Line, NoisePrior, compute_normal_density
from chirpsieve_kernels.noise.spectrum cimport BinRange, Spectrum

MOVE_NAMES = ("line_jump", "line_step", "line_split", "line_split_twice", "line_trade")

cdef enum:
    JUMP, STEP, SPLIT, SPLIT_TWICE, WING_EXCHANGE

# Probability of drawing a new line's contrast from the prior, and otherwise its ln contrast sigma.
cdef double PRIOR_DRAW_PROBABILITY = 0.2, CONTRAST_SIGMA = 1.0
# Range of a split child's offset from its parent (bins), and the sigma of its ln width.
cdef double MIN_SPLIT_BINS = 1.5, MAX_SPLIT_BINS = 20, WIDTH_SIGMA = 0.7
# How much a line's wings may add to the ln L of its core.
cdef double WING_TOLERANCE = 2


cdef inline double compute_log_wings(Line line) noexcept:
    """Return ln of the amplitude of the Lorentzian wings of `line`: contrast times width^2."""
    return line.log_contrast + 2 * line.log_width


cdef inline double compute_wing_fraction(Line line, Line other) noexcept:
    """Return the fraction of the two lines' summed wing amplitude that belongs to `line`."""
    return 1 / (1 + exp(compute_log_wings(other) - compute_log_wings(line)))


@cython.final
cdef class LineSampler(Sampler):
    """Samples the lines of `spectrum` in place. Its data are tempered, so beta is not used.

    Births favour the bins where `excess`, a fixed ratio of periodogram to continuum, is high. The
    prior's frequency range must equal that of the bins.
    """

    cdef Spectrum spectrum
    cdef NoisePrior prior
    cdef double min_offset, max_offset
    cdef double[::1] bin_probabilities, cumulative, mean_log_contrast

    def __init__(self, Spectrum spectrum, excess):
        self.spectrum, self.prior = spectrum, spectrum.prior
        self.min_offset = MIN_SPLIT_BINS / spectrum.duration
        self.max_offset = min(MAX_SPLIT_BINS, 4 + spectrum.duration) / spectrum.duration
        peaks = np.clip(excess, 1, 12) ** 4
        probabilities = 0.7 * peaks / peaks.sum() + 0.3 / len(peaks)
        self.bin_probabilities, self.cumulative = probabilities, np.cumsum(probabilities)
        self.mean_log_contrast = np.log(np.maximum(excess, 2))

    cdef int attempt_move(self, Py_ssize_t move) except -1:
        if move == JUMP and self.rng.draw_standard_uniform() < 0.5:
            return self.attempt_birth()
        if self.spectrum.line_count == 0:
            return False
        cdef Line* line = &self.spectrum.lines[self.rng.draw_integer(self.spectrum.line_count)]
        if move == WING_EXCHANGE:
            return self.attempt_wing_exchange(line)
        cdef int child_count = 1 + (move == SPLIT_TWICE)
        if move >= SPLIT and self.rng.draw_standard_uniform() < 0.5:
            return self.attempt_split(line, child_count)
        if move >= SPLIT:
            return self.attempt_merge(line, child_count)
        return self.attempt_death(line) if move == JUMP else self.attempt_step(line)

    cdef bint attempt_birth(self) noexcept:
        if self.spectrum.line_count == self.prior.max_lines:
            return False
        cdef Py_ssize_t k = self.rng.draw_categorical(&self.cumulative[0], self.spectrum.bin_count)
        cdef Line low = self.prior.line_min, high = self.prior.line_max, line
        line.frequency = (
            low.frequency + (k + self.rng.draw_standard_uniform()) / self.spectrum.duration
        )
        line.log_width = self.rng.draw_uniform(low.log_width, high.log_width)
        if self.rng.draw_standard_uniform() < PRIOR_DRAW_PROBABILITY:
            line.log_contrast = self.rng.draw_uniform(low.log_contrast, high.log_contrast)
        else:
            line.log_contrast = self.mean_log_contrast[k] + CONTRAST_SIGMA * self.rng.draw_normal()
        if not (
            self.prior.contains(line)
            and self.accept_or_reject(&line, 0, 1, -self.compute_log_birth_ratio(line))
        ):
            return False
        self.add_line(line)
        return True

    cdef bint attempt_death(self, Line* line) noexcept:
        if not self.accept_or_reject(line, 1, 0, self.compute_log_birth_ratio(line[0])):
            return False
        self.remove_line(line)
        return True

    cdef double compute_log_birth_ratio(self, Line line) noexcept:
        """Return ln(birth proposal density / prior density) of `line`."""
        cdef double position = (
            (line.frequency - self.prior.line_min.frequency) * self.spectrum.duration
        )
        cdef Py_ssize_t k = min(<Py_ssize_t>position, self.spectrum.bin_count - 1)
        cdef double contrast_range = (
            self.prior.line_max.log_contrast - self.prior.line_min.log_contrast
        )
        cdef double informed = (
            contrast_range
            * compute_normal_density(line.log_contrast - self.mean_log_contrast[k], CONTRAST_SIGMA)
        )
        return log(
            self.bin_probabilities[k]
            * self.spectrum.bin_count
            * (PRIOR_DRAW_PROBABILITY + (1 - PRIOR_DRAW_PROBABILITY) * informed)
        )

    cdef bint attempt_step(self, Line* old) noexcept:
        """Propose a symmetric step in frequency, contrast, or width at fixed area or wings."""
        cdef Line line = old[0]
        cdef double step = self.rng.draw_normal()
        cdef Py_ssize_t direction = self.rng.draw_integer(5)
        if direction < 2:
            step *= self.rng.draw_log_uniform(0.4, 8)
            line.frequency += step * sqrt(exp(line.log_width) / self.spectrum.duration)
        elif direction == 2:
            line.log_contrast += step * self.rng.draw_log_uniform(0.1, 2)
        else:
            step *= self.rng.draw_log_uniform(0.3, 2)
            line.log_width += step
            line.log_contrast -= step * (direction - 2)
        cdef Line[2] lines
        lines[0], lines[1] = old[0], line
        if not (self.prior.contains(line) and self.accept_or_reject(lines, 1, 1, 0)):
            return False
        old[0] = line
        return True

    cdef bint attempt_wing_exchange(self, Line* line) noexcept:
        """Redistribute two neighbours' wings: near a loud line the data fix only their sum."""
        cdef Line* other = self.find_neighbor(line.frequency, self.draw_sign(), line)
        if other == NULL:
            return False
        cdef double log_odds = compute_log_wings(line[0]) - compute_log_wings(other[0])
        cdef double step = 1.5 * self.rng.draw_normal()
        cdef double log_scale = log((1 + exp(log_odds)) / (1 + exp(log_odds + step)))
        cdef Line[4] lines
        lines[0], lines[1] = line[0], other[0]
        lines[2], lines[3] = (
            self.scale_wings(line[0], step + log_scale), self.scale_wings(other[0], log_scale)
        )
        if not (
            self.prior.contains(lines[2])
            and self.prior.contains(lines[3])
            and self.accept_or_reject(lines, 2, 2, 0)
        ):
            return False
        line[0], other[0] = lines[2], lines[3]
        return True

    cdef bint attempt_split(self, Line* parent, int child_count) noexcept:
        """Transfer fractions of the wings of `parent` to one new neighbour, or one per side."""
        if self.spectrum.line_count + child_count > self.prior.max_lines:
            return False
        cdef Line[4] lines
        cdef Line* remainder = &lines[1]
        cdef Line* child
        cdef Line* other
        cdef double sign = self.draw_sign(), log_ratio = 0, fraction, offset
        cdef int i
        lines[0] = lines[1] = parent[0]
        for i in range(child_count):
            child = &lines[2 + i]
            fraction = self.rng.draw_standard_uniform()
            offset = sign * self.rng.draw_log_uniform(self.min_offset, self.max_offset)
            child.log_contrast = log(fraction) + compute_log_wings(remainder[0])
            remainder[0] = self.scale_wings(remainder[0], log(1 - fraction))
            remainder.frequency -= self.draw_shift_factor(child_count) * fraction * offset
            child.frequency = remainder.frequency + offset
            child.log_width = remainder.log_width + WIDTH_SIGMA * self.rng.draw_normal()
            child.log_contrast -= 2 * child.log_width
            other = self.find_neighbor(remainder.frequency, sign, parent)
            if other != NULL and sign * (other.frequency - child.frequency) < 0:
                return False
            if not self.prior.contains(child[0]):
                return False
            log_ratio += self.compute_log_split_ratio(
                remainder[0], child[0], self.spectrum.line_count + i
            )
            sign = -sign
        if not (
            self.prior.contains(remainder[0])
            and self.accept_or_reject(lines, 1, 1 + child_count, log_ratio)
        ):
            return False
        parent[0] = remainder[0]
        for i in range(child_count):
            self.add_line(lines[2 + i])
        return True

    cdef bint attempt_merge(self, Line* remainder, int child_count) noexcept:
        cdef Line[4] lines
        cdef Line* parent = &lines[1 + child_count]
        cdef Line* removed[2]
        cdef double sign = self.draw_sign(), log_ratio = 0, fraction, offset
        cdef int i
        lines[0] = parent[0] = remainder[0]
        for i in range(child_count):
            removed[i] = self.find_neighbor(remainder.frequency, sign, remainder)
            if removed[i] == NULL:
                return False
            lines[1 + i], offset = removed[i][0], removed[i].frequency - remainder.frequency
            if not self.min_offset < fabs(offset) < self.max_offset:
                return False
            log_ratio -= self.compute_log_split_ratio(
                parent[0], removed[i][0], self.spectrum.line_count - 1 - i
            )
            fraction = compute_wing_fraction(removed[i][0], parent[0])
            parent[0] = self.scale_wings(parent[0], -log(1 - fraction))
            parent.frequency += self.draw_shift_factor(child_count) * fraction * offset
            sign = -sign
        if not (
            self.prior.contains(parent[0])
            and self.accept_or_reject(lines, 1 + child_count, 1, log_ratio)
        ):
            return False
        remainder[0] = parent[0]
        # Remove the higher index first, because removal moves the last line.
        self.remove_line(max(removed[0], removed[child_count - 1]))
        if child_count == 2:
            self.remove_line(min(removed[0], removed[1]))
        return True

    cdef double compute_log_split_ratio(
        self, Line remainder, Line child, Py_ssize_t count
    ) noexcept:
        """Return ln(prior density / proposal density) of `child`, including the Jacobian.

        `count` is the number of lines without the child.
        """
        cdef Line low = self.prior.line_min, high = self.prior.line_max
        cdef double volume = (high.frequency - low.frequency) * (high.log_width - low.log_width)
        volume *= high.log_contrast - low.log_contrast
        cdef double fraction = compute_wing_fraction(child, remainder)
        cdef double proposal = (
            compute_normal_density(child.log_width - remainder.log_width, WIDTH_SIGMA)
            / (fabs(child.frequency - remainder.frequency) * log(self.max_offset / self.min_offset))
        )
        return log(count / (volume * proposal * fraction * (1 - fraction)))

    cdef double draw_shift_factor(self, int child_count) noexcept:
        """Draw how far a parent shifts away from a single child; 1 preserves their centroid."""
        return self.rng.draw_standard_uniform() if child_count == 1 else 0

    cdef double draw_sign(self) noexcept:
        return 2 * self.rng.draw_integer(2) - 1

    cdef Line scale_wings(self, Line line, double log_factor) noexcept:
        """Return `line` with its wings scaled by exp(log_factor), through contrast or width."""
        if self.rng.draw_standard_uniform() < 0.5:
            line.log_contrast += log_factor
        else:
            line.log_width += log_factor / 2
        return line

    cdef Line* find_neighbor(self, double frequency, double sign, const Line* excluded) noexcept:
        """Return the nearest line within `max_offset` on side `sign` of `frequency`, or NULL."""
        cdef Line* nearest_line = NULL
        cdef Line* lines = self.spectrum.lines
        cdef double min_gap = self.max_offset, gap
        cdef Py_ssize_t i
        for i in range(self.spectrum.line_count):
            gap = sign * (lines[i].frequency - frequency)
            if (gap < min_gap) & (gap > 0) and &lines[i] != excluded:
                nearest_line, min_gap = &lines[i], gap
        return nearest_line

    cdef void add_line(self, Line line) noexcept:
        self.spectrum.lines[self.spectrum.line_count] = line
        self.spectrum.line_count += 1

    cdef void remove_line(self, Line* line) noexcept:
        self.spectrum.line_count -= 1
        line[0] = self.spectrum.lines[self.spectrum.line_count]

    cdef bint accept_or_reject(
        self, const Line* lines, int removed_count, int added_count, double log_ratio
    ) noexcept:
        """Apply the Metropolis-Hastings test, with delayed acceptance if the wings are long.

        The first stage evaluates only the core bins. The arguments are those of
        `Spectrum.propose_lines`, and `log_ratio` contains the prior and proposal terms.
        """
        self.spectrum.propose_lines(lines, removed_count, added_count)
        cdef BinRange core = self.spectrum.core, affected = self.spectrum.affected
        cdef double first_stage
        if affected.stop - affected.start > 3 * (core.stop - core.start):
            first_stage = log_ratio + self.spectrum.evaluate_lines(core)
            # Odd in the log ratio, as detailed balance requires, and zero where the wings could
            # change the outcome.
            first_stage -= min(max(first_stage, -WING_TOLERANCE), WING_TOLERANCE)
            if not self.rng.accept_or_reject(first_stage):
                return False
            log_ratio -= first_stage
        if self.rng.accept_or_reject(log_ratio + self.spectrum.evaluate_lines(affected)):
            self.spectrum.accept_proposal()
            return True
        return False
