"""Where networks run, and in what precision."""

import os

import torch


def best_device() -> torch.device:
    """The GPU, if PyTorch sees one. An empty CUDA_VISIBLE_DEVICES hides it."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def limit_kernel_cache() -> None:
    """Call before the first bf16 step. oneDNN keeps a kernel for each shape of batch, and 1,024 of them take GBs."""
    os.environ.setdefault("LRU_CACHE_CAPACITY", "32")
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 is in the hardware. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
