"""Fails if a module that apps import calls what iOS 16 lacks, or what needs a privacy manifest.

Linux's compiler ignores Apple's availability, but its libraries still declare it. So this matches
their declarations against the calls in each module's SIL. Run it after `swift build`.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

OLDEST_IOS = (16, 0)
LIBRARIES = """Swift _Concurrency _StringProcessing Dispatch Observation Synchronization Foundation
    FoundationEssentials FoundationInternationalization FoundationNetworking""".split()
# Apple's "required reason" APIs: files' times, time since boot, disk space and user defaults.
C_NEEDS_REASON = re.compile(
    r"\$sSo\d+([fl]?stat|fstatat|f?statv?fs|f?getattrlist(at|bulk)?|mach_absolute_time)[ys]"
)
NEEDS_REASON = re.compile(
    r"\.(creationDate|(content|file)?[mM]odificationDate|systemUptime|system(Free)?Size"
    r"|volume\w*Capacity\w*)(Key)?$|^UserDefaults\b"
)
CALL = re.compile(r'(?:function_ref @|class_method %\d+, #)([^ !]+).*, loc (?:\* )?"(.+?)":(\d+)')


def run(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def stem(identifier: str) -> str:
    """What the mangled names of a declaration's accessors, initialisers and members begin with."""
    return "$s" + re.sub(r"(?<=[vi])pZ?$|(?<=f)c$", "", identifier.removeprefix("s:"))


def objection(name: str, availability: list[dict[str, Any]]) -> str | None:
    for rule in availability:
        since = rule.get("introduced", {}) if rule.get("domain") == "iOS" else {}
        version = (since.get("major", 0), since.get("minor", 0))
        # `for await` calls this only where the oldest system has it.
        if version > OLDEST_IOS and not name.endswith(".next(isolation:)"):
            return f"{name} needs iOS {version[0]}.{version[1]}"
    return f"{name} needs a privacy manifest" if NEEDS_REASON.search(name) else None


def forbidden() -> dict[str, str]:
    """The objections to the system's declarations, by stem, and by name if no overload is fit."""
    found, fit = {}, set()
    triple = json.loads(run("swift", "-print-target-info"))["target"]["triple"]
    with tempfile.TemporaryDirectory() as graphs:
        options = ["-target", triple, "-output-dir", graphs, "-skip-synthesized-members"]
        for library in LIBRARIES:
            run("swift", "symbolgraph-extract", "-module-name", library, *options)
        for graph in Path(graphs).iterdir():
            for symbol in json.loads(graph.read_text())["symbols"]:
                name = ".".join(symbol["pathComponents"])
                if reason := objection(name, symbol.get("availability", [])):
                    found[stem(symbol["identifier"]["precise"])] = found[name] = reason
                else:
                    fit.add(name)
    return {key: reason for key, reason in found.items() if key not in fit}


def plain_names(symbols: list[str]) -> list[str]:
    """Such as `Task.sleep(for:)`."""
    command = ["swift", "demangle", "--simplified"]
    text = subprocess.check_output(command, input="\n".join(symbols), text=True)
    return re.sub(r"<[^(.\n]*>|static |\.[gs]etter", "", text).splitlines()


def client_modules() -> Iterator[tuple[str, list[str]]]:
    """Each module in a library product, with the arguments that SwiftPM compiled it with."""
    package = json.loads(run("swift", "package", "describe", "--type", "json"))
    libraries = {each["name"] for each in package["products"] if "library" in each["type"]}
    plan = json.loads(Path(".build/debug/description.json").read_text())
    builds = {each["moduleName"]: each for each in plan["swiftCommands"].values()}
    for target in package["targets"]:
        if libraries & set(target.get("product_memberships", [])):
            build = builds[target["name"]]
            flags = build["otherArguments"]
            kept = ["-swift-version", "-package-name", "-enable-upcoming-feature"]
            pairs = [flags[at : at + 2] for at, flag in enumerate(flags) if flag in kept]
            yield target["name"], [*sum(pairs, []), "-I", build["importPath"], *build["sources"]]


def objections(module: str, arguments: list[str], known: dict[str, str]) -> Iterator[str]:
    options = ["-emit-silgen", "-wmo", "-parse-as-library", "-g", "-Xllvm", "-sil-print-debuginfo"]
    calls = CALL.findall(run("swiftc", *options, "-module-name", module, *arguments))
    names = plain_names([symbol for symbol, _, _ in calls])
    for (symbol, file, line), name in zip(calls, names, strict=True):
        # The concurrency library is not mangled as its graph says.
        if symbol.startswith(("$ss", "$sSc")) and name in known:
            yield f"{file}:{line}: {known[name]}"
        if call := C_NEEDS_REASON.match(symbol):
            yield f"{file}:{line}: {call[1]} needs a privacy manifest"
        if NEEDS_REASON.search(symbol):
            yield f"{file}:{line}: {symbol} needs a privacy manifest"
        for end in range(len(symbol), 0, -1):
            if symbol.startswith("$s") and symbol[:end] in known:
                yield f"{file}:{line}: {known[symbol[:end]]}"
                break


if __name__ == "__main__":
    known = forbidden()
    modules = dict(client_modules())
    faults = {fault for each in modules.items() for fault in objections(*each, known)}
    if faults or not modules:
        sys.exit("\n".join(sorted(faults)) or "The package has no library.")
    print(f"Fit for iOS {OLDEST_IOS[0]}: {', '.join(sorted(modules))}")
