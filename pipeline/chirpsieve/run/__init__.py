"""A job: the ranks that work on one run directory until it is finished or they must stop."""
