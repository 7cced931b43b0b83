"""binwise's C interface, on PyTorch's tensors, for a machine that has no Lua."""

import ctypes
import re
from ctypes import byref
from ctypes import c_int64 as int64

import torch


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_void_p),
        ("storage", ctypes.c_void_p),
        ("dtype", ctypes.c_int),
        ("device_and_ndim", ctypes.c_int * 2),
        ("shape_and_strides", int64 * 32),
    ]


class Scalar(ctypes.Structure):
    _fields_ = [("integer", int64), ("real", ctypes.c_double), ("is_integer", ctypes.c_bool)]


class Bins(ctypes.Structure):
    _fields_ = [
        ("count", int64),
        ("edges", ctypes.c_void_p),
        ("has_range", ctypes.c_bool),
        ("range", Scalar * 2),
        ("rule", ctypes.c_int),
    ]


class Quantiles(ctypes.Structure):
    _fields_ = [
        ("q", ctypes.POINTER(ctypes.c_double)),
        ("count", int64),
        ("method", ctypes.c_int),
        ("skip_nan", ctypes.c_bool),
    ]


def enumerators_in(header: str) -> dict[str, int]:
    """The values of the header's named enumerations, which all count from 0."""
    code = re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL)
    bodies = re.findall(r"typedef enum {(.*?)}", code, flags=re.DOTALL)
    return {name: k for body in bodies for k, name in enumerate(re.findall(r"BW_\w+", body))}


class Library:
    def __init__(self, path: str) -> None:
        self.c = ctypes.CDLL(path)
        self.c.bw_error_message.restype = self.c.bw_header.restype = ctypes.c_char_p
        self.c.bw_numel.restype = int64
        self.constants = enumerators_in(self.c.bw_header().decode()) | {"BW_ALL": -1}

    def check(self, status: int) -> None:
        if status:
            raise RuntimeError(self.c.bw_error_message().decode())

    def code_of(self, dtype: torch.dtype) -> int:
        return self.constants[str(dtype).replace("torch.", "BW_").upper()]

    def argument(self, value: object) -> object:
        """A tensor is lent, a string names a constant, and a struct goes by reference."""
        if isinstance(value, str):
            return self.constants[value]
        if isinstance(value, ctypes.Structure):
            return byref(value)
        if not isinstance(value, torch.Tensor):
            return value
        lent, sizes = Tensor(), int64 * value.ndim
        layout = value.ndim, sizes(*value.shape), sizes(*value.stride())
        data, dtype = ctypes.c_void_p(value.data_ptr()), self.code_of(value.dtype)
        self.check(
            self.c.bw_wrap(byref(lent), data, *layout, dtype, value.get_device(), None, None)
        )
        return byref(lent)


class Call:
    """One function with its arguments, which follow the `results` tensors that it fills."""

    def __init__(self, library: Library, name: str, *arguments: object, results: int = 1) -> None:
        self.library, self.function = library, getattr(library.c, name)
        self.results = [Tensor() for _ in range(results)]
        self.pointers = [byref(result) for result in self.results]
        self.given = arguments  # which keeps the lent tensors alive
        self.arguments = self.pointers + [library.argument(value) for value in arguments]

    def __call__(self) -> None:
        self.release()
        self.library.check(self.function(*self.arguments))

    def release(self) -> None:
        for pointer in self.pointers:
            self.library.c.bw_release(pointer)

    def first_result(self) -> torch.Tensor:
        """It is flattened. A function with no results has changed its first argument."""
        if not self.results:
            return self.given[0].flatten()
        flat, c = Tensor(), self.library.c
        values = torch.empty(
            c.bw_numel(self.pointers[0]), dtype=torch.float64, device=self.device()
        )
        self.library.check(c.bw_reshape(byref(flat), self.pointers[0], 1, (int64 * 1)(-1)))
        self.library.check(c.bw_copy(self.library.argument(values), byref(flat)))
        c.bw_release(byref(flat))
        return values

    def device(self) -> torch.device:
        return next(value.device for value in self.given if isinstance(value, torch.Tensor))
