"""The main study: the margin bound against the true error across rounds, θ, m, d and δ, with a control."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import theory
from simulations.adversaries.hadamard import HadamardBlocks
from simulations.adversaries.instance import InstanceAdversary
from simulations.analysis.study import DELTA, Study, Subject
from simulations.analysis.summaries import summarize
from simulations.base_classes.base import BaseClass
from simulations.boosters.estimator import MAX_ROUNDS
from simulations.data.distribution import MAX_VALUES
from simulations.data.gaussian import GaussianPair, TwoNorm
from simulations.outputs import named_after
from simulations.sweeps.plan import classes_of_dimension
from simulations.sweeps.running import ProgressBar, sweep
from simulations.trials.inputs import BoosterLike, DistributionLike, Model, Source, listed_sources
from theory.checks import checked_delta, checked_theta, listed, whole_number
from theory.claim import ClaimLike
from theory.report import BaseReport, Table, formula, shown_rounded_down, shown_rounded_up

if TYPE_CHECKING:
    from matplotlib.figure import Figure

THETAS = (0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
DELTAS = (1e-6, 1e-3, 0.05, 0.2)
N_ROUNDS = (1, 2, 5, 10, 20, 30, 50, 100, 200, 500, 1000, 2000)
FALSE_GAP = "sqrt((d + log(1/delta))/m)"
"""The 1998 term without its 1/θ. With constant ½ it is false, and the control must catch it."""
_MARGIN_LOSS = formula("P_S(≤θ)", r"\Pr_S[yf \le \theta]")


@dataclass(frozen=True, eq=False, repr=False)
class Verification(BaseReport):
    """What `verify` found. It displays as a verdict and short tables, as text and in Jupyter.

    Parameters
    ----------
    table : DataFrame
        The sweep of the booster over θ, m, d and δ.
    control : DataFrame
        The sweep of an adversary, against the proved bound and a false one.
    study : Study
        The measurements in the figure: the sweeps ``rounds`` and ``thresholds``, and the tables ``margins``
        and ``gaps``.

    See Also
    --------
    verify : Makes it.
    """

    table: pd.DataFrame
    control: pd.DataFrame
    study: Study

    @cached_property
    def summary(self) -> pd.DataFrame:
        """`summarize` of the table and the control."""
        return pd.concat([self._cells, self._control_cells], ignore_index=True)

    @cached_property
    def slopes(self) -> pd.DataFrame:
        """The measured slope of each gap, beside the power in the O-term and the O-term's own slope there."""
        return self.study.slopes()

    @property
    def passed(self) -> bool:
        """Whether no proved bound was violated more often than δ allows, and the false one was."""
        cells = pd.concat([self.summary, self._round_cells, summarize(self.study.thresholds)])
        broken = cells.loc[~cells["kind"].isin(["order", "conjecture"]), "verdict"].isin(
            ["violated", "failed"]
        )
        return not broken.any() and bool(
            self._control_cells.query("kind == 'order'")["verdict"].eq("violated").all()
        )

    @property
    def verdict(self) -> str:
        """The finding in plain words."""
        return " ".join([self._headline(), *self._findings()])

    def plot(self) -> Figure:
        """Draw the six panels."""
        from simulations.plot.study import study_figure  # matplotlib is slow to import.

        return study_figure(self.study)

    def save(self, folder: str | Path) -> dict[str, Path]:
        """Write the tables and the figure, named after their content so that no other run is overwritten."""
        from matplotlib.pyplot import close

        tables = {"table": pd.concat([self.table, self.control], ignore_index=True)}
        tables |= {name: getattr(self.study, name) for name in ("rounds", "margins", "thresholds", "gaps")}
        texts = {name: table.to_csv(index=False) for name, table in tables.items()}
        stem = named_after("".join(texts.values()), folder, "verify")
        paths = {name: Path(f"{stem}{'' if name == 'table' else f'-{name}'}.csv") for name in texts}
        for name, text in texts.items():
            paths[name].write_text(text, encoding="utf-8", newline="")
        figure, paths["figure"] = self.plot(), stem.with_suffix(".png")
        figure.savefig(paths["figure"], dpi=130)
        close(figure)
        return paths

    def to_dict(self) -> dict[str, Any]:
        """The verdict, the summary's ``cells`` and the ``slopes``, as plain values."""
        tables = {"cells": self.summary.to_dict("records"), "slopes": self.slopes.to_dict("records")}
        return {"passed": self.passed, "verdict": self.verdict, **tables}

    @cached_property
    def _cells(self) -> pd.DataFrame:
        return summarize(self.table)

    @cached_property
    def _control_cells(self) -> pd.DataFrame:
        return summarize(self.control)

    @cached_property
    def _round_cells(self) -> pd.DataFrame:
        return summarize(self.study.rounds)

    @cached_property
    def _proved(self) -> pd.DataFrame:
        return self._cells.query("kind == 'certificate'")

    def _headline(self) -> str:
        verdicts = self._proved["verdict"]
        if not self.passed:
            return (
                "FAILED. A proved bound was violated or could not be computed, or the false one was missed."
            )
        if verdicts.eq("vacuous").any() and not verdicts.eq("holds").any():
            return "VACUOUS. The proved bound is 1 or more wherever it applies: it is true, and says nothing."
        if len(verdicts) and not verdicts.isin(["holds", "undecided"]).any():
            return "NOT APPLICABLE. No proved bound that was asked for covers this vote."
        if len(verdicts) and not (self._proved["value"] < self._proved["guess_error"]).any():
            return (
                "UNINFORMATIVE. The proved bound holds, but is never below the error of guessing one label."
            )
        return "PASSED. No proved bound was contradicted, and a false one was caught."

    def _findings(self) -> list[str]:
        cells, sentences = self._proved, []
        if len(cells):
            words = {"holds": "is below 1 and holds", "not applicable": "does not apply"}
            words |= {"no vote": "has no vote to bound", "failed": "could not be computed"}
            counts = cells["verdict"].value_counts().items()
            tally = ", ".join(f"{words.get(word, f'is {word}')} in {count}" for word, count in counts)
            sentences.append(f"Of {len(cells)} cells (m, d, δ, bound), the proved bound {tally}.")
        usual = _at_usual_delta(cells)
        if (usual["value"] < 1).any():
            best = usual.loc[usual["value"].idxmin()]
            sentences.append(
                f"At its best for δ = {best['delta']:g} it is {_up(best['value'])} (m = {best['m']:,}, "
                f"d = {best['d']:.0f}), against a true error of {_error(best)} and an error of "
                f"{best['guess_error']:.3g} for always guessing one label."
            )
        sentences += self.table.query("note != ''")["note"].astype(str).head(1).add(".").tolist()
        proved, false = (self._control_cells.query(f"kind == '{kind}'") for kind in ("certificate", "order"))
        broke = [f"{each['violated'].sum()} of {each['replicates'].sum()}" for each in (proved, false)]
        return [
            *sentences,
            "The adversary broke the proved bound in {} replicates, and a false bound in {}.".format(*broke),
        ]

    def _tables(self) -> Mapping[str, Table]:
        slopes = [
            [row.variable.replace("delta", "δ"), f"{row.by} on {row.on}", *(f"{v:+.2f}" for v in row[-3:])]
            for row in self.slopes.sort_values(
                "variable", key=lambda v: v.str[0].map("mdl".find), kind="stable"
            ).itertuples()
        ]
        headings = ["against", "gap of", "measured", "predicted", "O-term at the same points"]
        tables = [_cell_table(self._cells), _round_table(self.study.rounds, self._round_cells)]
        return dict(
            [*tables, ("Slopes on logarithmic axes", [headings, *slopes]), _cell_table(self._control_cells)]
        )

    def _notes(self) -> list[str]:
        notes = {
            "A bound is at its own best θ, and θ is that of the least proved one. It is left out where every "
            "margin lies below it.": True,
            "* is an order with a chosen constant, not a certificate.": True,
            "† is conjectured.": self.table["kind"].eq("conjecture").any(),
            "The booster's gap is its true error less its training error, which is the largest over θ. The "
            "adversary's is at its own θ.": True,
            "~ marks a 99% interval from test points. Other true errors are guaranteed brackets.": (
                self.table["error_method"].eq("sample").any()
            ),
        }
        used = " ".join(note for note, applies in notes.items() if applies)
        return [fill(text, 100) for text in (used, " ".join(self._findings()))]


