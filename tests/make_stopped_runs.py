"""Makes the fixtures stopped*_N.h5 for the built physics version, from the jobs of the earlier ones."""

import shutil
import tempfile
from pathlib import Path

import h5py
from harness import PROGRAM, ROOT, Results, Sandlot
from processes import checkpoints, stop_midway

FIXTURES = ROOT / "tests/fixtures"


def stop_in_second_world(sandlot, path):
    """Leaves one world done, one in a checkpoint and one not begun."""
    for _ in range(50):  # the second world may end before the signal comes
        flags = ["--overwrite", "--backend=cpu", "--threads=1", "-q", "--worlds=0"]
        sandlot.call("run", "job.yaml", *flags, program="sandlot", executable=PROGRAM)  # so no path is stored
        stop_midway(sandlot, "--worlds=1")
        if list(Results(path)["worlds/status"]) == [1, 0, 0] and checkpoints(sandlot):
            return
    raise AssertionError("the job is too short to stop")


def make(name, folder):
    sandlot, path = Sandlot(folder), folder / "job.h5"
    sandlot.write(Results(max(FIXTURES.glob(f"{name}_[0-9]*.h5")))["inputs/job"])
    shutil.copy(FIXTURES / "wedge.obj", folder)
    stop_in_second_world(sandlot, path)
    with h5py.File(path) as file:
        fixture = FIXTURES / f"{name}_{file.attrs['physics_version']}.h5"
    shutil.copy(path, fixture)
    shutil.copytree(f"{path}.checkpoints", f"{fixture}.checkpoints", dirs_exist_ok=True)


if __name__ == "__main__":
    for name in ("stopped", "stopped_links", "stopped_cloth_blocks"):
        with tempfile.TemporaryDirectory() as folder:
            make(name, Path(folder))
