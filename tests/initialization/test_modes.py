"""Starting points must not lie in a wrong mode, on which all ladders could then agree."""

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import InputReader
from chirpsieve.models.binary import state as index
from chirpsieve.models.joint.first_fit import create_setup
from chirpsieve.models.registry import create_posterior
from chirpsieve.parallel.communicator import Communicator
from chirpsieve.sampler.commands import InitializeCommand
from chirpsieve.sampler.ladder import Ladder
from support import create_small_event


def create_ladders(directory, count, **overrides):
    config = Config.model_validate(create_small_event(**overrides))
    inputs = InputReader(directory).prepare_inputs(config)
    setup = create_setup(inputs)
    posterior = create_posterior(inputs.config, inputs.segment, setup)
    return [
        Ladder(i, range(1), Communicator(), inputs.config, setup, posterior) for i in range(count)
    ]


def test_no_spare_wavelet_compensates_for_a_wrong_arrival_time(tmp_path):
    for ladder in create_ladders(tmp_path, 4):
        ladder.execute_command(InitializeCommand(0))
        state = ladder.posterior.evaluate_state(ladder.chains[0].parameters)
        assert abs(ladder.posterior.compute_row(state)["glitch_snr_L1"] - 25) < 4


def test_a_second_search_restarts_a_ladder_only_if_it_is_in_a_worse_mode(tmp_path):
    (ladder,) = create_ladders(tmp_path, 1, models=["cbc"], simulation={})
    assert ladder.execute_command(InitializeCommand(0)).has_restarted
    assert not ladder.execute_command(InitializeCommand(1)).has_restarted
    source = ladder.chains[0].parameters["cbc"].source.copy()
    source[[index.CHIRP_MASS, index.SPIN_1, index.SPIN_2]] = 20.1, 0.98, 0.98
    source[[index.DISTANCE, index.TIME]] = 7900, ladder.posterior.segment.trigger_offset + 0.09
    ladder.chains[0].parameters = {"cbc": index.BinaryState(source)}
    assert ladder.execute_command(InitializeCommand(2)).has_restarted
    assert np.isclose(ladder.chains[0].parameters["cbc"].source[index.CHIRP_MASS], 30, atol=6)


def test_only_a_binary_in_a_null_of_a_sensitive_detector_pays_an_occam_penalty(tmp_path):
    (ladder,) = create_ladders(tmp_path, 1, models=["cbc"], simulation={})
    ladder.execute_command(InitializeCommand(0))
    model, state = ladder.posterior.models["cbc"], ladder.chains[0].parameters["cbc"]
    model.set_fiducial(state, 0)
    assert model.compute_effective_dimension(state) == 0
    strain = model.compute_strain(state)
    model.compute_strain = lambda _: strain * [[1], [0.1]]
    assert model.compute_effective_dimension(state) == 1
    model.reference_weights = model.reference_weights * [[1], [0.01]]
    assert model.compute_effective_dimension(state) == 0
