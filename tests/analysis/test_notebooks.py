"""Each notebook runs from top to bottom, in a copy of its folder, and comes to the answer that it claims."""

import shutil

import nbformat
import pytest
from harness import BUILD, ENVIRONMENT, ROOT
from libraries import SANITIZED
from nbclient import NotebookClient
from traitlets.config import Config

NOTEBOOKS = ROOT / "analysis/notebooks"
CLAIMS = {
    "sinkage": """
        assert ranking.index[0] == "materials.soil.friction_angle"
        assert (fits["rms"] / pressure).median() < 0.2
    """,
    "slide": """
        assert miss < 5e-4
        assert (abs(onsets["onset"] - onsets["coulomb"]) < 0.2).all()
    """,
    "health": """
        assert counts["ok"] + counts["escaped"] == 1024
        assert 0 < counts["escaped"] == places["escaped"].iloc[-1]
        assert not places["odd_copies"].any() and comparison.identical and len(comparison.worlds) == 4
    """,
    "digging": """
        assert best > 1.05 * fixed_scores.max() > 0
        assert 0 < fixed_scores.argmax() < CANDIDATES - 1
    """,
    "convergence": """
        assert verdict["converges"][0] and verdict["gci"][0] < 0.1
        assert not verdicts["converges"].all()
    """,
    "calibration": """
        for fit in (first.fit, second.fit):
            assert (abs(fit["value"] - [430, 32]) < 3 * fit["spread"]).all()
        assert (second.fit["spread"] < [15, 1.5]).all()
    """,
}


@pytest.mark.parametrize("name", sorted(path.stem for path in NOTEBOOKS.glob("*.ipynb")))
def test_a_notebook(name, tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("nb")  # short, since it holds the kernel's sockets
    if name == "digging" and SANITIZED:
        pytest.skip(SANITIZED)
    folder = shutil.copytree(NOTEBOOKS, tmp_path / "a/notebooks", ignore=shutil.ignore_patterns("out"))
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    notebook = nbformat.read(folder / f"{name}.ipynb", as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code), "clear the outputs"
    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS[name]))
    sockets = Config({"KernelManager": {"transport": "ipc", "ip": str(tmp_path / "kernel")}})
    environment = ENVIRONMENT | {"SANDLOT_BUILD": str(BUILD), "OMP_NUM_THREADS": "1"}
    NotebookClient(notebook, timeout=300, config=sockets).execute(cwd=folder, env=environment)
    outputs = [output for cell in code for output in cell.outputs]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert any("image/png" in output.get("data", {}) for output in outputs)
