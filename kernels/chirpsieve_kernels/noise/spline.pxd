cimport cython


@cython.final
cdef class Spline:
    cdef const double[::1] positions
    cdef Py_ssize_t[::1] grid_index
    cdef double[::1] value
    cdef Py_ssize_t count

    cdef void assign(self, Spline other) noexcept
    cdef Py_ssize_t find_interval(self, Py_ssize_t grid_index) noexcept
    cdef void insert_knot(self, Py_ssize_t knot, Py_ssize_t grid_index, double value) noexcept
    cdef void remove_knot(self, Py_ssize_t knot) noexcept
    cdef double compute_secant(self, Py_ssize_t interval) noexcept
    cdef double compute_slope(self, Py_ssize_t knot) noexcept
    cdef void compute_cubic(self, Py_ssize_t interval, double* coefficients) noexcept
    cdef double evaluate(self, Py_ssize_t grid_index) noexcept
