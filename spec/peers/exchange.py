"""DLPack, .npy and UHI JSON, both ways, against the libraries that define them."""

import ctypes
import gc
import json
import tempfile
import weakref
from pathlib import Path

import boost_histogram as bh
import numpy as np
import torch
import uhi.io.json
import uhi.schema
from lua_host import Lua

DTYPES = "bool uint8 int8 uint16 int16 uint32 int32 int64 float16 float32 float64".split()
FRESH, USED = b"dltensor", b"used_dltensor"
lua, api = Lua(), ctypes.pythonapi
api.PyCapsule_GetPointer.restype = ctypes.c_void_p
api.PyCapsule_New.restype = ctypes.py_object


def settle() -> int:
    gc.collect()
    return int(lua.run("for _ = 1, 4 do collectgarbage() end return bw.bytes_in_use()"))


def send(name: str, producer) -> None:
    capsule = ctypes.py_object(producer.__dlpack__())
    lua.run(
        f'{name} = bw.from_dlpack(ffi.cast("void *", {api.PyCapsule_GetPointer(capsule, FRESH)}ULL))'
    )
    api.PyCapsule_SetName(capsule, USED)  # binwise calls the deleter now, so the capsule must not


class Exported:
    def __init__(self, expression: str) -> None:
        self.address = int(
            lua.run(f'return ("%d"):format(ffi.cast("intptr_t", ({expression}):to_dlpack()))')
        )

    def __dlpack__(self, **_):
        return api.PyCapsule_New(ctypes.c_void_p(self.address), FRESH, None)

    def __dlpack_device__(self):
        return (1, 0)


def check_dlpack() -> None:
    before = settle()
    for dtype in DTYPES:
        array = (np.arange(12) % 5).astype(dtype).reshape(3, 4).copy()
        expected, alive = array[::-1, 1::2].copy(), weakref.ref(array)
        send("t", array[::-1, 1::2])
        del array
        back = np.from_dlpack(Exported("t:flip(1)"))[::-1]
        lua.run("t = nil")
        settle()
        assert alive() is not None and back.dtype == dtype and np.array_equal(back, expected)
        del back
        settle()
        assert alive() is None, "the producer's deleter was not called"
    source = torch.arange(6, dtype=torch.bfloat16).reshape(2, 3).T
    send("t", source)
    lua.run("t:set(1, 2, 9)")
    assert source[0, 1] == 9 and torch.equal(torch.from_dlpack(Exported("t + 1")), source + 1)
    lua.run("t = nil")
    assert settle() == before


def check_npy(path: Path) -> None:
    for dtype in [*DTYPES, "uint64"]:
        for version, order, layout in (((1, 0), "<", "C"), ((2, 0), ">", "F"), ((3, 0), ">", "C")):
            array = (
                np.arange(24).reshape(2, 3, 4).astype(np.dtype(dtype).newbyteorder(order), layout)
            )
            with path.open("wb") as file:
                np.lib.format.write_array(file, array, version)
            lua.run(f'bw.save_npy("{path}", bw.load_npy("{path}", {{mmap = true}}))')
            assert np.array_equal(np.load(path), array)


def check_uhi() -> None:
    axes = "bw.axis.regular(3, 0.1, 0.7, {label = 'x'}), bw.axis.log(4, 0.01, 9), bw.axis.edges({-1/0, 0.3, 1})"
    lua.run("x = bw.random(1):normal({3, 999}); x[1][1] = 0/0")
    for options in ("{}", "{weights = x[2]}"):
        lua.run(f"h = bw.accumulator({axes}):fill(x[1], x[2], x[3], {options})")
        text = lua.run("return h:serialize()")
        uhi.schema.validate(json.loads(text))
        theirs = bh.Histogram(json.loads(text, object_hook=uhi.io.json.object_hook))
        assert np.array_equal(theirs.values(flow=True), lua.array("h:counts({flow = true})"))
        assert np.array_equal(theirs.axes[1].edges, lua.array("h:edges(2)"))
        lua.run(f"back = bw.deserialize([==[{json.dumps(theirs, default=uhi.io.json.default)}]==])")
        assert np.array_equal(lua.array("back:variances()"), lua.array("h:variances()"))


check_dlpack()
with tempfile.TemporaryDirectory() as folder:
    check_npy(Path(folder) / "a.npy")
check_uhi()
print("DLPack, .npy and UHI JSON agree both ways")
