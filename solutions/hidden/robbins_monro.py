"""Hidden checks of robbins_monro.py."""

from exercises.callbacks import Curve, Observe, Tape
from exercises.checks.robbins_monro import dvoretzky_case, level_case, mean_case, projected_case, root_case
from grader.checks import Call
from solutions import robbins_monro as reference
from solutions.hidden.reference import as_theory_promises, like

robbins_monro = [
    like(reference.robbins_monro, root_case),
    as_theory_promises(
        reference.robbins_monro,
        lambda s, noise: Call(observe=Observe(Curve(-2.0), Tape(noise)), w1=s.w1, step=s.step, n=s.n),
    ),
]
solve_level = [like(reference.solve_level, level_case)]
mean_by_rm = [like(reference.mean_by_rm, mean_case)]
projected_rm = [like(reference.projected_rm, projected_case)]
dvoretzky = [like(reference.dvoretzky, dvoretzky_case)]
