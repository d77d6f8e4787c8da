"""The ``marginlab`` command. Each subcommand imports its libraries only when it runs, so help is quick."""

import gc
import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from simulations.cli import bound, certify, conjecture, sweep, verify

app = typer.Typer(
    help="State, check and sharpen the margin bounds of boosting.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (verify.verify, bound.bound, sweep.sweep, certify.certify, conjecture.conjecture):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"marginlab {version('marginlab')}")
        raise typer.Exit


@app.callback()
def _shared_options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


@contextmanager
def _announcing_compiling() -> Iterator[None]:
    """Say it once, in whichever process is first: forked workers share the pipe and its one byte."""
    token, giver = os.pipe()
    os.write(giver, b"!")
    os.close(giver)
    handler = logging.StreamHandler()
    notice = "Compiling the fast loops. Later runs will find them ready."
    handler.setFormatter(logging.Formatter(notice, validate=False))
    handler.addFilter(lambda _: bool(os.read(token, 1)))
    logger = logging.getLogger("theory.compilation")
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        os.close(token)


def main() -> None:
    """Run the command. Bad input ends in one message and exit status 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows gives a pipe or a file a code page that has no θ.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Imports make a million objects that last. Searching them for garbage took a quarter of a short run.
    thresholds = gc.get_threshold()
    gc.set_threshold(10**6)
    try:
        with _announcing_compiling():
            app()
    except (ValueError, OSError, MemoryError) as error:
        print(f"error: {str(error) or type(error).__name__}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Nor should the exit search them.
        gc.set_threshold(*thresholds)
