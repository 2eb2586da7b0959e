"""Communication between MPI ranks, and the distribution of independent tasks among them."""
