"""What the binary's relative-binning likelihoods share: sparse bins, and the network's geometry."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.waveforms import detectors
from chirpsieve_kernels.arrays import ComplexArray, FloatArray, IntArray
from chirpsieve_kernels.binary.network import DetectorNetwork

# Of the cache of waveforms on sparse bins.
WAVEFORM_CACHE_SIZE = 256


class ExtrinsicSettings(NamedTuple):
    """What the sky and time proposals know of the fiducial binary.

    Attributes:
        reference_detector: The index of the detector with the highest SNR.
        baseline: The unit vector between the two loudest detectors.
        normal: The unit normal of the plane of the three loudest.
        mean_frequency: In Hz, weighted by the squared SNR.
    """

    reference_detector: int
    baseline: FloatArray
    normal: FloatArray
    mean_frequency: float


class FastLikelihood(ABC):
    """A likelihood of the binaries in `space` that is accurate near a fiducial binary.

    A subclass's constructor takes `space`, the reference PSD's `weights`, the `fiducial` source
    vector and a `refinement` level, and ends by calling `set_fiducial_snrs`.

    Attributes:
        squared_snr: The fiducial binary's, in the network.
    """

    def __init__(self, space: BinarySpace, weights: FloatArray) -> None:
        self.space, self.weights, names = space, weights, space.segment.detectors
        self._positions = detectors.get_positions(names)
        self.network = DetectorNetwork(detectors.get_response_tensors(names), self._positions)

    @abstractmethod
    def compute_strain(self, source: FloatArray) -> ComplexArray:
        """The uncalibrated strain (1/Hz) of `source`, by detector and bin."""

    def set_fiducial_snrs(self, squared_snrs: FloatArray, density: FloatArray) -> None:
        """Orient the sky proposals by the fiducial binary's `squared_snrs` in the detectors.

        `density` is the fraction of its squared SNR in each bin.
        """
        self.squared_snr = float(squared_snrs.sum())
        ranking = np.argsort(-squared_snrs, kind="stable")
        self.extrinsic_settings = ExtrinsicSettings(
            int(ranking[0]),
            *find_symmetry_axes(self._positions[ranking]),
            float(np.sum(density * self.space.segment.frequencies)),
        )

    def compute_filter_spacing(self, phase_step: float, density: FloatArray) -> float:
        """The matched filter's sample spacing (s).

        The high frequencies of a signal with squared-SNR `density` advance by `phase_step` radians
        in that time.
        """
        sixth_moment = np.sum(density * self.space.segment.frequencies**6)
        return float(phase_step / (2 * np.pi * sixth_moment ** (1 / 6)))


def select_sparse_bins(spacing: FloatArray) -> IntArray:
    """At least eight bins from the first to the last, locally about `spacing` bins apart."""
    steps = np.cumsum(1 / np.clip(spacing, 1, spacing.size / 8))
    indices = np.flatnonzero(np.diff(np.floor(steps + 1e-9))) + 1
    return np.unique([0, *indices, spacing.size - 1])


def sum_nearest_bins(values: FloatArray, nodes: IntArray) -> FloatArray:
    """For each bin in `nodes`, the sum of `values` over the bins nearest to it."""
    return np.add.reduceat(values, np.concatenate([[0], (nodes[:-1] + nodes[1:] + 1) // 2]))


def find_symmetry_axes(positions: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The baseline of the first two `positions`, and the normal of the plane of the first three.

    With fewer detectors, the plane is the one most nearly horizontal at the sites, in which their
    arms lie.
    """
    up = positions[:2].sum(axis=0)
    baseline = positions[1] - positions[0] if len(positions) > 1 else up
    normal = up
    if len(positions) > 1:
        in_plane = positions[2] - positions[0] if len(positions) > 2 else np.cross(baseline, up)
        normal = np.cross(baseline, in_plane)
    return baseline / np.linalg.norm(baseline), normal / np.linalg.norm(normal)
