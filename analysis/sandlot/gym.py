"""Gymnasium environments over a batch. They need `pip install "sandlot[gym]"`."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from sandlot.batch import Batch, Overrides
from sandlot.dlpack import on_host
from sandlot.errors import InputError

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Info = dict[str, Any]


def _limits(path: str, pair: Any, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """(least or greatest, component)"""
    ends = [on_host(end, path) for end in pair] if np.iterable(pair) else []
    if len(ends) != 2 or any(end.shape not in ((), shape) or end.dtype.kind not in "fiu" for end in ends):
        raise InputError(
            f"{path}: expected (least, greatest), each a number or of shape {shape}, not {pair!r}"
        )
    return np.array([np.broadcast_to(end, shape).ravel() for end in ends], float)


class VectorEnv(gymnasium.vector.VectorEnv[Floats, Floats, NDArray[Any]]):
    """An environment for each world of a job. A step is one sample.

    An observation is the `observations` datasets side by side, with 0 for NaN. An action has a number from -1
    to 1 for each component of the `actions`, which map a command's path to its (least, greatest) value.
    `reward(batch)` gives a number for each world. `randomise(generator, count)` gives the overrides for so
    many worlds that are reset. A world that fails is terminated, and one that reaches its `duration` is
    truncated; the next step resets either. The other options are those of `Batch`.
    """

    def __init__(
        self,
        job: str | os.PathLike[str],
        observations: Sequence[str],
        actions: Mapping[str, tuple[ArrayLike, ArrayLike]],
        reward: Callable[[Batch[Any]], ArrayLike],
        randomise: Callable[[np.random.Generator, int], Overrides] | None = None,
        **options: Any,
    ) -> None:
        if isinstance(observations, str) or not observations:
            raise InputError("observations: expected a list of one or more datasets")
        if not isinstance(actions, Mapping) or not actions:
            raise InputError("actions: expected a mapping from one or more commands to (least, greatest)")
        self.batch: Batch[Any] = Batch(job, **options)
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}
        self.num_envs = len(self.batch)
        self._reward, self._randomise = reward, randomise
        self._widths = [(path, self.batch.numpy(path)[0].size) for path in observations]
        self._shapes = {path: self.batch.command_shape(path) for path in actions}
        self._least, self._greatest = np.hstack([_limits(p, actions[p], s) for p, s in self._shapes.items()])
        if not (np.isfinite(self._greatest - self._least) & (self._least <= self._greatest)).all():
            raise InputError("actions: each needs a finite (least, greatest)")
        self.single_action_space = Box(-1, 1, self._least.shape, np.float32)
        most = np.finfo(np.float32).max
        self.single_observation_space = Box(-most, most, self._observe().shape[1:], np.float32)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def _observe(self) -> Floats:
        columns = []
        for path, width in self._widths:
            values = self.batch.numpy(path).reshape(self.num_envs, -1)
            if values.shape[1] > width:
                raise InputError(
                    f"{path}: a reset gave it {values.shape[1]} numbers, and the observation has room for "
                    f"{width}; start the job with the most points"
                )
            columns.append(np.pad(values, [(0, 0), (0, width - values.shape[1])]))
        return np.nan_to_num(np.hstack(columns).astype(np.float32))

    def _info(self) -> Info:
        values = {"status": self.batch.status.astype(object), "failure": self.batch.failure.astype(object)}
        return values | {f"_{name}": np.ones(self.num_envs, bool) for name in values}

    def _restart(self, mask: Flags) -> None:
        self.batch.reset(mask, self._randomise(self.np_random, int(mask.sum())) if self._randomise else None)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """`options["reset_mask"]` chooses the worlds."""
        super().reset(seed=seed)
        self._restart(on_host((options or {}).get("reset_mask", np.ones(self.num_envs, bool)), "reset_mask"))
        return self._observe(), self._info()

    def _command(self, actions: Any) -> None:
        given = on_host(actions, "actions")
        if given.shape != self.action_space.shape or given.dtype.kind not in "fiu":
            raise InputError(
                f"actions: expected {self.action_space.shape} numbers, not {given.shape} of {given.dtype}"
            )
        if np.isnan(given[self.batch.running]).any():
            raise InputError("actions: one is NaN")
        values = self._least + (self._greatest - self._least) * (np.clip(given, -1, 1, dtype=float) + 1) / 2
        ends = np.cumsum([np.prod(shape, dtype=int) for shape in self._shapes.values()])
        for (path, shape), part in zip(
            self._shapes.items(), np.split(values, ends[:-1], axis=1), strict=True
        ):
            self.batch.set(path, part.reshape(self.num_envs, *shape))

    def _rewards(self) -> NDArray[Any]:
        given = on_host(self._reward(self.batch), "reward")
        fits = given.shape == (self.num_envs,) or (given.shape == () and self.num_envs == 1)
        if not fits or given.dtype.kind not in "fiub":
            raise InputError(
                f"reward: expected a number for each world, as {(self.num_envs,)}, "
                f"not {given.shape} of {given.dtype}"
            )
        return given

    def step(self, actions: Floats) -> tuple[Floats, NDArray[np.float64], Flags, Flags, Info]:
        ended = ~self.batch.running
        self._command(actions)
        self.batch.step()
        rewards = np.where(ended, 0.0, self._rewards())
        if ended.any():
            self._restart(ended)
        info = self._info()
        truncated = info["status"] == "ok"
        return self._observe(), rewards, ~self.batch.running & ~truncated, truncated, info

    def close_extras(self, **kwargs: Any) -> None:
        self.batch.close()


class Env(gymnasium.Env[Floats, Floats]):
    """One world, by its number in the job. The other arguments are those of `VectorEnv`."""

    def __init__(self, *arguments: Any, world: int = 0, **options: Any) -> None:
        self.vector = VectorEnv(*arguments, worlds=world, **options)
        self.observation_space = self.vector.single_observation_space
        self.action_space = self.vector.single_action_space

    @staticmethod
    def _own(info: Info) -> Info:
        return {name: values[0] for name, values in info.items() if not name.startswith("_")}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        self.vector.np_random = self.np_random
        observations, info = self.vector.reset()
        return observations[0], self._own(info)

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, Info]:
        observations, rewards, terminated, truncated, info = self.vector.step(on_host(action, "action")[None])
        return observations[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), self._own(info)

    def close(self) -> None:
        self.vector.close()
