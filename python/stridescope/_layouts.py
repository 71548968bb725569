"""Which bytes a tensor or array covers. No tensor library is imported, and no element is read."""

import ctypes
import sys
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_ssize_t, c_uint8, c_uint16, c_uint64, c_void_p, py_object
from typing import Any, NamedTuple

Device = tuple[int | str, int]

# DLPack's device types. Pinned host memory is the CPU's, and managed memory has one address on every device.
CPU: Device = (1, 0)
CUDA = 2
HOST_TYPES = (1, 3, 11, 13)
# In DLManagedTensorVersioned, the version, context, deleter and flags come before the tensor.
VERSIONED_HEADER_BYTES = 32
PYBUF_STRIDES = 0x18

_python = ctypes.PyDLL(None)


class Layout(NamedTuple):
    """In bytes, with the address of the first element."""

    address: int
    itemsize: int
    sizes: Sequence[int]
    strides: Sequence[int]
    device: Device = CPU


class _Buffer(ctypes.Structure):
    _fields_ = (
        *(("address", c_void_p), ("owner", c_void_p), ("length", c_ssize_t), ("itemsize", c_ssize_t)),
        *(("readonly", c_int), ("rank", c_int), ("format", c_char_p)),
        *(("sizes", POINTER(c_ssize_t)), ("strides", POINTER(c_ssize_t)), ("rest", c_void_p * 2)),
    )


class _DLTensor(ctypes.Structure):
    _fields_ = (
        *(("data", c_void_p), ("device_type", c_int), ("device_index", c_int), ("rank", c_int)),
        *(("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16)),
        *(("sizes", POINTER(c_int64)), ("strides", POINTER(c_int64)), ("offset", c_uint64)),
    )


def _dense_strides(sizes: Sequence[int], itemsize: int) -> list[int]:
    strides = [itemsize] * len(sizes)
    for dim in reversed(range(1, len(sizes))):
        strides[dim - 1] = strides[dim] * sizes[dim]
    return strides


def _device(kind: int, index: int) -> Device:
    return CPU if kind in HOST_TYPES else (int(kind), index)


# Not through DLPack, which refuses tensors that require gradients or are conjugated.
def _of_torch(tensor: Any) -> Layout:
    if str(tensor.layout) != "torch.strided" or tensor.is_nested:
        raise TypeError("a sparse, nested or opaque tensor has no strides: ask about the tensors that hold its parts")
    itemsize, place = tensor.element_size(), tensor.device
    try:
        # data_ptr() would give a copy-on-write tensor memory of its own.
        address = getattr(tensor, "const_data_ptr", tensor.data_ptr)()
    except RuntimeError as error:
        raise TypeError(f"this tensor has no memory of its own: {error}") from None
    if tensor.numel() and (tensor.is_meta or address in (0, tensor.storage_offset() * itemsize)):
        raise TypeError(f"this {type(tensor).__name__} on {place} has no memory of its own")
    device = CPU if place.type == "cpu" else (CUDA if place.type == "cuda" else place.type, place.index or 0)
    return Layout(address, itemsize, tuple(tensor.shape), [stride * itemsize for stride in tensor.stride()], device)


# Not through the buffer protocol, which NumPy refuses for dates.
def _of_numpy(array: Any) -> Layout:
    return Layout(array.__array_interface__["data"][0], array.itemsize, array.shape, array.strides)


def _of_dlpack(array: Any) -> Layout:
    # Only the versioned form can say that memory is read-only, so a producer may refuse the other.
    try:
        capsule = array.__dlpack__(max_version=(1, 0))
    except TypeError:
        capsule = array.__dlpack__()
    name = ctypes.PYFUNCTYPE(c_char_p, py_object)(("PyCapsule_GetName", _python))(capsule)
    address = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", _python))(capsule, name)
    tensor = _DLTensor.from_address(address + (VERSIONED_HEADER_BYTES if name == b"dltensor_versioned" else 0))
    itemsize, extra_bits = divmod(tensor.bits * tensor.lanes, 8)
    if extra_bits:
        raise TypeError("the elements of this array are not whole bytes")
    sizes = tensor.sizes[: tensor.rank]
    strides = [step * itemsize for step in tensor.strides[: tensor.rank]] if tensor.strides else None
    device = _device(tensor.device_type, tensor.device_index)
    return Layout(
        (tensor.data or 0) + tensor.offset, itemsize, sizes, strides or _dense_strides(sizes, itemsize), device
    )


def _of_buffer(view: memoryview) -> Layout:
    buffer = _Buffer()
    _python.PyObject_GetBuffer(py_object(view), byref(buffer), PYBUF_STRIDES)
    address = buffer.address or 0
    _python.PyBuffer_Release(byref(buffer))
    return Layout(address, view.itemsize, view.shape or (), view.strides or ())


def layout_of(array: Any) -> Layout:
    if isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ())):
        return _of_torch(array)
    if isinstance(array, getattr(sys.modules.get("numpy"), "ndarray", ())):
        return _of_numpy(array)
    if hasattr(array, "__dlpack__"):
        return _of_dlpack(array)
    try:
        view = memoryview(array)
    except TypeError:
        raise TypeError(f"expected a tensor, an array or a buffer, not {type(array).__name__}") from None
    with view:
        return _of_buffer(view)
