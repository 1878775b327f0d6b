"""Hidden checks of mean.py."""

from exercises.checks.mean import estimate_case, listed, samples_case, update_case
from grader.checks import Call
from solutions import mean as reference
from solutions.hidden.reference import as_theory_promises, like

batch_mean = [like(reference.batch_mean, samples_case)]
update_mean = [like(reference.update_mean, update_case)]
incremental_mean = [
    like(
        reference.incremental_mean,
        lambda setup: listed(setup.samples(setup.n)),
        read=lambda value: value.get("now") if isinstance(value, dict) else None,
    )
]
estimate_mean = [
    like(reference.estimate_mean, estimate_case),
    as_theory_promises(reference.estimate_mean, lambda s, noise: Call(samples=noise, w1=s.w1, step=s.step)),
]
