"""Exports PyTorch models with both exporters: export_models.py FOLDER [--zoo].

Each is written as NAME.EXPORTER.onnx, unless that exists. The small ones are written again with a
symbolic batch, as NAME.batch.EXPORTER.onnx. Needs torch, torchvision, onnx and onnxscript.
"""

import math
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision import models
from torchvision.models.convnext import CNBlockConfig

from bench.make_zoo import ZOO, calibrate

Shapes = list[tuple[int, ...]]
Recipe = tuple[Callable[[], nn.Module], Shapes]


class Function(nn.Module):
    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x)


class UNetBlock(nn.Module):
    """A diffusion model's residual block, with its sinusoidal timestep embedding."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(16, 32), nn.SiLU(), nn.Linear(32, 48))
        self.first = nn.Sequential(nn.GroupNorm(4, 16), nn.SiLU(), nn.Conv2d(16, 24, 3, padding=1))
        self.norm = nn.GroupNorm(8, 24)
        self.second = nn.Sequential(nn.SiLU(), nn.Dropout(), nn.Conv2d(24, 24, 3, padding=1))
        self.skip = nn.Conv2d(16, 24, 1)

    def forward(self, x: Tensor, timestep: Tensor) -> Tensor:
        angles = timestep[:, None] * torch.exp(-math.log(10000) * torch.arange(8) / 8)[None]
        embedding = self.embed(torch.cat([angles.sin(), angles.cos()], dim=-1))
        scale, shift = embedding[:, :, None, None].chunk(2, dim=1)
        y = self.second(self.norm(self.first(x)) * (1 + scale) + shift) + self.skip(x)
        return functional.interpolate(y, scale_factor=2)


class YoloHead(nn.Module):
    """Decodes boxes at two scales from distributions over distances, as YOLOv8 does."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.Sequential(nn.Conv2d(8, 8, 3, 2, 1), nn.BatchNorm2d(8), nn.SiLU())
        self.heads = nn.ModuleList(nn.Conv2d(8, 4 * 4 + 3, 1) for _ in range(2))
        self.expectation = nn.Conv2d(4, 1, 1, bias=False)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        maps = [head(level) for head, level in zip(self.heads, (x, self.down(x)), strict=True)]
        grids = []
        for level in maps:
            axes = [torch.arange(size, dtype=x.dtype) + 0.5 for size in level.shape[2:]]
            grids.append(torch.stack(torch.meshgrid(*axes, indexing="ij")).view(2, -1))
        anchors = torch.cat(grids, 1)
        batch = x.shape[0]
        boxes, classes = torch.cat([m.view(batch, 19, -1) for m in maps], 2).split((16, 3), 1)
        distances = self.expectation(boxes.view(batch, 4, 4, -1).transpose(1, 2).softmax(1))
        near, far = distances.view(batch, 4, -1).chunk(2, 1)
        return torch.cat((anchors - near, anchors + far, classes.sigmoid()), 1), classes.argmax(1)


def assign_slices(x: Tensor) -> Tensor:
    y = x.clone()
    y[:, 2:5] = x[:, :3] * 2
    y[..., ::2] = 0.5
    return y


def small_convnext() -> nn.Module:
    stages = [CNBlockConfig(8, 16, 1), CNBlockConfig(16, None, 1)]
    return models.ConvNeXt(stages, layer_scale=0.5, num_classes=10)


def layer(module: Callable[[], nn.Module]) -> Recipe:
    return module, [(2, 8, 12, 12)]


def function(body: Callable[[Tensor], Tensor]) -> Recipe:
    return layer(lambda: Function(body))


def resize(**options: object) -> Recipe:
    return function(lambda x: functional.interpolate(x, **options))


class Reader(nn.Module):
    """Takes the columns of an image as a sequence, as text recognizers do."""

    def __init__(self, kind: type[nn.RNNBase]) -> None:
        super().__init__()
        self.layers = kind(8, 6, num_layers=2, bidirectional=True, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x.mean(2).transpose(1, 2))[0]


class PixelAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer = nn.TransformerEncoderLayer(8, 2, 16, dropout=0, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.layer(x.flatten(2).transpose(1, 2)).transpose(1, 2).reshape(x.shape)


def attend_causally(x: Tensor) -> Tensor:
    return functional.scaled_dot_product_attention(x, x, x, is_causal=True)


def shift_windows(x: Tensor) -> Tensor:
    """Pads to whole windows, mixes within each, and crops again."""
    n, c, h, w = x.shape
    y = functional.pad(x, (0, (4 - w % 4) % 4, 0, (4 - h % 4) % 4)).roll((-2, -2), (2, 3))
    windows = y.reshape(n, c, y.shape[2] // 4, 4, y.shape[3] // 4, 4)
    return (windows - windows.mean((3, 5), keepdim=True)).reshape(y.shape)[:, :, :h, :w]


def warp(x: Tensor) -> Tensor:
    rows, columns = (torch.linspace(-1, 1, n) for n in x.shape[2:])
    grid = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1)
    return functional.grid_sample(x, grid + x[:, :2].permute(0, 2, 3, 1) / 9, align_corners=True)


def pyramid(x: Tensor) -> Tensor:
    small = functional.max_pool2d(x, 3, 2, ceil_mode=True)
    return x + functional.interpolate(small, size=x.shape[2:], mode="bilinear")


SMALL: dict[str, Recipe] = {
    "lstm": layer(lambda: Reader(nn.LSTM)),
    "gru": layer(lambda: Reader(nn.GRU)),
    "pixel_attention": layer(PixelAttention),
    "causal_attention": function(attend_causally),
    "shifted_windows": function(shift_windows),
    "warp": function(warp),
    "pyramid": function(pyramid),
    "gram": function(lambda x: torch.einsum("nchw,ndhw->ncd", x, x) / x[0, 0].numel()),
    "peaks": function(lambda x: x.flatten(2).topk(5)[0] + x.cumsum(3).logsumexp((2, 3))[..., None]),
    "unet_block": (UNetBlock, [(2, 16, 8, 8), (2,)]),
    "yolo_head": layer(YoloHead),
    "small_convnext": (small_convnext, [(2, 3, 32, 32)]),
    "weight_norm": layer(lambda: nn.utils.parametrizations.weight_norm(nn.Conv2d(8, 6, 3))),
    "bicubic": resize(scale_factor=2, mode="bicubic"),
    "bilinear_corners": resize(size=(17, 9), mode="bilinear", align_corners=True),
    "adaptive_pool": layer(lambda: nn.AdaptiveAvgPool2d((6, 4))),
    "pixel_shuffle": layer(lambda: nn.Sequential(nn.PixelShuffle(2), nn.PixelUnshuffle(3))),
    "indexing": function(lambda x: x[:, [5, 0, 2]][:, :, 1::3, -1].flip(1)),
    "paired_indexing": function(lambda x: x[:, :, [0, 3, 7], [1, 1, 4]]),
    "slice_assignment": function(assign_slices),
    "pads": layer(
        lambda: nn.Sequential(
            *(nn.Conv2d(8, 8, 3, padding=1, padding_mode=m) for m in ("reflect", "circular")),
            nn.ReplicationPad2d(2),
        )
    ),
}
CLASSIFIERS = (
    *("resnet18", "resnet50", "resnext50", "inception_v3"),
    *("mobilenet_v2", "efficientnet_b0", "shufflenet_v2", "densenet121"),
)
LARGE: dict[str, Recipe] = {
    **{name: (ZOO[name][0], [ZOO[name][1]]) for name in CLASSIFIERS},
    "convnext_tiny": (lambda: models.convnext_tiny(layer_scale=0.5), [(1, 3, 224, 224)]),
}
FORMS = {"": {}, ".batch": {0: "batch"}, ".open": {0: "batch", 2: "height", 3: "width"}}
# PyTorch refuses the first, and fixes a size within the others.
NOT_EXPORTED = {
    "adaptive_pool.open.torchscript",
    "pixel_attention.open.torchscript",
    "warp.open.dynamo",
}


def export(recipe: Recipe, path: Path, dynamo: bool, axes: dict[int, str]) -> None:
    build, shapes = recipe
    torch.manual_seed(0)
    model = build()
    inputs = tuple(torch.randn(shape) for shape in shapes)
    if len(shapes) == 1:
        calibrate(model, shapes[0])
    names = [f"x{index}" for index in range(len(inputs))]
    options = {}
    symbols = [{a: name for a, name in axes.items() if a < len(shape)} for shape in shapes]
    if axes and dynamo:
        automatic = torch.export.Dim.AUTO
        options["dynamic_shapes"] = [
            {a: name if a == 0 else automatic for a, name in own.items()} for own in symbols
        ]
    elif axes:
        options["dynamic_axes"] = dict(zip(names, symbols, strict=True))
    # An interrupted export must not leave a model behind, so that file is moved last.
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        staged = Path(scratch, path.name)
        torch.onnx.export(
            model.eval(), inputs, staged, input_names=names, dynamo=dynamo, verbose=False, **options
        )
        for file in sorted(Path(scratch).iterdir(), key=staged.__eq__):
            file.replace(path.parent / file.name)


def main(folder: Path, is_zoo: bool) -> None:
    warnings.simplefilter("ignore")
    folder.mkdir(parents=True, exist_ok=True)
    for name, recipe in (LARGE if is_zoo else SMALL).items():
        for form, axes in ({"": {}} if is_zoo else FORMS).items():
            for exporter in ("torchscript", "dynamo"):
                path = folder / f"{name}{form}.{exporter}.onnx"
                if not path.exists() and path.stem not in NOT_EXPORTED:
                    print("Exporting", path.name, flush=True)
                    export(recipe, path, exporter == "dynamo", axes)


if __name__ == "__main__":
    main(Path(sys.argv[1]), is_zoo="--zoo" in sys.argv)
