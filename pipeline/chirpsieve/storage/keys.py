"""The stored key of every field of the sampler's classes. A released key never changes.

A model's classes give theirs with `StoredAs`, so that nothing outside its package names it.
"""

from chirpsieve.data.segment import Segment
from chirpsieve.moves.context import MoveContext
from chirpsieve.sampler.chain import Chain, ChainStatistics
from chirpsieve.sampler.convergence import Diagnostics
from chirpsieve.sampler.progress import Action, Progress
from chirpsieve.sampler.samples import Samples
from chirpsieve.storage.run_state import RunState

ACTION_KEYS = {
    Action.INITIALIZE: "start",
    Action.SAMPLE: "sweep",
    Action.ADAPT: "adapt",
    Action.CHECK: "check",
    Action.STOP: "stop",
}

# By class and field name.
FIELD_KEYS: dict[type, dict[str, str]] = {
    RunState: {
        "config": "config",
        "given_keys": "given_keys",
        "config_directory": "config_folder",
        "fingerprints": "fingerprints",
        "versions": "versions",
        "segment": "segment",
        "setup": "setup",
        "progress": "progress",
        "samples": "samples",
        "revisions": "revisions",
        "cpu_seconds": "cpu_seconds",
    },
    Segment: {
        "detectors": "detectors",
        "start": "start",
        "duration": "duration",
        "roll_off": "roll_off",
        "trigger_time": "trigger",
        "first_bin": "first_bin",
        "strain": "strain",
        "frequency_mask": "usable",
    },
    Progress: {
        "action": "action",
        "in_warmup": "warming",
        "warmup_converged": "settled",
        "warmup_sweeps": "warm_up_sweeps",
        "warmup_scans": "warm_up_cycles",
        "sweeps_per_scan": "cycle",
        "scans_per_command": "plan_length",
        "window_length": "round_length",
        "search_count": "searches",
        "refinement": "refinement",
        "next_assessment": "next_assessment",
        "likelihood_error": "likelihood_error",
        "diagnostics": "diagnostics",
        "chain_statistics": "rungs",
    },
    Diagnostics: {
        "sweep_count": "sweeps",
        "effective_samples": "effective_samples",
        "r_hat": "r_hat",
        "outlier_ladders": "ladders_apart",
    },
    ChainStatistics: {
        "beta": "beta",
        "acceptance_counts": "tally",
        "swap_probability_sum": "swaps",
        "swap_attempts": "swap_attempts",
        "round_trips": "round_trips",
    },
    Samples: {
        "ladder_count": "ladders",
        "sweep_count": "sweeps",
        "row_stride": "row_stride",
        "draw_stride": "draw_stride",
        "column_names": "names",
        "rows": "rows",
        "draws": "draws",
    },
    Chain: {
        "context": "rung",
        "parameters": "parameters",
        "reference_state": "anchor",
        "fiducial": "focus",
        "has_visited_hottest": "was_hot",
        "traces": "traces",
        "swap_probability_sum": "swaps",
        "swap_attempts": "swap_attempts",
        "round_trips": "round_trips",
    },
    MoveContext: {
        "beta": "beta",
        "rng": "random",
        "tuning": "tuning",
        "acceptance_counts": "tally",
    },
}
