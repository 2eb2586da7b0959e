"""The noise's PSD: exp(a fixed baseline + an Akima spline in ln f) + Lorentzian lines."""
