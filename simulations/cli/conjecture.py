"""``marginlab conjecture``."""

from pathlib import Path
from typing import Annotated

import typer

from simulations.cli.options import Json, Seed, print_json
from simulations.outputs import named_after


def conjecture(
    formula: Annotated[
        str,
        typer.Argument(
            help="A gap term in m, d or |H|, theta, delta and L, or the whole bound, in plain text or LaTeX. "
            "Or a bound's name."
        ),
    ],
    kind: Annotated[
        str | None,
        typer.Option(
            help="'order' if a constant factor is hidden, 'explicit' if none is. The default is 'explicit' "
            "for a whole bound such as 'L + ...' with no O( ), and otherwise 'order'."
        ),
    ] = None,
    where: Annotated[
        list[str] | None, typer.Option(help="A side condition such as 'm >= 2d'. It may be repeated.")
    ] = None,
    level: Annotated[
        float, typer.Option(help="The largest probability allowed of refuting a true explicit bound.")
    ] = 1e-3,
    catalogue: Annotated[
        bool, typer.Option(help="Compare it with each upper bound of the catalogue.")
    ] = True,
    seed: Seed = 0,
    out: Annotated[Path, typer.Option(help="Folder for the witness's figure.")] = Path("marginlab-results"),
    as_json: Json = False,
) -> None:
    """Audit err ≤ L + term: counterexamples, published lower bounds, and its place in the catalogue.

    A formula that already holds the margin loss is tested as typed.
    The exit status is 0 whatever the verdict.
    """
    from simulations.conjectures.statement import Conjecture, has_constants

    # Reading the formula first refuses a bad one before the heavier libraries load.
    Conjecture.of(formula, where or (), explicit=has_constants(formula) if kind is None else kind != "order")

    from simulations.conjectures.checking import check_conjecture

    report = check_conjecture(formula, kind, seed, where=where or (), level=level, catalogue=catalogue)
    figure = None
    if report.witness:
        from matplotlib.figure import Figure

        from simulations.style import styled

        figure = named_after(
            f"{report.statement}{report.witness.to_dict()}", out, "counterexample"
        ).with_suffix(".png")
        with styled():
            canvas = Figure(figsize=(6.0, 4.0), layout="constrained")
            report.plot(canvas.subplots())
            canvas.savefig(figure, dpi=150)
    if as_json:
        print_json(report.to_dict() | {"figure": figure})
    else:
        typer.echo(f"{report}\nWrote {figure}" if figure else str(report))