def verify(
    distribution: DistributionLike | Iterable[DistributionLike] | None = None,
    booster: BoosterLike | Iterable[BoosterLike] = "adaboost",
    *,
    base: BaseClass | str | Iterable[BaseClass | str] | None = None,
    m: float | Iterable[float] | None = None,
    d: float | Iterable[float] | None = None,
    p: float | Iterable[float] | None = None,
    theta: float | Iterable[float] = THETAS,
    delta: float | Iterable[float] = DELTAS,
    bounds: ClaimLike | Iterable[ClaimLike] | None = None,
    rounds: int = 100,
    n_rounds: float | Iterable[float] = N_ROUNDS,
    replicates: int = 5,
    seed: int = 0,
    n_jobs: int = 1,
    progress: bool = True,
) -> Verification:
    """Set a booster's true error against the margin bound, and check that the check can fail.

    The table covers every listed distribution, booster and base class, and the figure the first of each.

    Parameters
    ----------
    distribution : Distribution, str, (X, y) or list, optional
        As in `sweep`. By default it is ``GaussianPair()``, and ``TwoNorm()`` for the gaps, which are too
        small to measure on the first.
    booster : estimator, str or list
        As in `sweep`.
    base : BaseClass, str or list, optional
        Base classes. By default the booster's own, or on the line the intervals of each d.
    m : int or list, optional
        Sample sizes. By default 1e3 to 1e6 on the line and 1e3 to 1e5 off it, and an eighth to three quarters
        of a data set.
    d : int or list, optional
        VC dimensions of further classes for the table: intervals on the line, and half-spaces off it. Unless
        ``base`` or ``p`` is given, the default is 2, 4, 8 and 16 on the line, and 2, 3, 5 and 9 off it.
    p : int or list, optional
        Numbers of features, for a distribution that has a parameter p.
    theta, delta : float or list
        Margin thresholds and failure probabilities for the table.
    bounds : str, Bound, Order or list, optional
        For the table. By default the 1998 bound, and its O-term with constant 1.
    rounds : int
        The rounds of each fit in the table.
    n_rounds : int or list
        The rounds at which the error and the bounds are followed.
    replicates : int
        Samples in each cell. The gaps take 4 times as many, and their quantiles 100 times.
    seed, n_jobs : int
        As in `sweep`.
    progress : bool
        Whether to show a progress bar in a terminal or notebook.

    Returns
    -------
    Verification
        The tables, the slopes and the verdict. Its ``plot`` method draws the figure.

    See Also
    --------
    sweep : Any other grid.
    """
    sources = [*map(Source.of, listed_sources(GaussianPair() if distribution is None else distribution))]
    if p is not None:
        sources = [_with_features(source, count) for source in sources for count in listed("p", p)]
    source, boosters = sources[0], listed("booster", booster)
    on_the_line = all(each.p == 1 and not each.is_data for each in sources)
    sizes = sorted(
        {
            whole_number("m", size, 1, MAX_VALUES)
            for size in listed("m", _default_sizes(source, on_the_line) if m is None else m)
        }
    )
    counts = sorted(
        {whole_number("n_rounds", count, 1, MAX_ROUNDS) for count in listed("n_rounds", n_rounds)}
    )
    # A sweep marks such rows as not applicable, but here they can only be a slip.
    grid: dict[str, Any] = {"theta": [*map(checked_theta, listed("theta", theta))]}
    grid |= {"delta": [*map(checked_delta, listed("delta", delta))], "m": sizes, "n_rounds": rounds}
    dimensions = [] if d is None else sorted(whole_number("d", each, 1) for each in listed("d", d))
    if dimensions and sizes[0] < dimensions[-1]:
        raise ValueError(f"the bound assumes m ≥ d, but the grid has m = {sizes[0]} and d = {dimensions[-1]}")
    source.require_test_rows(sizes[-1])

    bases = listed("base", base)
    subject = Subject(
        source,
        Model.of(boosters[0], bases[0], rounds),
        whole_number("replicates", replicates, 1),
        seed,
        n_jobs,
    )
    if d is None and base is None and len(sources) == 1:
        dimensions = subject.dimensions([2, 4, 8, 16] if on_the_line else [2, 3, 5, 9], sizes[0])
    classes = classes_of_dimension(dimensions, sources) if dimensions else []
    if on_the_line and base is None and classes:
        bases, subject = (
            [],
            replace(subject, model=Model.of(boosters[0], classes[min(1, len(classes) - 1)], rounds)),
        )
    if bounds is None:
        bound = theory.bound(subject.bound_of_1998(sizes[0]))
        bounds = [bound, bound.order]

    for_gaps = subject if distribution is not None else replace(subject, source=Source.of(TwoNorm()))
    with ProgressBar(total=5, unit="part", delay=1, leave=False, disable=None if progress else True) as bar:
        grid |= {"base": None if bases + classes == [None] else bases + classes, "bounds": bounds}
        grid |= {"tol": 1e-4, "test_size": 50_000}
        table = sweep(
            sources, boosters, **grid, replicates=replicates, seed=seed, n_jobs=n_jobs, progress=False
        )
        bar.update()
        study = Study.of(subject, for_gaps, sizes, rounds, counts, bar.update)
    hard = HadamardBlocks(blocks=16, block_size=16)
    claims = ["sfbl_vc", 0.5 * theory.Order(FALSE_GAP)]
    control = sweep(
        hard, InstanceAdversary(), m=[10**6, 10**8], theta=hard.theta, bounds=claims, replicates=20, seed=seed
    )
    return Verification(table, control, study)


