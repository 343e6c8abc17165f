"""Export networks from outside the zoo to ONNX: python -m bench.make_deployed OUT_DIR NAME ...

Needs what make_zoo.py needs, and timm. Weights are seeded random values.
"""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import timm
import torch
from torch import Tensor, nn
from torchvision import models

from bench.make_zoo import IMAGE, ZOO, Shape, build_seeded
from bench.shapes import OPEN_AXES

Network = tuple[Callable[[], nn.Module], Shape]


class SpeechEncoder(nn.Module):
    """Two convolutions, then attention over a long sequence."""

    def __init__(self, width: int = 384, heads: int = 6, depth: int = 2) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv1d(80, width, 3, padding=1),
            nn.GELU(),
            nn.Conv1d(width, width, 3, 2, 1),
            nn.GELU(),
        )
        block = timm.models.vision_transformer.Block
        self.blocks = nn.Sequential(*(block(width, heads, qkv_bias=True) for _ in range(depth)))

    def forward(self, x: Tensor) -> Tensor:
        return self.blocks(self.stem(x).transpose(1, 2))


class NarrowBranches(nn.Module):
    """Parallel convolutions of a few channels each, which a concat joins."""

    def __init__(self, width: int = 32, branches: int = 4) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Sequential(nn.Conv2d(width, width // branches, 3, padding=1), nn.ReLU())
            for _ in range(branches)
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self.branches], 1)


class WindowAttention(nn.Module):
    """Attention within short windows, with a layer for each of its three projections."""

    def __init__(self, width: int = 256, inner: int = 16) -> None:
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(width, inner) for _ in range(3))
        self.scale = inner**-0.5

    def forward(self, x: Tensor) -> Tensor:
        scores = self.query(x) @ self.key(x).transpose(1, 2) * self.scale
        return scores.softmax(-1) @ self.value(x)


def from_timm(name: str, **options: int) -> Callable[[], nn.Module]:
    return partial(timm.create_model, name, **options)


# Convolutions with attention or wide matrix products.
HYBRID: dict[str, Network] = {
    "convnext_tiny": (partial(models.convnext_tiny, layer_scale=0.5), IMAGE),
    "vit_small": (from_timm("vit_small_patch16_224"), IMAGE),
    "swin_tiny": (from_timm("swin_tiny_patch4_window7_224"), IMAGE),
    "mobilevit_s": (from_timm("mobilevit_s"), (1, 3, 256, 256)),
    "speech_encoder": (SpeechEncoder, (1, 80, 3000)),
    "video_mc3": (models.video.mc3_18, (1, 3, 8, 64, 64)),
}

# Other families, sizes and batches.
OTHERS: dict[str, Network] = {
    "googlenet": (partial(models.googlenet, init_weights=True), (1, 3, 256, 256)),
    "mobilenet_v3": (models.mobilenet_v3_large, (1, 3, 320, 320)),
    "regnet_x_400mf": (models.regnet_x_400mf, (2, 3, 224, 224)),
    "resnet34": (models.resnet34, (8, 3, 128, 128)),
    "squeezenet": (models.squeezenet1_1, (4, 3, 192, 192)),
    "mnasnet": (models.mnasnet1_0, (4, 3, 160, 160)),
    "deit_tiny": (from_timm("deit_tiny_patch16_224", img_size=320), (2, 3, 320, 320)),
    "poolformer_s12": (from_timm("poolformer_s12"), (1, 3, 256, 256)),
    "mixer_s16": (from_timm("mixer_s16_224"), IMAGE),
    "efficientnet_v2": (from_timm("efficientnetv2_rw_t"), (1, 3, 288, 288)),
}

# Parallel branches, for the study of merging.
BRANCHES: dict[str, Network] = {
    "narrow_branches": (
        lambda: nn.Sequential(*(NarrowBranches() for _ in range(4))),
        (1, 32, 56, 56),
    ),
    "window_attention": (WindowAttention, (256, 16, 256)),
}

# With symbolic sizes. The axes are in `bench.shapes`.
OPEN: dict[str, Network] = {
    "open_resnet18": ZOO["resnet18"],
    "open_mobilenet_v2": ZOO["mobilenet_v2"],
    "open_deeplab_v3": ZOO["deeplab_v3"],
    "open_unet": ZOO["unet"],
    "open_vocoder": ZOO["vocoder"],
    "open_speech_encoder": HYBRID["speech_encoder"],
    "open_vit_small": HYBRID["vit_small"],
}

NETWORKS = HYBRID | OTHERS | BRANCHES | OPEN


def make_network(name: str) -> nn.Module:
    return build_seeded(*NETWORKS[name])


def export(name: str, path: Path) -> None:
    torch.onnx.export(
        make_network(name),
        (torch.randn(NETWORKS[name][1]),),
        str(path),
        input_names=["input"],
        output_names=["output"],
        dynamic_axes={"input": OPEN_AXES[name].open_axes("input")} if name in OPEN else None,
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for model in sys.argv[2:]:
        export(model, Path(sys.argv[1], f"{model}.onnx"))
