"""Cython likelihoods and samplers. They operate on arrays, never on configs, files or MPI."""
