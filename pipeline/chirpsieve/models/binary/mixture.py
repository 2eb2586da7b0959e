"""The independence proposal: a mixture fitted to a chain's history."""

import numpy as np
from numpy.random import Generator

from chirpsieve.models.binary.state import ProposalTuning
from chirpsieve_kernels.arrays import FloatArray
from chirpsieve_kernels.binary.mixture import StudentMixture

_SAMPLES_PER_COMPONENT, _MAX_COMPONENTS = 60, 8
_EM_ITERATIONS = 25


def create_mixture(tuning: ProposalTuning, degrees_of_freedom: float) -> StudentMixture:
    """The mixture in `tuning`, with Student t components of `degrees_of_freedom`."""
    return StudentMixture(
        tuning.mixture_weights, tuning.mixture_means, tuning.mixture_factors, degrees_of_freedom
    )


def fit_mixture(
    samples: FloatArray, prior_covariance: FloatArray, pseudo_count: float, rng: Generator
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Fit Gaussians by expectation maximisation; return their weights, means and covariances.

    Args:
        samples: By sample and dimension.
        prior_covariance: Counts as one sample, so it dominates while there are few.
        pseudo_count: For each dimension, the pseudo-samples with the overall covariance that each
            component gets. They keep a component from collapsing on a repeated sample.
        rng: Chooses the initial means.
    """
    sample_count, dimension = samples.shape
    mean = samples.mean(axis=0)
    overall = ((samples - mean).T @ (samples - mean) + prior_covariance) / sample_count
    component_count = int(np.clip(sample_count // _SAMPLES_PER_COMPONENT, 1, _MAX_COMPONENTS))
    weights = np.full(component_count, 1 / component_count)
    means = samples[rng.choice(sample_count, component_count, replace=False)]
    covariances = np.tile(overall, (component_count, 1, 1))
    for _ in range(_EM_ITERATIONS):
        factors = np.linalg.cholesky(covariances)
        whitened = np.linalg.inv(factors) @ (samples - means[:, None]).transpose(0, 2, 1)
        log_volumes = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
        log_densities = (np.log(weights) - log_volumes)[:, None] - (whitened**2).sum(axis=1) / 2
        responsibilities = np.exp(log_densities - log_densities.max(axis=0)) + 1e-12
        responsibilities /= responsibilities.sum(axis=0)
        counts = responsibilities.sum(axis=1)
        weights, means = counts / sample_count, responsibilities @ samples / counts[:, None]
        offsets = samples - means[:, None]
        scatter = (offsets * responsibilities[..., None]).transpose(0, 2, 1) @ offsets
        extra_count = pseudo_count * dimension
        covariances = (scatter + overall * extra_count) / (counts + extra_count)[:, None, None]
    # One broad component reaches what the history missed.
    return (
        np.append(0.92 * weights, 0.08),
        np.vstack([means, mean]),
        np.concatenate([covariances, [2 * overall]]),
    )
