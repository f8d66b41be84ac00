"""Trades tensors with fusemat: NumPy's on the CPU, or PyTorch's on a GPU.

usage: dlpack_peer.py BRIDGE_LIBRARY numpy|torch
"""

import ctypes
import gc
import importlib
import importlib.util
import sys
import unittest
import weakref
from typing import Any

library_path, module_name = sys.argv[1:]
if importlib.util.find_spec(module_name) is None:
    print(f"SKIPPED: the DLPack tests against {module_name} need that Python module")
    sys.exit()

peer = importlib.import_module(module_name)
on_gpu = module_name == "torch"
bridge = ctypes.PyDLL(library_path)
bridge.is_versioned.restype = ctypes.c_bool
bridge.error_message.restype = ctypes.c_char_p
bridge.bytes_in_use.restype = ctypes.c_int64

# A capsule keeps the address of its name, so these must outlive it.
FRESH = b"dltensor_versioned" if bridge.is_versioned() else b"dltensor"
USED = b"used_" + FRESH


def python_function(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


new_capsule = python_function("PyCapsule_New", ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
open_capsule = python_function("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
rename_capsule = python_function("PyCapsule_SetName", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)


class Exported:
    """A tensor from fusemat, for one call of from_dlpack. It is already computed, so any stream may read it."""

    def __init__(self, address: int, device: tuple[int, int]) -> None:
        self.address = address
        self.device = device

    def __dlpack__(self, **_options: Any) -> Any:
        return new_capsule(self.address, FRESH, None)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device


def call(name: str, tensor: Any) -> Any:
    """Gives a tensor to a function of the bridge, and takes its result."""
    capsule = tensor.__dlpack__(max_version=(1, 0)) if bridge.is_versioned() else tensor.__dlpack__()
    address = open_capsule(capsule, FRESH)
    rename_capsule(capsule, USED)
    result = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)((name, bridge))(address)
    if result is None:
        raise ValueError(bridge.error_message().decode())
    return peer.from_dlpack(Exported(result, tensor.__dlpack_device__()))


def matrix(dtype: Any = peer.float32) -> Any:
    rows = [[1, 2, 4], [9, 5, 3]]
    return peer.tensor(rows, dtype=dtype, device="cuda") if on_gpu else peer.array(rows, dtype=dtype)


def address_of(tensor: Any) -> int:
    return int(tensor.data_ptr() if on_gpu else tensor.ctypes.data)


def watch(tensor: Any) -> Any:
    """A function that tells whether the memory of the tensor, the latest one made, is still allocated."""
    if on_gpu:
        allocated = peer.cuda.memory_allocated()
        return lambda: peer.cuda.memory_allocated() >= allocated
    reference = weakref.ref(tensor)
    return lambda: reference() is not None


class DLPack(unittest.TestCase):
    def setUp(self) -> None:
        gc.collect()

    def test_values_at_any_strides(self) -> None:
        x = matrix()
        self.assertEqual(call("less_row_maximum", x).tolist(), [[-3, -2, 0], [0, -4, -6]])
        self.assertEqual(call("less_row_maximum", x.T).tolist(), [[-8, 0], [-3, 0], [0, -1]])
        self.assertEqual(call("same", x[1:, 1:]).tolist(), [[5, 3]])
        self.assertEqual(tuple(call("same", x[:0]).shape), (0, 3))

    def test_types(self) -> None:
        half = call("to_float16", matrix())
        self.assertEqual((half.dtype, half.tolist()), (peer.float16, matrix().tolist()))
        if module_name == "numpy" and peer.lib.NumpyVersion(peer.__version__) < "1.25.0":
            return  # it takes no bool through DLPack
        mask = call("is_above_two", matrix())
        self.assertEqual((mask.dtype, mask.tolist()), ((matrix() > 2).dtype, (matrix() > 2).tolist()))

    def test_a_span_writes_to_the_tensor(self) -> None:
        x = matrix()
        call("double_in_place", x[:, 1:])
        self.assertEqual(x.tolist(), [[1, 4, 8], [9, 10, 6]])

    def test_a_round_trip_copies_nothing_and_holds_the_tensor(self) -> None:
        x = matrix()
        is_allocated = watch(x)
        y = call("same", x)
        self.assertEqual(address_of(y), address_of(x))
        del x
        self.assertTrue(is_allocated())
        del y
        self.assertFalse(is_allocated())

    def test_the_consumer_releases_an_export(self) -> None:
        before = bridge.bytes_in_use()
        y = call("less_row_maximum", matrix())
        self.assertGreater(bridge.bytes_in_use(), before)
        del y
        self.assertEqual(bridge.bytes_in_use(), before)

    def test_a_refused_tensor_is_named_and_released(self) -> None:
        x = matrix(peer.float64)
        is_allocated = watch(x)
        with self.assertRaisesRegex(ValueError, "holds float64, not float32"):
            call("same", x)
        del x
        gc.collect()
        self.assertFalse(is_allocated())
        with self.assertRaisesRegex(ValueError, "has rank 1, not 2"):
            call("same", matrix()[0])
        if on_gpu:
            with self.assertRaisesRegex(ValueError, "is on cpu, not on cuda:0"):
                call("same", matrix().cpu())


unittest.main(argv=sys.argv[:1], verbosity=2)
