"""The models, one package each, the protocols that they implement, and their joint posterior."""
