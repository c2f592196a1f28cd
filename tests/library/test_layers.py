"""The library's imports follow the pipeline's order, and load little."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

import coarsened

# In the order of the pipeline. A module imports only from its own layer and earlier ones.
LAYERS = [
    "typing text _exceptions _array_utils _pickling _parallel",
    "_validation",
    "_integration",
    "_priors",
    "_estimation",
    "_likelihoods",
    "_inference",
    "_diagnostics _formatting _plotting _forest_plot _posterior",
    "_estimators _summaries _contrasts __init__",
    "io rivals simulation",
    "paper",
]


def build_import_graph():
    """Map each module, such as "_estimation.mean", to the library's modules that it imports."""
    root = Path(coarsened.__file__).parent
    paths = {".".join(x.relative_to(root).with_suffix("").parts): x for x in root.rglob("*.py")}

    def resolve_module(qualified_name):
        parts = qualified_name.split(".")[1:]
        candidates = parts, [*parts, "__init__"], parts[:-1], [*parts[:-1], "__init__"]
        return next(name for name in map(".".join, candidates) if name in paths)

    graph = {}
    for module, path in paths.items():
        names = []
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                is_lazy_submodule = module == "__init__" and node.is_lazy
                if not is_lazy_submodule:
                    names += [f"{node.module}.{alias.name}" for alias in node.names]
        graph[module] = {resolve_module(x) for x in names if x.split(".")[0] == "coarsened"}
    return graph


def run_python(script):
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_imports_follow_layers_without_cycles():
    graph = build_import_graph()
    layer_index = {name: index for index, names in enumerate(LAYERS) for name in names.split()}
    violations = [
        (module, target)
        for module, targets in graph.items()
        for target in targets
        if layer_index[target.split(".")[0]] > layer_index[module.split(".")[0]]
    ]
    assert "_estimation.moments" in graph["_estimation.mean"]
    assert violations == []
    graphlib.TopologicalSorter(graph).prepare()  # raises CycleError


def test_import_defers_heavy_modules():
    loaded = run_python("import sys, coarsened; print(*sys.modules)")
    assert not {"pandas", "matplotlib", "scipy.stats", "coarsened.io", "joblib"} & set(loaded)


@pytest.mark.slow
def test_import_exposes_lazy_submodules():
    names = [
        "io.read_table",
        "simulation.simulate",
        "rivals.t_interval",
        "paper.draw",
        "text.listed",
    ]
    script = "import coarsened as cb; " + "; ".join(f"print(cb.{name}.__name__)" for name in names)
    assert run_python(script) == [name.partition(".")[2] for name in names]


@pytest.mark.slow
def test_pickle_leaves_copyreg_unchanged():
    script = """
import copyreg, pickle
from scipy import stats
import coarsened as cb

posterior = cb.from_estimate(1, se=1, prior=stats.Normal(mu=3, sigma=1))
restored = pickle.loads(pickle.dumps(posterior))
print(f"{restored.median():.6f}", stats.Normal in copyreg.dispatch_table)
"""
    assert run_python(script) == ["2.000000", "False"]
