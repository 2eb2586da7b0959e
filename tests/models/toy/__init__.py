"""An example model: in each detector, one wavelet of known shape and unknown amplitude."""
