"""Lists the public names in the debug build of a package. Usage: public_names.py DIR"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path


def swift(*arguments: str | Path) -> bytes:
    return subprocess.check_output(["swift", *arguments])


def public_names(package: Path) -> Iterator[str]:
    products = json.loads(swift("package", "--package-path", package, "dump-package"))["products"]
    modules = [name for each in products if "library" in each["type"] for name in each["targets"]]
    triple = json.loads(swift("-print-target-info"))["target"]["triple"]
    with tempfile.TemporaryDirectory() as graphs:
        options = ["-target", triple, "-output-dir", graphs, "-skip-synthesized-members"]
        built = package / ".build/debug/Modules"
        for module in modules:
            swift("symbolgraph-extract", "-module-name", module, "-I", built, *options)
        for graph in Path(graphs).iterdir():
            for symbol in json.loads(graph.read_text())["symbols"]:
                yield ".".join(symbol["pathComponents"])


if __name__ == "__main__":
    print("\n".join(sorted(set(public_names(Path(sys.argv[1]))))))
