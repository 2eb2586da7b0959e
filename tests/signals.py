"""The signal model's data-dependent prior, without reading any input."""

from types import SimpleNamespace

from chirpsieve.models.coherent.initialization import SignalInitializer


def create_signal_prior(config, segment, psd):
    """Return the `SignalPrior` that initialisation derives from `segment` under `psd` (1/Hz)."""
    mock_inputs = SimpleNamespace(config=config, segment=segment)
    prior, _ = SignalInitializer().create_prior(mock_inputs, psd, {})
    return prior
