"""Opens a result file as a lazy DataTree."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import h5py
import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from sandlot.errors import InputError, unknown

FORMAT_VERSION = 1
SCALE_ATTRIBUTES = {"CLASS", "DIMENSION_LIST", "NAME", "REFERENCE_LIST"}
BARE_AXIS = b"This is a netCDF dimension but not a netCDF variable"
AXES = {"time", "world", "xyz", "wxyz", "frame_time", "frame_world", "corner"}
VALUES_AT_ONCE = 4_000_000

FilePath = str | os.PathLike[str]
Results = xr.DataTree | FilePath


@contextmanager
def open_hdf5(path: FilePath) -> Iterator[h5py.File]:
    """Opens it to read, with no lock: on NFS, HDF5's would stop a run's writes, and fail during one.

    It goes through a Python file, since `locking=False` yields to HDF5_USE_FILE_LOCKING, and is refused
    while this process has the file open with a lock.
    """
    with Path(path).open("rb") as stream, h5py.File(stream) as file:
        yield file


@contextmanager
def _reading(path: FilePath) -> Iterator[h5py.File]:
    """The file is open only while it is read, so a run may go on writing it, or replace it."""
    try:
        with open_hdf5(path) as file:
            yield file
    except (OSError, KeyError, RuntimeError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"{path}: cannot read it: {os.strerror(error.errno)}") from None
        if "truncated file" in str(error):
            raise InputError(f"{path}: it is truncated; copy it again, or run its job again") from None
        if "signature not found" in str(error):
            raise InputError(f"{path}: it is not HDF5; name the file that 'sandlot run' wrote") from None
        raise InputError(f"{path}: not a whole sandlot result file ({error})") from None


def _stamp(file: h5py.File) -> tuple[str, str]:
    return file.attrs["created"], file.attrs["command"]


@dataclass
class _Stored(BackendArray):
    """A dataset whose pending rows read as blank."""

    path: Path
    stamp: tuple[str, str]
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    pending: NDArray[np.bool_] | None  # along the first axis
    is_count: bool

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.OUTER_1VECTOR
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        with _reading(self.path) as file:
            if _stamp(file) != self.stamp:
                raise InputError(f"{self.path}: another run has replaced it; open it again")
            values = np.asarray(file[self.name][key], self.dtype)
        if self.is_count:
            values[values < 0] = np.nan
        if self.pending is not None:
            values[self.pending[key[0]]] = {"f": np.nan, "i": -1, "u": 0}[self.dtype.kind]
        return values


def _attributes(item: h5py.HLObject) -> dict[str, Any]:
    return {name: item.attrs[name] for name in item.attrs if name not in SCALE_ATTRIBUTES}


def _loaded(dataset: h5py.Dataset) -> NDArray[Any]:
    values = np.asarray(dataset[()])
    return np.char.decode(values, "utf-8", "replace").astype(object) if values.dtype.kind == "S" else values


def _check_format(path: FilePath, file: h5py.File) -> None:
    if str(file.attrs.get("format")) != "sandlot":
        raise InputError(f"{path}: it is HDF5, but no sandlot result; name the file that 'sandlot run' wrote")
    if (version := file.attrs["format_version"]) > FORMAT_VERSION:
        raise InputError(
            f"{path}: its format version is {version}, and this package reads up to {FORMAT_VERSION}; "
            "install a newer one"
        )


def _read_groups(path: Path, file: h5py.File) -> dict[str, dict[str, xr.Variable]]:
    status = file["worlds/status"][()]  # before any row is read, since a run writes it last
    pending = {"world": status == 0}
    if "frames" in file:
        pending["frame_world"] = pending["world"][file["frames/frame_world"][()]]
    datasets: dict[str, h5py.Dataset] = {}
    file.visititems(
        lambda name, item: datasets.update({name: item} if isinstance(item, h5py.Dataset) else {})
    )
    axes = {item.id: name.split("/")[-1] for name, item in datasets.items() if item.is_scale}
    stamp = _stamp(file)
    groups: dict[str, dict[str, xr.Variable]] = defaultdict(dict)
    for name, dataset in datasets.items():
        group, _, leaf = name.rpartition("/")
        if dataset.is_scale and dataset.attrs["NAME"].startswith(BARE_AXIS):
            continue
        dims = [leaf] if dataset.is_scale else [axes[axis[0].id] for axis in dataset.dims]
        attributes = _attributes(dataset)
        data: Any
        if name == "worlds/status":
            data = status
        elif dataset.is_scale or group == "parameters" or dataset.dtype.kind == "S":
            data = _loaded(dataset)
        else:
            is_count = "time" in dims and dataset.dtype.kind == "i"
            dtype = np.dtype(float) if is_count else dataset.dtype
            blank = pending.get(dims[0]) if dims and group != "frames/parts" else None
            stored = _Stored(path, stamp, name, dataset.shape, dtype, blank, is_count)
            data = indexing.LazilyIndexedArray(stored)
        groups[group][leaf] = xr.Variable(dims, data, attributes)
    return groups


def flag_names(flags: xr.DataArray | xr.Variable) -> NDArray[np.object_]:
    """The names that CF flag attributes give to the values; empty where they give none."""
    names = np.array([*flags.attrs.get("flag_meanings", "").split(), ""], object)
    values = flags.values
    return names[np.where((values >= 0) & (values < len(names)), values, -1)]


def _world_coordinates(groups: dict[str, dict[str, xr.Variable]]) -> dict[str, xr.Variable]:
    """Each parameter by its PATH, a vector by its components' PATHs, and the status by name."""
    coordinates = {}
    for path, values in sorted(groups["parameters"].items(), key=lambda item: item[1].attrs["sweep_order"]):
        parts = {f"{path}.{i}": values[:, i] for i in range(3)} if values.ndim > 1 else {path: values}
        for name, part in parts.items():
            coordinates[name] = xr.Variable("world", part.values, values.attrs | {"long_name": name})
    return coordinates | {"status": xr.Variable("world", flag_names(groups["worlds"]["status"]))}


