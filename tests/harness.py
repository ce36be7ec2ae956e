"""Runs the built program as a user would, and reads what it wrote."""

import copy
import math
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import yaml

ROOT = Path(__file__).resolve().parent.parent
JOBS = ROOT / "jobs"
SHARED = ROOT.parent / "shared" / "data"
BUILD = Path(os.environ.get("SANDLOT_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "sandlot"
ENVIRONMENT = os.environ | {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",  # Open MPI 4; MPICH has no such flag, and needs none
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",  # Open MPI 5
    "ASAN_OPTIONS": "detect_leaks=0:exitcode=99",  # Open MPI leaks
}
PENDING, OK, SUNK, ESCAPED, DIVERGED, UNRESOLVED = range(6)
VOXEL = 0.005
GRAVITY = 9.81

# 640 grains and 400 steps: a twentieth of a second on one core.
SMALL = {
    "duration": 0.04,
    "sample_period": 0.01,
    "grid": {"voxel": VOXEL},
    "materials": {"sand": {"preset": "sand_silica_dry"}},
    "fills": {
        "bed": {"material": "sand", "shape": "box", "size": [0.04, 0.025, 0.01], "position": [0, 0, 0.005]}
    },
    "bodies": {
        "ground": {"shape": "plane"},
        "blade": {
            "shape": "box",
            "size": [0.004, 0.015, 0.02],
            "position": [-0.022, 0, 0.012],
            "drive": [{"velocity": [0.3, 0, 0]}],
        },
    },
}
RUBBER = {"model": "elastic", "density": 1000, "youngs_modulus": 1e6, "poisson_ratio": 0.3}


def block_value(slope, friction, time):
    angle = math.radians(slope)
    return GRAVITY * (math.sin(angle) - friction * math.cos(angle)) * time**2 / 2


def turned(quaternions, vectors, sign=1):
    """The vectors, rotated row by row; with a sign of -1, rotated back."""
    axes = sign * quaternions[:, 1:]
    twice = 2 * np.cross(axes, vectors)
    return vectors + quaternions[:, :1] * twice + np.cross(axes, twice)


def changed(job, changes=None, **top):
    """A copy of the job with values replaced by dotted path. None removes one."""
    job = copy.deepcopy(job)
    for path, value in {**(changes or {}), **top}.items():
        *parents, last = (int(name) if name.isdigit() else name for name in path.split("."))
        place = job
        for name in parents:
            place = place[name] if isinstance(place, list) else place.setdefault(name, {})
        if value is None:
            place.pop(last, None)
        else:
            place[last] = copy.deepcopy(value)
    return job


def example(name, changes=None, **top):
    """A job of jobs/, without its sweep."""
    return changed(changed(yaml.safe_load((JOBS / f"{name}.yaml").read_text()), sweep=None), changes, **top)


class Results(dict):
    """Every dataset of a result file, by its path."""

    def __init__(self, path):
        self.path = path
        with h5py.File(path, locking=False) as file:
            file.visititems(
                lambda name, item: self.update({name: item[()]} if hasattr(item, "dtype") else {})
            )

    def world(self, number):
        """All that was simulated for one world, as bytes."""
        groups = ("worlds/", "bodies/", "fills/", "cloths/", "contacts/", "regions/")
        return {name: values[number].tobytes() for name, values in self.items() if name.startswith(groups)}

    def assert_clean(self):
        ran = self["worlds/status"] != PENDING
        assert ran.any()
        assert (self["worlds/status"][ran] == OK).all()
        for name, values in self.items():
            owner = name.split("/")[-2:][0]
            of_matter = f"fills/{owner}/count" in self or f"cloths/{owner}/count" in self
            if of_matter and name.endswith(("/depth", "/crossed", "/inside", "/escaped", "/self_crossed")):
                assert not np.any(values[ran]), name


class Sandlot:
    """The program, working in a folder of its own."""

    def __init__(self, folder, backend="cpu"):
        self.folder = folder
        self.backend = backend
        self.runs = 0

    def call(self, *arguments, ranks=0, program=PROGRAM, environment=None, **options):
        launcher = ["mpirun", "--bind-to", "none", "-n", str(ranks)] if ranks else []
        return subprocess.run(
            [*launcher, program, *map(str, arguments)],
            cwd=self.folder,
            env=ENVIRONMENT | (environment or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
            **options,
        )

    def write(self, job, name="job.yaml"):
        """Saves a job given as a mapping, as text or as bytes."""
        text = yaml.safe_dump(job, sort_keys=False) if isinstance(job, dict) else job
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def run(self, job, *arguments, codes=(0,), backend=None, threads=1, **options):
        self.runs += 1
        output = self.folder / f"{self.runs}.h5"
        path = job if isinstance(job, Path) else self.write(job)
        flags = ["-o", output, "--backend", backend or self.backend, "--threads", threads]
        done = self.call("run", path, *flags, *arguments, **options)
        assert done.returncode in codes, done.stdout + done.stderr
        return Results(output)

    def refusal(self, job, *arguments, **options):
        """The one message that a bad job gets, having checked that nothing was written."""
        name = self.write(job)
        before = sorted(self.folder.iterdir())
        done = self.call("run", name, *arguments, **options)
        assert done.returncode == 2, done.stdout + done.stderr
        assert sorted(self.folder.iterdir()) == before
        (message,) = (line for line in done.stderr.splitlines() if line.startswith("sandlot: "))
        return message
