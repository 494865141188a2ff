"""`stylecap doctor`: what is installed, what params.yaml needs, and how to get the rest."""

import json
import textwrap
from dataclasses import asdict
from typing import Annotated

import typer


def doctor(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Check this machine against params.yaml, and the outputs for damage. Downloads nothing."""
    from stylecap.ui.cli.doctor_checks import examine

    findings = list(examine())
    unmet = [found.name for found in findings if found.needed and found.status == "missing"]
    if as_json:
        print(json.dumps(list(map(asdict, findings))))
    else:
        width = max(len(found.name) for found in findings)
        for found in findings:
            status = found.status if found.needed or found.status == "ok" else "optional"
            print(f"{status:9} {found.name:{width}}  {found.detail}")
            if found.remedy:
                print(textwrap.indent(found.remedy, " " * (width + 12)))
        print(f"\nNeeded and missing: {', '.join(unmet)}" if unmet else "\nNo need is unmet.")
    if unmet:
        raise typer.Exit(1)
