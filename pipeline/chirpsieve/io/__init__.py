"""File system primitives: atomic writes, the lease, and the file names of a run directory."""
