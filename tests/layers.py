"""
Lists the includes that break the layers: those that lead up the order of folders in a half's
meson.build, or from one half to the other, and cycles among modules.
"""
import graphlib
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HALVES = "control", "dataplane"


def layers(root, half):
    listed = re.search(r"foreach folder : \[(.*?)\]", (root / half / "meson.build").read_text(),
                       re.DOTALL)[1]
    return [f"{half}/{name}" for name in re.findall(r"'(\w+)'", listed)] + [half]


def includes(root):
    """Pairs of paths from the root, for each include of one of the project's own headers."""
    for top in "include", "common", *HALVES:
        for path in sorted((root / top).rglob("*.[ch]")):
            for name in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.MULTILINE):
                for header in path.parent / name, root / name, root / "include" / name:
                    if header.is_file():
                        yield path.relative_to(root), header.resolve().relative_to(root)
                        break


def module(path):
    """A source file and its header. Those of common/ have theirs in include/."""
    return re.sub(r"^(common|include/waybill)/|(\.bpf)?\.[ch]$", "", str(path))


def faults(root):
    shared = ["include/waybill", "common"]
    orders = [shared + layers(root, half) for half in HALVES]
    graph = {}
    for path, header in includes(root):
        above, below = str(path.parent), str(header.parent)
        if not any(above in order and below in order[:order.index(above) + 1] for order in orders):
            yield f"{path} includes {header}, which is not in a layer below it"
        elif module(path) != module(header):
            graph.setdefault(module(path), set()).add(module(header))
    while True:
        try:
            return graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1]
            yield "a cycle: " + " -> ".join(reversed(cycle))
            graph[cycle[1]].remove(cycle[0])


if __name__ == "__main__":
    found = list(faults(Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT))
    print(*found, sep="\n")
    sys.exit(bool(found))
