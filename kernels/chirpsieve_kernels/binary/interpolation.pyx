"""Cubic interpolation between two frequency grids, and its transpose."""

import numpy as np

cimport cython

from chirpsieve_kernels.binary.source cimport scale_complex


@cython.final
cdef class CubicInterpolator:
    """Lagrange interpolation to `points` from the nearest four of the increasing `nodes`.

    There must be at least four nodes.
    """

    def __init__(self, nodes, points):
        self.node_count = len(nodes)
        first_nodes = np.clip(np.searchsorted(nodes, points, side="right") - 2, 0, len(nodes) - 4)
        weights = np.ones((len(points), 4))
        for i in range(4):
            for j in range(4):
                if i != j:
                    other_nodes = nodes[first_nodes + j]
                    weights[:, i] *= (points - other_nodes) / (nodes[first_nodes + i] - other_nodes)
        self.first_nodes, self.weights = first_nodes, weights

    cdef void apply_forward(self, const double complex* values, double complex* out) noexcept:
        """Interpolate `values` on the nodes to `out` on the points."""
        cdef Py_ssize_t k, part
        cdef const double* w
        cdef const double* v
        cdef double* parts = <double*>out
        for k in range(self.first_nodes.shape[0]):
            w, v = &self.weights[k, 0], <const double*>(values + self.first_nodes[k])
            for part in range(2):
                parts[2 * k + part] = (
                    w[0] * v[part] + w[1] * v[2 + part] + w[2] * v[4 + part] + w[3] * v[6 + part]
                )

    cdef void apply_transpose(self, const double complex* terms, double complex* out) noexcept:
        """Apply the transpose of `apply_forward`, from `terms` on the points to `out`."""
        cdef Py_ssize_t k = 0, point_count = self.first_nodes.shape[0], node
        cdef double complex a, b, c, d
        for node in range(self.node_count):
            out[node] = 0
        while k < point_count:
            node, a, b, c, d = self.first_nodes[k], 0, 0, 0, 0
            while k < point_count and self.first_nodes[k] == node:
                a += scale_complex(self.weights[k, 0], terms[k])
                b += scale_complex(self.weights[k, 1], terms[k])
                c += scale_complex(self.weights[k, 2], terms[k])
                d += scale_complex(self.weights[k, 3], terms[k])
                k += 1
            out[node] += a
            out[node + 1] += b
            out[node + 2] += c
            out[node + 3] += d

    cdef void compute_banded_matrix(
        self, const double complex* terms, double complex* out
    ) noexcept:
        """Write to `out` the matrix M such that sum(terms interpolate(u) interpolate(v)) = u M v.

        Each node's row has BANDWIDTH entries, centred on the diagonal.
        """
        cdef Py_ssize_t k, i, j
        cdef double complex term
        cdef double complex* row
        for k in range(self.node_count * BANDWIDTH):
            out[k] = 0
        for k in range(self.first_nodes.shape[0]):
            for i in range(4):
                term = scale_complex(self.weights[k, i], terms[k])
                row = out + (self.first_nodes[k] + i) * BANDWIDTH + BANDWIDTH // 2 - i
                for j in range(4):
                    row[j] += scale_complex(self.weights[k, j], term)

    def interpolate(self, const double complex[::1] values):
        """Return the values at the points, given `values` at the nodes."""
        if values.shape[0] != self.node_count:
            raise ValueError("values must have one entry per node")
        result = np.empty(self.first_nodes.shape[0], dtype=complex)
        cdef double complex[::1] out = result
        self.apply_forward(&values[0], &out[0])
        return result

    def compute_summary_data(self, const double[:] terms):
        """Return s on the nodes such that sum(`terms` * interpolate(v)) = sum(s * v) for all v."""
        if terms.shape[0] != self.first_nodes.shape[0]:
            raise ValueError("terms must have one entry per point")
        result = np.zeros(self.node_count)
        cdef double[::1] out = result
        cdef Py_ssize_t k = 0, node
        cdef double a, b, c, d
        while k < terms.shape[0]:
            node, a, b, c, d = self.first_nodes[k], 0, 0, 0, 0
            while k < terms.shape[0] and self.first_nodes[k] == node:
                a += terms[k] * self.weights[k, 0]
                b += terms[k] * self.weights[k, 1]
                c += terms[k] * self.weights[k, 2]
                d += terms[k] * self.weights[k, 3]
                k += 1
            out[node] += a
            out[node + 1] += b
            out[node + 2] += c
            out[node + 3] += d
        return result
