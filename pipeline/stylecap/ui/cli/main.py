"""The `stylecap` command.

Every subcommand's module is imported for `--help`, so each imports numpy, torch, DVC and the
settings' schema only inside its functions, and checks its arguments before it does.
"""

import atexit
import gc
import sys
from typing import Annotated

import typer

from stylecap import __version__
from stylecap.console import plain_errors, quieten_libraries
from stylecap.ui.cli import (
    cache,
    caption,
    check,
    compare,
    doctor,
    evaluate,
    fetch,
    init,
    inspect,
    parse,
    sweep,
    use,
)

app = typer.Typer(
    help="Train image captioners that write in a chosen style.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    init.init,
    use.use,
    check.check,
    fetch.fetch,
    doctor.doctor,
    caption.caption,
    caption.restyle,
    caption.export,
    inspect.browse,
    parse.parse,
    evaluate.score,
    evaluate.evaluate,
    compare.compare,
    sweep.sweep,
):
    app.command()(command)
app.add_typer(inspect.app, name="inspect")
app.add_typer(cache.app, name="cache")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"stylecap {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, help="Print the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    if sys.argv[1:2] in (["inspect"], ["doctor"]):
        # These end within seconds, and would spend a fifth of that time collecting garbage.
        gc.disable()
        atexit.register(gc.freeze)  # or Python collects once more as it exits
    quieten_libraries()
    with plain_errors():
        app()
