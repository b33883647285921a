"""Checks that no import in a Rust crate points up a layer or goes in a circle.

    python3 assure/layers.py crates/*/src

A file may use what its parent module defines. A name that a module passes on with `use` counts as
the file that defines it.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Module = tuple[str, ...]

# The core's layers, from the bottom. A module may import those on earlier lines.
CORE = [["runtime"], ["simd"], ["primitives"], ["aead"], ["keys", "hash"], ["message"], ["file"]]
LAYERS: dict[str, dict[Module, list[list[str]]]] = {
    "core": {(): CORE, ("file",): [["format"], ["io"]]}
}


def expand(tree: str) -> Iterator[Module]:
    """The paths in the text of a `use`, such as `a::{b, c::{self, d}}`."""
    if not (group := re.search(r"([\w:]*)\{([^{}]*)\}", tree)):
        for path in filter(None, tree.split(",")):
            yield tuple(part for part in path.split("::") if part != "self")
        return
    inner = ",".join(group[1] + item for item in filter(None, group[2].split(",")))
    yield from expand(tree[: group.start()] + inner + tree[group.end() :])


class Crate:
    def __init__(self, source: Path) -> None:
        self.paths: dict[Module, list[Module]] = {}
        for file in source.rglob("*.rs"):
            module = file.relative_to(source).with_suffix("").parts
            if module[-1] != "tests":
                self.read(module[:-1] if module[-1] in ("lib", "main", "mod") else module, file)

    def read(self, module: Module, file: Path) -> None:
        text = re.sub(r"//.*", "", file.read_text("utf-8"))
        text = re.split(r"#\[cfg\((?:all\()?test\b.*\nmod \w+ \{", text)[0]
        use = re.compile(r"\buse ([^;]+);")
        trees = [re.sub(r"\s", "", tree) for tree in use.findall(text)]
        trees += re.findall(r"\b(?:crate|super)(?:::\w+)+", use.sub("", text))
        self.paths[module] = [path for tree in trees for path in expand(tree)]

    def resolve(self, module: Module, path: Module) -> Module | None:
        """The module that defines what `path` names inside `module`, if it is in this crate."""
        if path[0] == "crate":
            module, path = (), path[1:]
        elif path[0] != "super" and (*module, path[0]) not in self.paths:
            return None
        for index, name in enumerate(path):
            if name == "super":
                module = module[:-1]
            elif (*module, name) in self.paths:
                module = (*module, name)
            else:
                passed_on = (other for other in self.paths[module] if other[-1] == name != "*")
                other = next(passed_on, None)
                return (other and self.resolve(module, other + path[index + 1 :])) or module
        return module

    def imports(self) -> Iterator[tuple[Module, str, str]]:
        """For each import, the module where its two ends part, and the child that each is in."""
        for module, paths in self.paths.items():
            for target in filter(None, (self.resolve(module, path) for path in paths)):
                for depth, (ours, theirs) in enumerate(zip(module, target, strict=False)):
                    if ours != theirs:
                        yield module[:depth], ours, theirs
                        break


def faults(source: Path) -> Iterator[str]:
    graphs: dict[Module, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for parent, ours, theirs in Crate(source).imports():
        graphs[parent][ours].add(theirs)
    if not graphs:
        yield f"{source}: found no imports"
    for parent, graph in graphs.items():
        where = source.joinpath(*parent)
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            yield f"{where}: a circle: {' -> '.join(reversed(error.args[1]))}"
        if layers := LAYERS.get(source.parent.name, {}).get(parent):
            level = {name: index for index, names in enumerate(layers) for name in names}
            edges = [(ours, theirs) for ours in graph for theirs in graph[ours]]
            for ours, theirs in edges:
                if ours not in level or level.get(theirs, len(layers)) >= level[ours]:
                    yield f"{where}: {ours} imports {theirs}, which is not in a layer below it"


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults(Path(name))) or None)
