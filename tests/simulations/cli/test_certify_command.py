"""``marginlab certify``."""

import json
import os
import subprocess
import sys
from base64 import b64encode

import numpy as np
import pandas as pd
import pytest

import simulations as sim
from simulations.cli import main
from simulations.cli.certify import _put_off


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs on a table of 900 rows, and returns the exit status, the output and the errors."""
    monkeypatch.chdir(tmp_path)
    X, y = sim.TwoNorm(p=2).sample(900, seed=0)
    columns = {"a": X[:, 0], "b": X[:, 1], "sign": np.where(y > 0, "<i>up", "$down$")}
    columns |= {"third": np.digitize(X[:, 0], [-1, 1]), "margin": np.tanh(y * X.sum(axis=1))}
    pd.DataFrame(columns).sort_values("sign").to_csv("table.csv", index=False)

    def call(options):
        monkeypatch.setattr(sys, "argv", ["marginlab", "certify", "table.csv", *options.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call


def test_a_table_gives_a_report_a_page_and_a_figure(command, tmp_path):
    status, output, _ = command("--label sign --drop margin --drop third --rounds 20 --out here")
    assert status == 0
    for words in ("900 rows, 2 features", "AdaBoost", "CompactBoost", "held-out bound"):
        assert words in output
    assert output.startswith(next(tmp_path.glob("here/*.txt")).read_text(encoding="utf-8"))
    page = next(tmp_path.glob("here/*.html")).read_text(encoding="utf-8")
    assert "&lt;i&gt;up" in page
    assert "<i>" not in page
    assert "table.csv, with seed 0" in page
    assert b64encode(next(tmp_path.glob("here/*.png")).read_bytes()).decode() in page
    assert next(tmp_path.glob("here/*.png")).read_bytes().startswith(b"\x89PNG")


def test_many_classes_with_trees_as_json(command):
    result = json.loads(command("--label third --leaves 3 --rounds 5 --json")[1])
    assert result["rows"] == {"train": 720, "grid": 0, "test": 180}
    assert result["certificate"]["capacity"]["n_classes"] == 3
    assert result["test_error"] < result["held_out_bound"] < result["certificate"]["value"] < 1


def test_the_model_can_be_named(command):
    result = json.loads(command("--label third --model pick-to-learn --json")[1])
    assert (result["model"], result["certificate"]["bound"]) == ("PickToLearn", "pick_to_learn")


def test_a_column_of_margins(command):
    result = json.loads(command("--margins margin --size 100 --delta 0.01 --json")[1])
    expected = sim.certify_margins(pd.read_csv("table.csv").margin, class_size=100, delta=0.01)
    assert result["certificate"]["value"] == pytest.approx(expected.value)
    assert result["certificate"]["bound"] == "sampled_voters"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "either --label"),
        ("--label sign --margins margin", "either --label"),
        ("--label sign --d 3", "go with --margins"),
        ("--label sign --model forrest", "Did you mean 'forest'"),
        ("--margins margin --d 3 --model forest", "goes with --label"),
        ("--margins margin", "--d for its VC dimension"),
        ("--margins a --d 3", "a margin is a number in [-1, 1]"),
        ("--label sign --out table.csv/here", "table.csv is a file"),
        ("--label sign --no-header", "Leave out --no-header"),
        ("--label sign --separator ; --header", "unknown column"),
        ("--label sign --encoding utf-32", "not readable"),
        ("--label sing", "Did you mean 'sign'"),
        ("--label sign --delta 2", "must lie in (0, 1)"),
        ("--label sign --test-share 1", "share of test rows"),
    ],
)
def test_bad_input_gets_one_message(command, options, message):
    status, _, errors = command(options)
    assert status == 2
    assert message in errors


COMPILING = """
from simulations import cli

def compile_two():
    from theory.compilation import compiled
    compiled()(lambda x: x + 1)(0), compiled()(lambda x: x + 2)(0)

cli.app = compile_two
cli.main()
"""


def test_compiling_is_announced_once_and_apart_from_the_results():
    done = subprocess.run([sys.executable, "-c", COMPILING], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert len(done.stderr.splitlines()) == done.stderr.count("Compiling") == 1


def test_a_library_that_was_put_off_loads_on_first_use(tmp_path, monkeypatch):
    (tmp_path / "slow_library.py").write_text("import os\nos.environ['SLOW_LIBRARY'] = 'loaded'\nanswer = 42")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("SLOW_LIBRARY", "waiting")
    _put_off("slow_library")
    import slow_library

    assert os.environ["SLOW_LIBRARY"] == "waiting"
    assert slow_library.answer == sys.modules.pop("slow_library").answer == 42
