"""Checks that the libraries export just what the header declares, and that the baseline's header still holds.

Run from the root of the checkout, after `make dist-c`.
"""

import re
import subprocess
import sys
from pathlib import Path

HEADER = "include/shuffle_seal.h"


def output(*command: str, stdin: str | None = None) -> str:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def declarations(header: str) -> set[str]:
    """Each constant, type and prototype, without what a caller cannot depend on: spacing and parameter names."""
    code = output("cc", "-E", "-P", "-dD", "-xc", "-", stdin=re.sub(r"^#include.*", "", header, flags=re.MULTILINE))
    constants = re.findall(r"^#define SHUFFLE_SEAL_.*", code, flags=re.MULTILINE)
    code = re.sub(r"^#.*", "", code, flags=re.MULTILINE)
    code = re.sub(r"(?<=[ *])(?!void\b)[a-z_][a-z_0-9]*(?=,|\)(?!\())", "", code)
    statements = re.findall(r"(?:[^;{]|\{[^}]*\})+;", code)
    return {" ".join(text.split()) for text in constants + statements}


def exported(library: str) -> set[str]:
    table = "--dynamic" if library.endswith(".so") else "--extern-only"
    return set(output("nm", table, "--defined-only", "--format=just-symbols", library).split())


def problems() -> list[str]:
    current = declarations(Path(HEADER).read_text())
    functions = {match[1] for text in current if (match := re.match(r"[^({]*\b(shuffle_seal_\w+)\(", text))}
    found = []
    for library in ("dist/lib/libshuffle_seal.so", "dist/lib/libshuffle_seal.a"):
        symbols = exported(library)
        found += [f"{library} exports {name}, which is not in the header" for name in sorted(symbols - functions)]
        found += [f"{library} lacks {name}" for name in sorted(functions - symbols)]

    baseline = Path("tests/compatibility/baseline").read_text().strip()
    promised = declarations(output("git", "show", f"{baseline}:{HEADER}"))
    return found + [f"changed or removed since {baseline[:10]}: {text}" for text in sorted(promised - current)]


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or 0)
