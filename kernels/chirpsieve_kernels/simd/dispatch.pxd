from chirpsieve_kernels.simd.table cimport LoopTable

cdef LoopTable loops
