"""Detection and configuration of cores, GPUs, bf16 support and process ranks."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Parameters of glibc's mallopt.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_YOUNG_OBJECT_COUNT = 200_000


def count_usable_cores() -> int:
    """Return OMP_NUM_THREADS if the user set it, and otherwise this process's share of the physical cores."""
    import psutil

    requested_threads = os.environ.get("OMP_NUM_THREADS", "")
    # `accelerate launch` exports OMP_NUM_THREADS=1 unless it is configured otherwise.
    if requested_threads.isdigit() and int(requested_threads) > ("ACCELERATE_MIXED_PRECISION" in os.environ):
        return int(requested_threads)
    core_count = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        core_count = min(core_count, len(os.sched_getaffinity(0)))
    return max(1, core_count // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))


def set_openmp_spin_count() -> None:
    """Shorten OpenMP's busy-wait, which starves descheduled threads under load. Call it before torch is imported."""
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "1000")


def has_cuda() -> bool:
    """Import torch only if an NVIDIA driver is present."""
    if os.name != "nt" and not (Path("/dev/nvidiactl").exists() or Path("/dev/dxg").exists()):
        return False
    import torch

    return torch.cuda.is_available()


def has_bf16(device: str) -> bool:
    """Return whether `device` has native bf16 instructions. Emulated bf16 is slower than fp32."""
    import torch

    if device.startswith("cuda"):
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))


def get_process_rank() -> int:
    return int(os.environ.get("RANK", 0))


def get_process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def is_main_process() -> bool:
    return get_process_rank() == 0


def get_local_device() -> str:
    return f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if has_cuda() else "cpu"


def configure_malloc_thresholds() -> None:
    """Stop glibc from unmapping each freed tensor. The resulting page faults cost 9% of training time."""
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, 1 << 30)
    _call_glibc("mallopt", _M_MMAP_THRESHOLD, 32 << 20)


def release_freed_memory() -> None:
    _call_glibc("malloc_trim", 0)


def _call_glibc(function_name: str, *arguments: int) -> None:
    """Do nothing on another C library."""
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":
        getattr(ctypes.CDLL(None), function_name)(*arguments)


@contextmanager
def defer_garbage_collection() -> Iterator[None]:
    """Look for cycles rarely: parsing millions of rows allocates many objects, and creates no cycle."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_YOUNG_OBJECT_COUNT, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
