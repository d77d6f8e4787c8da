"""What the rows of a sweep say."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier

import simulations as sim
import theory
from simulations.sweeps import table as tables
from simulations.trials.inputs import Source
from simulations.truth.error import CHECK_SIZE
from tests.simulations.sweeps.sweep_probes import GRID, Scripted, Watched, assert_same, run


@dataclass(frozen=True)
class Recorded:
    n_features = 1
    draws = []  # noqa: RUF012

    def sample(self, m, seed):
        self.draws.append(sim.Stripes().sample(m, seed))
        return self.draws[-1]


def test_rows_match_a_fit_by_hand():
    bound = theory.bound("sfbl_vc")
    table = run(
        distribution=Recorded(), d=4, m=300, replicates=1, bounds=[bound, 2 * bound.order], delta=[0.1, 0.01]
    )
    (X, y), (X_test, y_test) = Recorded.draws[-2:]
    model = sim.AdaBoost(sim.Intervals(vc_dimension=4), n_rounds=5).fit(X, y)
    mistakes = int(np.sum(sim.margins(model, X_test, y_test) <= 0))
    interval = binomtest(mistakes, 200).proportion_ci(0.99)
    assert len(table) == 8 and len(y) == 300
    for row in table.itertuples():
        loss = np.mean(sim.margins(model, X, y) <= row.theta)
        point = {"m": 300, "d": 4, "theta": row.theta, "delta": row.delta}
        penalty = {"certificate": bound.penalty(**point), "order": 2 * bound.order.at(**point)}[row.kind]
        assert (row.kind == "order") == (row.bound != "sfbl_vc")
        assert (row.d, row.margin_loss, row.test_error, row.error_method) == (
            4,
            loss,
            mistakes / 200,
            "sample",
        )
        assert row.value == pytest.approx(loss + penalty, rel=1e-9)
        assert (row.error_low, row.error_high) == pytest.approx(tuple(interval))


def test_an_order_has_each_replicates_own_numbers():
    orders = {"sqrt(T d/m)/θ + δ": 0, "sqrt(T d/m)/θ + δ + sqrt(L/m)": 1}
    for formula, with_loss in orders.items():
        grid = {"m": [40, 60], "d": [2, 3], "delta": [0.1, 0.2], "theta": [0.1, 0.9], "replicates": 4}
        rows = run(distribution=sim.TwoNorm(p=2), booster=sim.LPBoost(), bounds=f"O({formula})", **grid)
        assert rows.groupby(["m", "d"]).rounds.nunique().max() > 1
        term = np.sqrt(rows.rounds * rows.d / rows.m) / rows.theta + rows.delta
        term += with_loss * np.sqrt(rows.margin_loss / rows.m)
        np.testing.assert_allclose(rows.value, rows.margin_loss + term, rtol=1e-9)


def test_a_users_structure_is_checked_on_one_sample_for_every_vote():
    sizes = []

    class WrongInTheLastFeature(sim.TwoNorm):
        def draw(self, m, rng):
            sizes.append(m)
            X, y = super().draw(m, rng)
            return X * [1, -1], y

    table = run(distribution=WrongInTheLastFeature(p=2), d=2, m=[50, 200], replicates=3)
    assert sizes.count(CHECK_SIZE) == 1 and "failed" not in set(table.status)
    with pytest.warns(RuntimeWarning, match="not the law of its samples"):
        table = run(distribution=WrongInTheLastFeature(p=2), base=[sim.HalfSpaces(1), sim.Stumps()], m=200)
    assert sizes.count(CHECK_SIZE) == 2
    assert list(table.status == "failed") == list(table.base == "Stumps()")


def test_the_bracket_agrees_with_the_test_error():
    table = run(distribution=sim.TwoNorm(p=3), test_size=20_000, theta=0.1)
    assert set(table.error_method) == {"convolution"} and set(table.p) == {3}
    assert np.all(table.error_high - table.error_low <= 1e-3)
    assert np.all(abs(table.test_error - table.error_low) < 5 * np.sqrt(0.25 / 20_000))


@pytest.mark.parametrize(
    ("value", "status"),
    [(0.24, "violated"), (0.25, "undecided"), (0.49, "undecided"), (0.5, "holds"), (1, "vacuous")],
)
def test_only_an_interval_wholly_above_the_value_violates_it(value, status):
    table = run(booster=Scripted(0.25, 0.5), bounds=value * theory.Order("1"))
    assert set(table.status) == {status} and set(table.value) == {value}


def test_a_cell_is_the_same_whatever_surrounds_it():
    alone = run(m=60, replicates=8)
    assert alone.groupby("replicate").error_low.first().nunique() == 8
    wider = run(m=[90, 60, 60, 30], theta=[0.3, 0.2, 0.1], replicates=9, distribution=["twonorm", "stripes"])
    assert_same(
        alone,
        wider[alone.columns].query(
            "distribution == 'Stripes()' and m == 60 and theta != 0.2 and replicate < 8"
        ),
    )
    assert_same(run(d=[16, 2], m=[60, 30]), run(d=np.array([2, 16]), m=(30.0, 60)))
    assert not np.array_equal(alone.error_low, run(m=60, replicates=8, seed=1).error_low)


def test_boosters_share_their_samples():
    run(
        distribution=Recorded(),
        booster=[sim.AdaBoost(n_rounds=2), sim.ArcGV(n_rounds=3)],
        m=40,
        replicates=1,
    )
    first, _, second, _ = Recorded.draws[-4:]
    assert np.array_equal(first[0], second[0])


@pytest.mark.parametrize(
    "booster",
    [sim.AdaBoost(), sim.LogitBoost(), sim.AdaBoostStar(), sim.Bagging(sim.Stumps()), AdaBoostClassifier()],
    ids=repr,
)
def test_rounds_give_the_rows_of_separate_fits(booster):
    name = "n_rounds" if isinstance(booster, sim.Booster) else "n_estimators"
    grid = {"m": [3, 40], "bounds": ["sfbl_vc", "adaboost_training", "rademacher_empirical"], "replicates": 2}
    staged = run(booster=booster, n_rounds=[7, 1, 3], **grid)
    separate = [run(booster=clone(booster).set_params(**{name: count}), **grid) for count in (1, 3, 7)]
    assert_same(staged, pd.concat(separate))
    assert staged.n_rounds.unique().tolist() == [1, 3, 7]


def test_one_fit_serves_every_number_of_rounds(tmp_path):
    watched = Watched(str(tmp_path))
    run(distribution=watched, n_rounds=[1, 2, 4, 8], replicates=1)
    assert watched.fits() == [30, 60]


def test_each_parameter_that_varies_is_a_column(monkeypatch):
    @dataclass(frozen=True)
    class Own(sim.Stripes):
        theta: str | None = None
        shift: int = 0

    laws = [Own(noise=0.1, theta="a", shift=-1), Own(noise=0.2), sim.TwoNorm(p=2), sim.TwoNorm(p=3)]
    bases = [sim.Stumps(), sim.Trees(max_leaves=3), sim.Trees(max_leaves=4)]
    table = run(distribution=laws, base=bases, m=30, replicates=1, theta=0.1)
    assert list(table.columns[len(tables.SCHEMA) :]) == ["noise", "shift", "distribution_theta", "max_leaves"]
    assert table.max_leaves.fillna(0).tolist() == [0, 3, 4] * 4
    assert table[["noise", "shift", "distribution_theta"]].iloc[3].tolist() == [0.1, -1, "a"]
    assert sim.summarize(table).noise.tolist() == sim.aggregate(table).noise.tolist() == table.noise.tolist()
    monkeypatch.setattr(tables, "MAX_PLAIN_ROWS", 0)
    mapped = run(distribution=laws, base=bases, m=30, replicates=1, theta=0.1)
    assert_same(table, mapped.astype(table.dtypes.to_dict()))


def test_the_best_theta_is_that_of_the_certificate_and_margins_are_summarized():
    bounds = ["sfbl_vc", "dithering_vc", "O(1/(m theta))", "adaboost_training"]
    table = run(distribution=Recorded(), m=900, replicates=1, theta=[0.1, 0.3, "best"], bounds=bounds)
    X, y = Recorded.draws[-2]
    model = sim.AdaBoost(n_rounds=5).fit(X, y)
    margins, best = np.sort(sim.margins(model, X, y)), table[table.theta.isna()].set_index("bound")
    certificate = theory.bound("sfbl_vc").evaluate(margins, model.vote_.capacity)
    assert best.loc["sfbl_vc", ["value", "theta_used"]].tolist() == [certificate.value, certificate.theta]
    assert (best.value.dropna() <= table.groupby("bound").value.min()[best.value.dropna().index]).all()
    assert best.status["adaboost_training"] == "not applicable"
    assert table.query("bound == 'dithering_vc' and theta > 0").theta_used.isna().all()
    assert sim.summarize(table.dropna(subset="theta")).set_index("bound").theta.isna()["dithering_vc"]
    np.testing.assert_allclose(
        table[["min_margin", "kth_margin", "mean_margin", "margin_variance", "guess_error"]].iloc[0],
        [margins[0], margins[44], margins.mean(), margins.var(), min(np.mean(y > 0), np.mean(y < 0))],
    )


def test_a_users_bound_is_a_conjecture():
    assert set(run(bounds=replace(theory.bound("sfbl_vc"), name="mine")).kind) == {"conjecture"}


def test_sizes_from_geomspace_are_whole():
    assert run(m=np.geomspace(100, 1600, 5), replicates=1).m.unique().tolist() == [100, 200, 400, 800, 1600]


def test_lightgbm_runs_on_one_thread(monkeypatch):
    lightgbm, threads = pytest.importorskip("lightgbm"), []
    train = lightgbm.sklearn.train
    monkeypatch.setattr(
        lightgbm.sklearn,
        "train",
        lambda **given: threads.append(given["params"]["num_threads"]) or train(**given),
    )
    run(booster=lightgbm.LGBMClassifier(n_estimators=2, verbose=-1), m=60, replicates=1)
    assert threads == [1]


def test_replicates_with_no_vote_are_kept_with_their_d():
    table = run(m=2, d=2, replicates=20, theta=0.1)
    missing = table[table.status == "no vote"]
    assert len(table) == 20 and 0 < len(missing) < 20
    assert set(missing.note) == {"one class"} and set(table.d) == {2} and missing.value.isna().all()
    assert sim.summarize(table)[["replicates", "no_vote"]].values.tolist() == [[20, len(missing)]]


def test_rows_outside_a_theorem_say_why():
    side = theory.Order("1/m", where="m theta^2 >= 100")
    table = run(d=40, m=[30, 400], theta=[0, 0.1, 0.6], bounds=["sfbl_vc", "sfbl_finite", side])
    usable = table[table.status != "not applicable"]
    assert set(zip(usable.bound, usable.m, usable.theta, strict=True)) == {
        ("sfbl_vc", 400, 0.1),
        ("sfbl_vc", 400, 0.6),
        (side.name, 400, 0.6),
    }
    assert table.query("bound == 'sfbl_vc' and m == 30").note.str.contains("m ≥ d").all()
    assert table.query("bound == 'sfbl_finite'").note.str.contains("finite class").all()
    assert table.margin_loss.notna().all() and (usable.note == "").all()


def test_every_bound_works_and_none_depends_on_the_others():
    grid = {"base": sim.Stumps(grid=sim.Grid.from_ranges((-3, 3), 7)), "distribution": sim.TwoNorm(p=3)}
    grid |= {"m": 2000, "replicates": 1, "theta": [0.05, 0.2]}
    together = run(bounds=theory.catalogue(), **grid)
    assert not together.status.isin(["failed", "violated"]).any()
    for bound in theory.catalogue():
        alone = run(bounds=bound, **grid)
        assert (alone.kind == "certificate").all() == bound.certifies
        assert_same(alone, together[together.bound == alone.bound[0]])


def test_a_data_set_is_split_without_replacement():
    # A vote can only get these labels right on rows that it was fitted on.
    X, y = np.arange(40.0)[:, None], np.array(["a", "b"] * 20)
    table = run(distribution=(X, y), booster=sim.AdaBoost(sim.Trees(), n_rounds=1), m=39, replicates=12)
    assert set(table.train_error) == {0} and set(table.test_error) == {1}
    assert set(table.error_low.round(9)) == {0.005} and set(table.error_high) == {1}


def test_data_sets_by_name_as_arrays_and_as_frames():
    named = run(distribution="sonar")
    assert set(named.distribution) == {"sonar"} and set(named.p) == {60}
    assert_same(named.iloc[:, 1:], run(distribution=sim.load("sonar")).iloc[:, 1:])
    frame = pd.DataFrame({"colour": list("rgb") * 30, "size": np.arange(90.0)})
    assert set(run(distribution=(frame, frame.colour == "r")).test_error) == {0}


def test_a_label_that_the_sample_lacks_is_an_error_and_voids_the_bound():
    X, y = np.arange(41.0)[:, None], np.array([0] * 20 + [1] * 20 + [2])
    table = run(distribution=(X, y), booster=sim.AdaBoost(sim.Trees(), n_rounds=1), m=20, replicates=12)
    lacking = table[table.note.str.contains("lacks some")]
    assert 0 < len(lacking) < len(table) and (lacking.test_error >= 1 / 21).all()


def test_another_librarys_estimator_is_seeded():
    forest = RandomForestClassifier(n_estimators=3, max_depth=2)
    table = run(booster=forest, m=60, replicates=2)
    assert table.test_error.notna().all() and not hasattr(forest, "estimators_")
    assert_same(table, run(booster=forest, m=60, replicates=2))


def test_an_adversary_reaches_huge_samples_and_breaks_a_false_bound():
    hard = sim.HadamardBlocks(blocks=4, block_size=16)
    table = sim.sweep(hard, sim.InstanceAdversary(), m=1e9, theta=hard.theta, bounds=["sfbl_vc", "O(d/m)"])
    assert dict(sim.summarize(table)[["bound", "verdict"]].values) == {
        "O(d/m)": "violated",
        "sfbl_vc": "holds",
    }


def test_a_failure_is_recorded_and_the_rest_go_on(tmp_path):
    (tmp_path / "fail-30").touch()
    with pytest.warns(RuntimeWarning, match="3 of 6 fits failed.*m = 30.*out of luck"):
        table = run(distribution=Watched(str(tmp_path)))
    assert ((table.status == "failed") == (table.m == 30)).all()
    assert set(table.note) == {"", "RuntimeError: out of luck"}


def test_a_long_table_has_the_same_rows(monkeypatch, tmp_path):
    plain = run(m=[1, 2, 30])
    monkeypatch.setattr(tables, "MAX_PLAIN_ROWS", 0)
    monkeypatch.setattr(tables, "CHUNK_ROWS", 16)
    mapped = run(m=[1, 2, 30], out=tmp_path)
    assert_same(plain, mapped.astype(plain.dtypes.to_dict()))
    assert_same(sim.summarize(plain), sim.summarize(mapped))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"theta": 0}, "theta.*must lie"),
        ({"delta": [1.5]}, "delta.*must lie"),
        ({"theta": [0.1, np.nan]}, "finite"),
        ({"m": []}, "at least one"),
        ({"m": 1e15}, "limit of .* values in one sample"),
        ({"n_rounds": 0}, "n_rounds"),
        ({"booster": Scripted(0, 1), "n_rounds": 2}, "has no rounds"),
        ({"m": 10.5}, "whole number"),
        ({"replicates": 0}, "replicates"),
        ({"seed": [0, 1]}, "seed"),
        ({"tol": 0}, "tol"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"client": 8786}, "client"),
        ({"bounds": "sfbl_cv"}, "Did you mean 'sfbl_vc'"),
        ({"bounds": object()}, "its name, a Bound"),
        ({"bounds": [theory.Order("1/m", label="a"), theory.Order("d/m", label="a")]}, "both called"),
        ({"distribution": "spambas"}, "Did you mean 'spambase'"),
        ({"distribution": sim.TwoNorm}, "such as TwoNorm"),
        ({"distribution": "sonar", "m": 208}, "no test rows"),
        ({"distribution": (np.zeros((5, 1)), [1, 2])}, "5 rows but y has 2"),
        ({"distribution": "twonorm", "d": 22}, "half-spaces on 21 features"),
        ({"d": 2, "base": "stumps"}, "not both"),
        ({"booster": Scripted(0, 1), "d": 2}, "class of its own"),
        ({"booster": sim.AdaBoost(algorithm="reel")}, "Did you mean 'real'"),
        ({"booster": sim.AdaBoost(n_rounds=-1)}, "n_rounds"),
        ({"base": sim.Trees(max_leaves=1)}, "max_leaves"),
        ({"m": range(1, 10**12)}, "limit"),
        ({"replicates": 10**7}, "20,000,000 fits.*limit"),
        ({"replicates": 10**6, "theta": np.linspace(0.1, 1, 50)}, "give it a folder"),
    ],
)
def test_bad_arguments_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        sim.sweep(**GRID | changes)


def test_a_sample_without_the_tables_missing_values_voids_the_bound():
    X, y = np.append(np.arange(40.0), np.nan)[:, None], np.arange(41) > 20
    table = run(distribution=(X, y), m=20, replicates=12)
    assert set(table.status) == {"vacuous", "not applicable"}
    assert table.query("status == 'not applicable'").note.str.contains("any missing value").all()


def test_copied_rows_are_refused():
    X, y = sim.TwoNorm(p=2).sample(200, seed=0)
    with pytest.raises(ValueError, match="Independent draws"):
        run(distribution=(np.tile(X, (20, 1)), np.tile(y, 20)))


def test_a_bare_sampler_is_a_distribution_and_never_passes_for_ours():
    def sampler(m, rng):
        X = rng.random((m, 2))
        return X, np.where(X.sum(axis=1) > 1, 1, -1)

    assert set(run(distribution=sampler).p) == {2} and not Source.of(sampler).is_built_in


@pytest.mark.parametrize("rare", ["label", "missing value"])
def test_no_bound_applies_to_a_class_that_the_sample_chose(rare):
    X, y = sim.TwoNorm(p=3).sample(900, seed=0)
    if rare == "label":
        y[0] = 2
    else:
        X[0, 0] = np.nan
    booster = sim.AdaBoost(sim.Stumps(grid=sim.Grid.from_ranges((-3, 3))), n_rounds=10)
    bounds = [bound for bound in theory.catalogue() if bound.certifies]
    table = sim.sweep((X, y), booster, m=450, theta=0.1, bounds=bounds, replicates=6)
    lacking = table.replicate.isin(table.replicate[table.note.str.contains("lacks some")])
    assert set(table.status[lacking]) == {"not applicable"}
    assert table.value[~lacking & (table.bound == "occam")].notna().any()
