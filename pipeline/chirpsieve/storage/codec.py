"""A checkpoint's records: record 0 is the `RunState`, and the chains follow, ladder by ladder."""

from pathlib import Path
from typing import Any

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.data.segment import Segment
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.moves.context import MoveContext
from chirpsieve.sampler.chain import Chain, ChainStatistics
from chirpsieve.sampler.convergence import Diagnostics
from chirpsieve.sampler.progress import Progress
from chirpsieve.sampler.samples import Samples
from chirpsieve.storage.arrays import ModelCodec, decode_object, encode_objects
from chirpsieve.storage.keys import ACTION_KEYS, FIELD_KEYS
from chirpsieve.storage.records import decode_record, encode_record
from chirpsieve.storage.run_state import RunState


def get_record_index(ladder_index: int, temperature_index: int, temperature_count: int) -> int:
    """The record of the chain with these indices, if a ladder has `temperature_count` chains."""
    return 1 + ladder_index * temperature_count + temperature_index


def encode_run_state(state: RunState) -> bytes:
    """The record of `state`."""
    progress, samples = state.progress, state.samples
    tree = _encode_fields(
        state,
        config=state.config.model_dump(mode="json"),
        config_directory=str(state.config_directory),
        segment=_encode_fields(state.segment),
        setup=ModelCodec.encode_setup(state.setup),
        progress=_encode_fields(
            progress,
            action=ACTION_KEYS[progress.action],
            diagnostics=_encode_fields(progress.diagnostics),
            chain_statistics=[list(map(_encode_fields, x)) for x in progress.chain_statistics],
        ),
        samples=_encode_fields(
            samples, draws=[list(map(ModelCodec.encode_parameters, x)) for x in samples.draws]
        ),
    )
    return encode_record(tree)


def decode_run_state(record: bytes) -> RunState:
    """The state that `record` holds."""
    fields = _decode_fields(RunState, decode_record(record))
    config = Config.model_validate(fields["config"])
    codec = ModelCodec(config.models, list(config.detectors))
    segment = _decode_fields(Segment, fields["segment"])
    segment["detectors"] = tuple(segment["detectors"])
    samples = _decode_fields(Samples, fields["samples"])
    samples["draws"] = [list(map(codec.decode_parameters, x)) for x in samples["draws"]]
    fields |= {
        "config": config,
        "config_directory": Path(fields["config_directory"]),
        "segment": Segment(**segment),
        "setup": codec.decode_setup(fields["setup"]),
        "progress": _decode_progress(fields["progress"]),
        "samples": Samples(**samples),
    }
    return RunState(**fields)


def encode_chain(chain: Chain) -> bytes:
    """The record of `chain`."""
    context = _encode_fields(
        chain.context,
        rng=chain.context.rng.bit_generator.state,
        tuning=encode_objects(chain.context.tuning.values()),
    )
    tree = _encode_fields(
        chain,
        context=context,
        parameters=ModelCodec.encode_parameters(chain.parameters),
        reference_state=ModelCodec.encode_parameters(chain.reference_state),
        fiducial=ModelCodec.encode_parameters(chain.fiducial),
        traces={name: np.array(rows) for name, rows in chain.traces.items()},
    )
    return encode_record(tree)


def decode_chain(record: bytes, posterior: JointPosterior) -> Chain:
    """The chain of `posterior` that `record` holds."""
    codec = ModelCodec(list(posterior.models), posterior.segment.detectors)
    fields = _decode_fields(Chain, decode_record(record))
    context, bit_generator = _decode_fields(MoveContext, fields["context"]), np.random.PCG64()
    bit_generator.state = context["rng"]
    context["rng"] = np.random.Generator(bit_generator)
    context["tuning"] = {
        move.name: decode_object(move.tuning_type, context["tuning"], codec.detectors)
        for move in posterior.moves
        if move.tuning_type
    }
    fields["context"] = MoveContext(**context)
    for name in ("parameters", "reference_state", "fiducial"):
        fields[name] = codec.decode_parameters(fields[name])
    fields["traces"] = {name: list(rows) for name, rows in fields["traces"].items()}
    return Chain(**fields)


def _decode_progress(tree: dict[str, Any]) -> Progress:
    fields = _decode_fields(Progress, tree)
    fields["action"] = next(x for x, key in ACTION_KEYS.items() if key == fields["action"])
    fields["diagnostics"] = Diagnostics(**_decode_fields(Diagnostics, fields["diagnostics"]))
    fields["chain_statistics"] = [
        [ChainStatistics(**_decode_fields(ChainStatistics, level)) for level in ladder]
        for ladder in fields["chain_statistics"]
    ]
    return Progress(**fields)


def _encode_fields(instance: Any, **converted: Any) -> dict[str, Any]:
    """The fields of `instance` by stored key, with the `converted` values in place of their own."""
    keys = FIELD_KEYS[type(instance)]
    return {key: converted.get(name, getattr(instance, name)) for name, key in keys.items()}


def _decode_fields(cls: type, tree: dict[str, Any]) -> dict[str, Any]:
    """The stored values in `tree`, by the field names of `cls`."""
    return {name: tree[key] for name, key in FIELD_KEYS[cls].items()}