def _default_sizes(source: Source, on_the_line: bool) -> list[int]:
    if source.is_data:
        return [max(2, len(source.law.y) * eighths // 8) for eighths in (1, 2, 4, 6)]
    return [10**power for power in range(3, 7 if on_the_line else 6)]


def _with_features(source: Source, p: float) -> Source:
    if "p" not in source.parameters:
        raise ValueError(f"{source.identity.label} has a fixed number of features, so p does not apply")
    return Source.of(replace(source.law, p=p))


def _up(value: float) -> str:
    return "-" if np.isnan(value) else shown_rounded_up(value, 3)


def _plain(value: float) -> str:
    return "-" if np.isnan(value) else f"{value:.3g}"


def _error(row: pd.Series) -> str:
    low, high = row["error_low"], row["error_high"]
    ends = dict.fromkeys([shown_rounded_down(low, 3), _up(high)])
    return "-" if np.isnan(low) else " to ".join(ends) + "~" * bool(row["sampled"])


def _at_usual_delta(cells: pd.DataFrame) -> pd.DataFrame:
    return cells[(distance := (cells["delta"] - DELTA).abs()) == distance.min()]


def _bound_columns(cell: pd.DataFrame) -> dict[str, str]:
    """Each bound's value, with its verdict unless it holds."""
    marks = {"order": "*", "conjecture": "†"}
    return {
        row.bound + marks.get(row.kind, ""): _up(row.value) + f" {row.verdict}" * (row.verdict != "holds")
        for row in cell.sort_values(["kind", "bound"]).itertuples()
    }


def _captioned(cells: pd.DataFrame, lines: list[dict[str, str]], more: str = "") -> tuple[str, Table]:
    shared = {role: cells[role].iloc[0] for role in ("booster", "distribution") if cells[role].nunique() == 1}
    caption = " on ".join(shared.values()).replace("()", "") or "Sweep"
    caption += f"{more}, δ = {cells['delta'].iloc[0]:g}, medians of {cells['replicates'].iloc[0]} replicates"
    names = dict.fromkeys(name for line in lines for name in line)
    shown = [name for name in names if any(line.get(name, "-") != "-" for line in lines)]
    return caption, [shown, *([line.get(name, "-") for name in shown] for line in lines)]


def _cell_table(cells: pd.DataFrame) -> tuple[str, Table]:
    usual, strictest = _at_usual_delta(cells), cells[cells["delta"] == cells["delta"].min()]
    roles = [role for role in ("distribution", "booster", "base") if cells[role].nunique() > 1]
    keys, lines = ["distribution", "booster", "base", "m"], []
    at_least_delta = strictest.set_index([*keys, "bound"])["value"]
    for key, cell in usual.sort_values(["d", "m"], kind="stable").groupby(keys, sort=False):
        best = cell.sort_values(["kind", "value"], kind="stable").iloc[0]
        line = {role: best[role].partition("(")[0] if role == "base" else best[role] for role in roles}
        line |= {"d": _plain(best["d"]), "m": f"{best['m']:,}", "true error": _error(best)}
        line |= {
            "θ": _plain(best["theta"]),
            _MARGIN_LOSS: _plain(best["margin_loss"]),
            **_bound_columns(cell),
        }
        if len(strictest) < len(cells) and (least := strictest["delta"].iloc[0]) != best["delta"]:
            line[f"at δ = {least:g}"] = _up(at_least_delta[*key, best["bound"]])
        lines.append(line | {"guessing": _plain(best["guess_error"])})
    return _captioned(usual, lines)


def _round_table(rows: pd.DataFrame, cells: pd.DataFrame) -> tuple[str, Table]:
    training, lines = rows.groupby("n_rounds")["train_error"].median(), []
    for count, cell in cells.groupby("n_rounds"):
        line = {
            "T": f"{count:,}",
            "training error": _plain(training[count]),
            "true error": _error(cell.iloc[0]),
        }
        lines.append(line | _bound_columns(cell))
    base = cells["base"].iloc[0].replace("()", "")
    return _captioned(
        cells.assign(booster=cells["booster"].iloc[0].partition("(")[0] + (base and f" over {base}")),
        lines,
        f", m = {cells['m'].iloc[0]:,}",
    )
