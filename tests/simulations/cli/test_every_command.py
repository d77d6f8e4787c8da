"""What holds for all the commands."""

import io
import json
import os
import subprocess
import sys
from importlib.metadata import version

import pytest

from simulations.cli import main


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs with a Windows code page for its output, and returns the exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "margins.csv").write_text("u\n" + "0.5\n0.25\n" * 200)

    def call(line):
        stream = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
            patch.setattr(sys, "argv", ["marginlab", *line.split()])
            patch.setattr(sys, "stdout", stream)
            patch.setattr(sys, "stderr", stream)
            main()
        stream.flush()
        return stop.value.code, stream.buffer.getvalue().decode()

    return call


@pytest.mark.parametrize("line", ["verify --help", "bound sfbl_vc"])
def test_output_is_utf8_whatever_the_code_page(command, line):
    status, output = command(line)
    assert status == 0 and "θ" in output


def test_json_reads_alike_in_any_encoding(command):
    output = command("bound sfbl_vc --json")[1]
    assert output.isascii() and "θ" in json.loads(output)["kind"]


def test_a_bound_that_is_only_an_order_is_audited_as_one_unless_told_otherwise(command):
    status, output = command("conjecture hogsgaard_larsen --no-catalogue")
    assert status == 0 and "Not refuted" in output
    status, output = command("conjecture hogsgaard_larsen --kind explicit")
    assert status == 2 and "no explicit constants" in output


def test_version(command):
    assert command("--version") == (0, f"marginlab {version('marginlab')}\n")


@pytest.mark.parametrize(
    "lines",
    [
        ["certify margins.csv --margins u --d 2", "certify margins.csv --margins u --d 3"],
        ["conjecture sqrt(d/m)", "conjecture 1/m"],
    ],
)
def test_another_result_overwrites_nothing_and_the_same_one_adds_nothing(command, tmp_path, lines):
    for line in [*lines, lines[0]]:
        assert command(line)[0] == 0
    assert len(list(tmp_path.glob("marginlab-results/*.png"))) == 2


@pytest.mark.parametrize("line", ["verify", "certify margins.csv --margins u --d 2"])
def test_a_read_only_folder_is_refused(command, monkeypatch, line):
    # Real permissions would not bind a test that root runs.
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)
    status, output = command(line)
    assert status == 2 and "read-only" in output


def test_forked_workers_survive_a_redirected_stderr():
    script = """
import contextlib, io
import simulations as sim
with contextlib.redirect_stderr(io.StringIO()):
    table = sim.sweep("stripes", m=50, replicates=4, n_jobs=2, progress=False)
print(*set(table["status"]))
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "vacuous\n"
    )
