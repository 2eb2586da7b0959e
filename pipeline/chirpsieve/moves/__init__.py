"""What all MCMC moves share: their protocol, delayed acceptance and simulated annealing."""
