"""Files that the real safetensors and NumPy write. Given a .safetensors file, it checks that instead."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from lua_host import Lua

DTYPES = "bool uint8 int8 uint16 int16 uint32 int32 int64 float16 float32 float64".split()
random, lua = np.random.default_rng(1), Lua()


def check_loaded(arrays: dict[str, np.ndarray]) -> None:
    names = lua.run('return table.concat(require("binwise.keys").names(tensors), "\\n")').decode()
    assert sorted(names.splitlines()) == sorted(arrays)
    for name, theirs in arrays.items():
        ours = lua.array(f"tensors[ [[{name}]] ]")
        assert (ours.dtype.name, ours.shape) == (theirs.dtype.name, theirs.shape), name
        assert np.array_equal(ours, theirs, equal_nan=True), name


def check_model(path: str) -> None:
    arrays = safetensors.numpy.load_file(path)
    lua.run(f"tensors = bw.load_safetensors([[{path}]])")
    check_loaded(arrays)
    for name, array in arrays.items():
        lua.run(f"counts, edges = bw.histogram(tensors[ [[{name}]] ], {{bins = 256}})")
        ends = (float(array.min()), float(array.max()))
        counts, edges = np.histogram(array, 256, ends)
        assert np.array_equal(lua.array("edges"), edges), name
        assert np.array_equal(lua.array("counts"), counts), name
    values = sum(array.size for array in arrays.values())
    print(f"{len(arrays)} tensors of {values:,} values load and histogram as in NumPy.")


def check_written(folder: Path) -> None:
    shapes = [(), (0, 3), (5,), (2, 3, 7)]
    arrays = {
        f"größe.{dtype}/{len(shape)}": np.asarray(random.normal(0, 50, shape)).astype(dtype)
        for dtype in DTYPES
        for shape in shapes
    }
    path = folder / "a.safetensors"
    safetensors.numpy.save_file(arrays, path, {"note": 'a "b"\n'})
    assert lua.run(f"tensors, m = bw.load_safetensors([[{path}]]) return m.note") == b'a "b"\n'
    check_loaded(arrays)
    brain = torch.randn(3, 5, generator=torch.Generator().manual_seed(1)).bfloat16()
    safetensors.torch.save_file({"b": brain}, path)
    assert np.array_equal(
        lua.array(f'bw.load_safetensors([[{path}]]).b:cast("float32")'), brain.float()
    )

    arrays["Fortran"] = np.asfortranarray(random.normal(size=(900, 700)))
    arrays["swapped"] = np.arange(9, dtype=">i4")
    for save in (np.savez, np.savez_compressed):
        for chosen in (arrays, {}):
            save(folder / "a.npz", **chosen)
            lua.run(f"tensors = bw.load_npz([[{folder}/a.npz]])")
            check_loaded(chosen)
    print("Files from safetensors, savez and savez_compressed load.")


if len(sys.argv) > 1:
    check_model(sys.argv[1])
else:
    with tempfile.TemporaryDirectory() as made:
        check_written(Path(made))
