"""Hidden checks of gradient_descent.py."""

from typing import Any

from exercises.callbacks import Gradient, Tape
from exercises.checks import gradient_descent as public
from exercises.checks.setups import Maker, Setup
from grader.checks import Call
from solutions import gradient_descent as reference
from solutions.hidden.reference import as_theory_promises, like


def with_rows_alike(make: Maker) -> Maker:
    """Then the path is the same whichever rows are drawn."""

    def case(setup: Setup) -> Call:
        call = make(setup)
        call.data[:] = call.data[0]
        return call

    return case


def in_order_of_size(distances: Any) -> Any:
    return [distances.get(m) for m in (1, 2, 4)] if isinstance(distances, dict) else None


squared_loss_grad = [like(reference.squared_loss_grad, public.loss_case)]
gradient_descent = [like(reference.gradient_descent, public.descent_case)]
sgd = [
    like(reference.sgd, public.sgd_case),
    as_theory_promises(
        reference.sgd, lambda s, noise: Call(grad=Gradient(), draw=Tape(noise), w1=s.w1, step=s.step, n=s.n)
    ),
]
batch_gd = [like(reference.batch_gd, public.batch_case)]
sgd_on_data = [like(reference.sgd_on_data, with_rows_alike(public.on_data_case))]
minibatch_gd = [like(reference.minibatch_gd, with_rows_alike(public.minibatch_case))]
relative_error = [like(reference.relative_error, public.error_case)]
relative_error_bound = [like(reference.relative_error_bound, public.bound_case)]
compare_batch_sizes = [
    like(reference.compare_batch_sizes, with_rows_alike(public.comparison_case), (2, 3), in_order_of_size)
]