def _node_path(group: str) -> str:
    """A DataTree's node cannot share an axis's name, so a body named `world` is at `bodies/world.`."""
    return "/".join(name + "." * (name in AXES) for name in group.split("/"))


def open(path: FilePath) -> xr.DataTree:
    """The file's groups and datasets, each read only when it is used.

    Whatever has a `world` axis has the swept parameters and the `status` as coordinates. The worlds that are
    pending now read as NaN, and stay so: open the file again to see those that have finished since.
    """
    with _reading(path) as file:
        _check_format(path, file)
        groups = _read_groups(Path(path).absolute(), file)
        attributes = _attributes(file) | {"source": os.fspath(path)}
        coordinates = _world_coordinates(groups)
    nodes = {}
    for group, variables in groups.items():
        of_worlds = any("world" in variable.dims for variable in variables.values())
        shared = {name: value for name, value in coordinates.items() if of_worlds and name not in variables}
        if group == "worlds":  # which has a step and a gravity of its own
            shared |= {
                f"swept_{name}": coordinates[name]
                for name in groups["parameters"]
                if name in variables and name in coordinates
            }
        nodes["/" + _node_path(group)] = xr.Dataset(variables, shared, None if group else attributes)
    return xr.DataTree.from_dict(nodes)


def as_tree(results: Results) -> xr.DataTree:
    return results if isinstance(results, xr.DataTree) else open(results)


def opened(results: Results) -> xr.DataTree:
    """`as_tree`, for what needs the axis `world`."""
    if "world" not in (tree := as_tree(results)).sizes:
        raise InputError("this needs a tree with the axis 'world'; keep it, as .sel(world=[1]) does")
    return tree


def source(tree: xr.DataTree) -> str:
    return str(tree.root.attrs["source"])


def array(tree: xr.DataTree, path: str) -> xr.DataArray:
    group, _, name = path.rpartition("/")
    return cast("xr.DataArray", tree[f"{_node_path(group)}/{name}"])


def children(node: xr.DataTree) -> dict[str, xr.DataTree]:
    """By their names in the job."""
    return {name.removesuffix("."): child for name, child in node.children.items()}


def members(tree: xr.DataTree, *groups: str) -> dict[str, xr.DataTree]:
    """The children of those of the groups that the file has, by name."""
    found: dict[str, xr.DataTree] = {}
    for group in groups:
        level = children(tree)
        for name in group.split("/"):
            level = children(level[name]) if name in level else {}
        found |= level
    return found


def member(tree: xr.DataTree, kind: str, name: str, *groups: str) -> xr.DataTree:
    choices = members(tree, *groups)
    if name not in choices:
        raise unknown(source(tree), kind, name, choices)
    return choices[name]


def field(node: xr.DataTree, name: str) -> xr.DataArray:
    if name not in node.data_vars:
        raise unknown(f"{source(node)}: {node.path}", "dataset", name, node.data_vars)
    return node.dataset[name]


def world_vectors(tree: xr.DataTree, name: str) -> xr.DataArray:
    """(world, xyz) A vector of /worlds, or zeros from a file that is too old to hold it."""
    if name in tree.children["worlds"].data_vars:
        return array(tree, f"worlds/{name}")
    worlds = array(tree, "world").values
    return xr.DataArray(np.zeros((len(worlds), 3)), {"world": worlds}, ("world", "xyz"))


def row_of(tree: xr.DataTree, world: int) -> int:
    """Its place along `world`, which is not its number in a tree that has been cut."""
    return int(np.argmax(array(tree, "world").values == world))


def in_blocks(tree: xr.DataTree) -> list[slice]:
    """Runs of worlds whose histories take little memory, whatever the file's size."""
    size = max(1, VALUES_AT_ONCE // (3 * tree.sizes["time"]))
    return [slice(first, first + size) for first in range(0, tree.sizes["world"], size)]
