"""Parallel tempering: chains, ladders, convergence, and the scheduler that directs them."""
