"""The models together: data = transients + Gaussian noise. Nothing here names a model."""
