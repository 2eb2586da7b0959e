"""The spline-and-lines PSD model, and its reversible-jump moves."""
