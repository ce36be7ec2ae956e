"""For tests/sanitize_gpu.sh: takes a batch through the kernels that only a controller launches."""

import sys
from pathlib import Path

import numpy as np

import sandlot

JOB = Path(__file__).resolve().parent.parent / "examples/dig.yaml"
GRAINS = "frames/fills/bed/position"


def exercise(backend):
    """Gives the grains at the start and after a reset, and those of a world and of its restored copy."""
    times = {"duration": 0.006, "sample_period": 0.002}
    with sandlot.Batch(JOB, backend=backend, overrides=times, device=True) as batch:
        start = batch.numpy(GRAINS)
        batch.set("bodies.bucket.drive.velocity.2", np.array([0.1, 0.2]))
        batch.step()
        batch[GRAINS]  # converted on the device
        batch.restore(batch.save(0), np.array([False, True]))
        batch.step()
        copies = batch.numpy(GRAINS)
        batch.reset()
        return (start, batch.numpy(GRAINS)), copies


if __name__ == "__main__":
    for first, second in exercise(sys.argv[1]):
        np.testing.assert_array_equal(first, second)
