"""Which rows a path drew, read from the path alone, and whether chance could have drawn them so.

A batch is a row of counts: how often it holds each row of the data. SGD has batches of one.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations_with_replacement, permutations, product

import numpy as np
from numpy.typing import NDArray

from exercises.checks.paths import NO_LIMIT
from grader.checks import Array, Suspicion, Wrong, chance, tolerance
from grader.i18n import N_, _

Integers = NDArray[np.intp]
LAGS = 12  # A run must be more than twice as long.
# The end of a long run is tested by itself. It is long enough to tell subsets from independent rows.
TAIL = 320
FIXED_SEED = N_("Runs with different generators drew the same. Is a seed fixed inside the function?")
CHOSEN_ONCE = N_("Is something drawn once, before the loop, and used again by later updates?")


@cache
def possible_batches(rows: int, m: int) -> Array:
    batches = combinations_with_replacement(range(rows), m)
    return np.array([np.bincount(batch, minlength=rows) for batch in batches], dtype=float)


def identify(seen: Array, possible: Array) -> Integers:
    """For each value seen, the index of the possible one that it is."""
    order = possible.argsort()
    assert np.diff(possible[order]).min() > 0.1, "batches cannot be told apart"
    midpoints = (possible[order][1:] + possible[order][:-1]) / 2
    found: Integers = order[np.searchsorted(midpoints, seen)]
    if not (np.abs(possible[found] - seen) <= 10 * tolerance(np.abs(possible).max())).all():
        raise not_a_batch()
    return found


def not_a_batch() -> Wrong:
    cause = _(
        "With a step size of 1 and the squared loss, each update lands on its batch's mean. Yours do not."
    )
    return Wrong("wrong update", cause)


@dataclass(frozen=True)
class Draws:
    """`drawn[call, update]` indexes `possible_batches(rows, m)`."""

    drawn: Integers
    rows: int
    m: int
    is_fitted: bool = False  # whether batches are taken to be as likely as they were frequent

    @cached_property
    def batches(self) -> Array:
        return possible_batches(self.rows, self.m)

    @cached_property
    def tally(self) -> Integers:
        return np.bincount(self.drawn.ravel(), minlength=len(self.batches))

    @cached_property
    def subsets(self) -> bool:
        """Whether no batch repeats a row. Independent rows do that far too often for this to be luck."""
        return not self.tally[self.batches.max(axis=1) > 1].any()

    @cached_property
    def law(self) -> Array:
        """The probability of each batch."""
        if self.is_fitted:
            weights = self.tally.astype(float)
        elif self.subsets:
            weights = (self.batches.max(axis=1) == 1).astype(float)
        else:
            weights = np.array(
                [1 / math.prod(math.factorial(int(c)) for c in batch) for batch in self.batches]
            )
        law: Array = weights / weights.sum()
        return law

    @cached_property
    def agreements(self) -> tuple[Integers, Integers]:
        """For each lag from 1: how many pairs of updates so far apart drew the same batch, and of how many."""
        runs, length = self.drawn.shape
        spectra = np.fft.rfft(self.drawn[:, None] == np.arange(len(self.batches))[:, None], 2 * length)
        alike = np.fft.irfft(np.square(np.abs(spectra)).sum(axis=(0, 1)))[1:length]
        return alike.round().astype(np.intp), runs * np.arange(length - 1, 0, -1)

    def _tallies(self, length: int) -> Integers:
        """How often each batch is drawn, in each of the runs' disjoint stretches of this length."""
        stretches = self.drawn[:, : self.drawn.shape[1] // length * length].reshape(-1, length)
        return np.array([np.bincount(stretch, minlength=len(self.batches)) for stretch in stretches])

    def _pairs(self) -> Integers:
        """Tallies of the pairs of batches that updates a lag apart drew, as `[set of pairs, pair of batches]`.

        Each lag, from 1, has two sets. Within a set no two pairs share an update, so they are independent.
        """
        size, tables = len(self.batches), []
        for lag in range(1, LAGS + 1):
            pairs = self.drawn[:, :-lag] * size + self.drawn[:, lag:]
            which_set = np.arange(pairs.shape[1]) // lag % 2
            tables.append(np.bincount((which_set * size**2 + pairs).ravel(), minlength=2 * size**2))
        return np.reshape(tables, (2 * LAGS, -1))

    def _repetition(self) -> Iterator[Suspicion]:
        """Draws that repeat exactly upset every other test too, so they are named first."""
        drawn, likeliest = self.drawn, self.law.max()
        cycle = _("It cycles through the data. That converges too, but here each draw must be independent.")
        for mistake, cause, later, earlier in [
            (
                "drawn once",
                _(
                    "Every update of a run used the same rows. Draw afresh for each update, and from all the rows."
                ),
                drawn[:, 1:],
                drawn[:, :-1],
            ),
            ("cycles through the data", cycle, drawn[:, self.rows :], drawn[:, : -self.rows]),
        ]:
            yield Suspicion(likeliest**later.size if (later == earlier).all() else 1.0, mistake, cause)
        twins = len({run.tobytes() for run in drawn}) < len(drawn)
        odds = math.comb(len(drawn), 2) * likeliest ** drawn.shape[1]
        yield Suspicion(odds if twins else 1.0, "fixed seed", _(FIXED_SEED))
        alike, pairs = self.agreements
        period = int((alike == pairs).argmax())
        cause = _("The draws repeat every {period} updates. Draw afresh for each update.", period=period + 1)
        odds = len(pairs) * likeliest ** pairs[period] if alike[period] == pairs[period] else 1.0
        yield Suspicion(odds, "draws repeat", cause)

    def _favouritism(self) -> Iterator[Suspicion]:
        """Runs that each favour rows or batches of their own, which pooling them would hide."""
        tallies = self._tallies(self.drawn.shape[1])
        # Draws that cling to the one before make runs uneven too. The tests of independence name that.
        alike, pairs = self.agreements
        clinging = chance.excess(int(alike[0]), int(pairs[0]), alike.sum() / pairs.sum()) < 1e-6
        uniform = np.full(self.rows, 1 / self.rows)
        for counts, law, what in [
            (
                tallies @ self.batches,
                uniform,
                _("Each run favours some rows, and which ones differs from run to run."),
            ),
            (tallies, self.law, _("Each run favours some batches, and which ones differs from run to run.")),
        ]:
            # A bias that all the runs share is named by other tests.
            odds = max(chance.uneven(counts, law), chance.uneven(counts, counts.sum(axis=0) / counts.sum()))
            yield Suspicion(1.0 if clinging else odds, "biased within a run", f"{what}\n{_(CHOSEN_ONCE)}")

    def uniformity(self) -> Iterator[Suspicion]:
        rows, draws = self.rows, self.drawn.size * self.m
        counts = self.tally @ self.batches
        rarest = int(counts.argmin())
        never = rows * (1 - 1 / rows) ** draws if counts[rarest] == 0 else 1.0
        yield from self._repetition()
        if rarest == rows - 1:
            cause = _(
                "In {draws} draws from {rows} rows, the last row was never drawn. "
                "The upper end of rng.integers is already excluded.",
                draws=draws,
                rows=rows,
            )
            yield Suspicion(never, "last row never drawn", cause)
        else:
            cause = _(
                "In {draws} draws, data[{row}] was never drawn. Rows count from 0.", draws=draws, row=rarest
            )
            yield Suspicion(never, "row never drawn", cause)
        if self.m > 1:
            single = self.batches.max(axis=1) == self.m
            odds = self.law[single].sum() ** self.drawn.size if single[self.drawn].all() else 1.0
            yield Suspicion(
                odds, "batch of one row", _("Each update uses a single row. It should use m of them.")
            )
        yield from self._favouritism()
        # Any set of rows gets its share. Chernoff's bound holds for subsets too, by Hoeffding's theorem.
        sets = np.array([chosen for chosen in product((0, 1), repeat=rows) if chosen[0] and not all(chosen)])
        shares = ", ".join(f"{count / draws:.0%}" for count in counts)
        cause = _(
            "The rows are not equally likely. Their shares of {draws} draws were {shares}.",
            draws=draws,
            shares=shares,
        )
        yield Suspicion(
            chance.frequency(sets @ counts, draws, sets.mean(axis=1))[0], "rows not uniform", cause
        )
        ends = [np.bincount(self.drawn[:, end], minlength=len(self.law)) for end in (0, -1)]
        cause = _("The first or the last update does not draw its rows uniformly.")
        yield Suspicion(
            chance.frequency(ends, len(self.drawn), [self.law] * 2)[0], "one update not random", cause
        )
        if self.m > 1:
            cause = _("Each row gets its share, but some rows come together more often than others.")
            odds = chance.frequency(self.tally, self.drawn.size, self.law)[0]
            yield Suspicion(odds, "rows of a batch not independent", cause)

    def independence(self) -> Iterator[Suspicion]:
        """Draws that are independent but not uniform fail the plain tests too, so each is made again with their law."""
        yield from self._repetition()
        tests = list(self._dependence())
        if min(test.chance for test in tests) < 1e-6:
            fitted = replace(self, is_fitted=True)._dependence()
            tests = [max(pair, key=lambda test: test.chance) for pair in zip(tests, fitted, strict=True)]
        yield from tests
        yield self._evenness()

    def _dependence(self) -> Iterator[Suspicion]:
        drawn, law = self.drawn, self.law
        same = float(law @ law)
        epoch = self.rows // self.m
        whole = drawn[:, : drawn.shape[1] // epoch * epoch].reshape(-1, epoch)
        without_repeat = int((self.batches[whole].sum(axis=1).max(axis=1) == 1).sum())
        sweeps = np.array([*permutations(np.flatnonzero(law), epoch)], np.intp).reshape(-1, epoch)
        sweeps = sweeps[self.batches[sweeps].sum(axis=1).max(axis=1) == 1]
        swept = chance.excess(without_repeat, len(whole), law[sweeps].prod(axis=1).sum())
        cause = _(
            "It uses every row before it repeats one. Epochs are common, but their draws are not independent."
        )
        yield Suspicion(swept if without_repeat == len(whole) else 1.0, "reshuffled epochs", cause)
        first, second = drawn[: len(drawn) // 2 * 2 : 2], drawn[1::2]
        yield Suspicion(
            chance.excess(int((first == second).sum()), first.size, same), "fixed seed", _(FIXED_SEED)
        )

        cause = _("What an update draws depends on what earlier ones drew. Draw afresh each time.")
        tables, joint = self._pairs(), np.outer(law, law).ravel()
        trials = tables.sum(axis=1)
        # That two batches are the same, and that they share a row.
        events = np.array([np.eye(len(law)), self.batches @ self.batches.T > 0]).reshape(2, -1)
        nearby = chance.frequency(events @ tables.T, [trials] * 2, (events @ joint).repeat(len(trials)))[0]
        yield Suspicion(nearby, "correlated draws", cause)
        following = chance.frequency(tables[:2], trials[:2].repeat(len(joint)), [joint] * 2)[0]
        yield Suspicion(2 * min(following, swept), "correlated draws", cause)
        halves = np.array_split(drawn, 2, axis=1)
        drift = [chance.frequency(np.bincount(h.ravel(), minlength=len(law)), h.size, law)[0] for h in halves]
        yield Suspicion(
            2 * min(drift), "correlated draws", _("Early and late updates favour different rows.")
        )
        yield Suspicion(self._far_dependence(), "correlated draws", cause)

    def _far_dependence(self) -> float:
        """Too many or too few agreements, at any lag.

        Whatever came before, the chance of an agreement lies between those of the rarest and the likeliest batch.
        """
        alike, pairs = self.agreements
        chances = []
        for count, bound in [(alike, self.law.max()), (pairs - alike, 1 - self.law[self.law > 0].min())]:
            worst = int(((count - bound * pairs) / np.sqrt(pairs)).argmax())
            chances.append(chance.excess(int(count[worst]), int(pairs[worst]), bound))
        return 2 * len(pairs) * min(chances)

    def _evenness(self) -> Suspicion:
        """Subsets are equally likely, and so are independent rows."""
        stretches = [self._tallies(n) for n in {20, 100, self.drawn.shape[1]} if n <= self.drawn.shape[1]]
        chances = [
            chance.too_even(tallies[:, self.law > 0] if self.subsets else tallies @ self.batches)
            for tallies in stretches
        ]
        cause = _(
            "Within a run, the shares are more equal than independent draws make them, "
            "as if the rows were dealt from a shuffled deck. Draw afresh for each update."
        )
        return Suspicion(len(chances) * min(chances), "shares too even", cause)

    def _chance(self, updates: slice) -> float:
        """All the tests as one, on these updates alone."""
        part = replace(self, drawn=self.drawn[:, updates])
        chances = [test.chance for test in (*part.uniformity(), *part.independence())]
        return len(chances) * min(chances)

    def over_a_long_run(self) -> list[Suspicion]:
        """All the tests, on one long run and on its end. A fault that its start lacks is named as a late one."""
        cause = _(
            "In a run of {n} updates, the last {count} do not draw uniformly and independently.",
            n=self.drawn.shape[1],
            count=TAIL,
        )
        end = Suspicion(self._chance(slice(-TAIL, None)), "wrong in a long run", f"{cause}\n{_(NO_LIMIT)}")
        whole = [*self.uniformity(), *self.independence()]
        return [end, *whole] if end.chance < 1e-9 and self._chance(slice(TAIL)) > 1e-3 else [*whole, end]


def wide_suspicions(distinct: Array, repeated: Array, halves: Array, m: int) -> Iterator[Suspicion]:
    """Faults that show only on larger data, in runs too short to use every row.

    `distinct` are the batches of a run on rows that all differ. `repeated` are those of a run in which three
    rows in four are alike, and are counted in the first column. `halves` are those of a run on very many
    rows, counted by the half of the data that they are in.
    """
    rows, draws = distinct.shape[1], len(distinct) * m
    counts = distinct.sum(axis=0)
    # The chance that no batch meets an earlier one is greatest for subsets.
    apart = math.prod(math.comb(rows - m * done, m) / math.comb(rows, m) for done in range(len(distinct)))
    cause = _("In a short run, no row was ever drawn twice. Draws must not depend on earlier ones.")
    yield Suspicion(apart if counts.max() <= 1 else 1.0, "reshuffled epochs", cause)
    cause = _("When there are many rows, the draws come from only part of them.")
    yield Suspicion(chance.frequency(halves[:, 0].sum(), len(halves) * m, 0.5)[0], "rows not uniform", cause)
    cause = _("Rows may repeat, and a row that is there three times must be drawn three times as often.")
    yield Suspicion(
        chance.frequency(repeated[:, 0].sum(), len(repeated) * m, 0.75)[0], "repeated rows merged", cause
    )
    if m > 1:
        # Each row of a batch repeats an earlier one with a chance below m / rows.
        repeats = draws - np.count_nonzero(distinct)
        cause = _("A batch holds fewer than m independent rows.")
        yield Suspicion(chance.excess(int(repeats), draws, m / rows), "batch too small", cause)


def pool_suspicions(counts: Array | Integers, picks: Integers, rows: int) -> Iterator[Suspicion]:
    """Faults of a run that keeps to a part of larger data, which may be another part in each run.

    `counts` say how often one run drew each row. `picks` are the single rows that another drew from many `rows`.
    """
    cause = _("When there are many rows, some parts of the data are drawn more often than others.")
    tenths = np.bincount(picks * 10 // rows, minlength=10)
    yield Suspicion(chance.frequency(tenths, len(picks), 0.1)[0], "rows not uniform", cause)
    cause = _("When there are many rows, a run keeps coming back to some of them.")
    odds = min(chance.uneven([counts], np.full(len(counts), 1 / len(counts))), chance.repeats(picks, rows))
    yield Suspicion(2 * odds, "biased within a run", f"{cause}\n{_(CHOSEN_ONCE)}")
    cause = _("When there are many rows, each draw tends to lie a set distance from the one before it.")
    strides = np.bincount(np.diff(picks) % rows, minlength=rows)
    yield Suspicion(chance.frequency(strides, len(picks) - 1, 1 / rows)[0], "correlated draws", cause)


def company_suspicions(distinct: Array, halves: Array, rows: int, m: int) -> Iterator[Suspicion]:
    """Faults in which rows share a batch, on larger data where each row may still get its share.

    `distinct` are the batches of a run on rows that all differ. `halves` are those of a run on very many `rows`,
    counted by the half of the data that they are in.
    """
    updates, few_rows = distinct.shape
    cause = _(
        "When there are many rows, those of a batch lie too close together or too evenly spread. "
        "Draw each of them from all the rows."
    )
    odds = min(_splits(distinct.reshape(updates, 2, -1).sum(axis=2), few_rows, m), _splits(halves, rows, m))
    yield Suspicion(2 * odds, "rows of a batch not independent", cause)
    most, present = m // 2 + 1, np.minimum(distinct, 1)
    echoes = int((np.tril(present @ present.T, -1) >= most).any(axis=1).sum())
    # At most the chance that a batch holds so many of a given batch's rows. Subsets are the likelier to.
    alike = math.comb(m, most) * math.perm(m, most) / math.perm(few_rows, most)
    cause = _("When there are many rows, the same ones keep coming together in a batch.")
    odds = chance.excess(echoes, updates, (updates - 1) * alike)
    yield Suspicion(odds, "batches too alike", f"{cause}\n{_(CHOSEN_ONCE)}")


def _splits(halves: Array, rows: int, m: int) -> float:
    """The chance that right batches are so often split in one way between the two halves of the data."""
    fewer, chances = halves.min(axis=1), []
    for size in range(m // 2 + 1):
        independent = math.comb(m, size) / 2**m
        subset = math.comb(rows // 2, size) * math.comb(rows // 2, m - size) / math.comb(rows, m)
        likely = max(independent, subset) * (1 if 2 * size == m else 2)
        chances.append(chance.excess(int((fewer == size).sum()), len(halves), likely))
    return len(chances) * min(chances)
