"""The sampler's output: its statistics under their documented keys, and its samples."""

from typing import Any

import numpy as np

from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.sampler.result import SamplingResult
from chirpsieve.sampler.scheduler import Scheduler


def collect_statistics(scheduler: Scheduler, posterior: JointPosterior) -> dict[str, Any]:
    """Convergence and swap rates from `scheduler`, and the cold chains' rates of `posterior`."""
    progress, diagnostics = scheduler.progress, scheduler.progress.diagnostics
    ladders, acceptance = progress.chain_statistics, {}
    for move in posterior.moves:
        for group, move_weights in move.proposal_groups.items():
            counts = np.zeros((len(move_weights), 2))
            for levels in ladders:
                counts += levels[0].acceptance_counts.get(group, 0)
            acceptance[group] = {
                name: round(float(accepted / proposed), 4)
                for name, (proposed, accepted) in zip(move_weights, counts, strict=True)
                if proposed
            }
    return {
        "convergence": {
            "sweeps": diagnostics.sweep_count,
            "effective_samples": diagnostics.effective_samples,
            "r_hat": diagnostics.r_hat,
            "ladders_apart": diagnostics.outlier_ladders,
            "targets": scheduler.targets,
        },
        "warm_up_sweeps": progress.warmup_sweeps,
        "sweeps": 0 if progress.in_warmup else scheduler.samples.sweep_count,
        "likelihood_check": {
            "error": progress.likelihood_error,
            "refinements": progress.refinement,
        },
        "ladders": [
            {
                "temperatures": [round(1 / level.beta, 4) for level in levels],
                "swap_rates": [round(level.swap_rate, 4) for level in levels[:-1]],
                "round_trips": levels[0].round_trips,
            }
            for levels in ladders
        ],
        "acceptance": acceptance,
    }


def collect_result(
    scheduler: Scheduler, posterior: JointPosterior, revisions: list[dict[str, Any]] | None
) -> SamplingResult:
    """The samples that `scheduler` holds of `posterior`, after these `revisions` of settings."""
    samples = scheduler.samples
    ladders, draws = np.indices((samples.ladder_count, len(samples.draws[0]))).reshape(2, -1)
    return SamplingResult(
        status=scheduler.status,
        samples=samples.create_table(posterior.integer_columns),
        draws=[draw for ladder in samples.draws for draw in ladder],
        draw_ladders=ladders,
        draw_sweeps=draws * samples.draw_stride,
        refinement=scheduler.progress.refinement,
        statistics=collect_statistics(scheduler, posterior) | {"revisions": revisions or []},
    )
