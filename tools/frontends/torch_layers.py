"""PyTorch layers to export. Each follows a convolution, as it would in a network."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

Shape = tuple[int, ...]
CHANNELS = 8


class Block(nn.Module):
    """Calls `function` with the input and then the parts."""

    def __init__(self, function: Callable[..., Tensor], *parts: nn.Module) -> None:
        super().__init__()
        self.function = function
        self.parts = nn.ModuleList(parts)

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x, *self.parts)


@dataclass(frozen=True)
class Layer:
    build: Callable[[], nn.Module]
    spatial: Shape = (12, 10)
    # The axes of the input whose sizes the export leaves open.
    open_axes: Shape = ()

    def make(self) -> tuple[nn.Module, Tensor]:
        torch.manual_seed(0)
        stem = (nn.Conv1d, nn.Conv2d, nn.Conv3d)[len(self.spatial) - 1](3, CHANNELS, 1)
        net = nn.Sequential(stem, self.build()).eval()
        for name, tensor in net.state_dict().items():
            if tensor.dim() == 1 and tensor.is_floating_point():
                tensor.uniform_(0.5 if name.endswith("var") else -1, 1)
        return net, 3 * torch.randn(2, 3, *self.spatial)


def call(function: Callable[[Tensor], Tensor], open_axes: Shape = ()) -> Layer:
    return Layer(lambda: Block(function), open_axes=open_axes)


def resize(**options: object) -> Layer:
    return call(lambda x: functional.interpolate(x, **options))


def tokens(x: Tensor) -> Tensor:
    return x.flatten(2).transpose(1, 2)


def conv(size: int = 3, **options: object) -> nn.Module:
    return nn.Conv2d(CHANNELS, CHANNELS, size, **options)


def squeeze_excite() -> nn.Module:
    gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), conv(1), nn.SiLU(), conv(1), nn.Sigmoid())
    return Block(lambda x, scale: x * scale(x), gate)


def classifier() -> nn.Module:
    return nn.Sequential(
        conv(stride=2, padding=1),
        nn.BatchNorm2d(CHANNELS),
        nn.ReLU(),
        nn.MaxPool2d(3, 2, 1),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(CHANNELS, 5),
        nn.Softmax(1),
    )


def decoder() -> nn.Module:
    return nn.Sequential(
        nn.ConvTranspose2d(CHANNELS, 4, 4, 2, 1),
        nn.GroupNorm(2, 4),
        nn.Mish(),
        nn.Upsample(scale_factor=2),
        nn.ReflectionPad2d(1),
        nn.Conv2d(4, 2, 3),
        nn.AvgPool2d(3, 2, 1, count_include_pad=False),
    )


LAYERS: dict[str, Layer] = {
    "classifier": Layer(classifier),
    "decoder": Layer(decoder, (6, 5)),
    "conv_strided": Layer(lambda: conv(stride=(2, 3), padding=(1, 0))),
    "conv_dilated": Layer(lambda: conv(dilation=2, padding=2)),
    "conv_grouped": Layer(lambda: conv(groups=2, padding=1)),
    "conv_depthwise": Layer(lambda: conv(5, groups=CHANNELS, stride=2, padding=2)),
    "conv_multiplier": Layer(lambda: nn.Conv2d(CHANNELS, 2 * CHANNELS, 3, groups=CHANNELS)),
    "conv_same": Layer(lambda: conv(4, padding="same")),
    "conv_circular": Layer(lambda: conv(padding=1, padding_mode="circular")),
    "conv_1d": Layer(lambda: nn.Conv1d(CHANNELS, 4, 5, 2, 2), (20,)),
    "conv_1d_grouped": Layer(lambda: nn.Conv1d(CHANNELS, 4, 3, groups=2), (20,)),
    "conv_3d": Layer(lambda: nn.Conv3d(CHANNELS, 4, 3, padding=1), (4, 6, 5)),
    "transposed_1d": Layer(lambda: nn.ConvTranspose1d(CHANNELS, 4, 8, 4, 2), (20,)),
    "transposed_2d": Layer(lambda: nn.ConvTranspose2d(CHANNELS, 4, 3, 2, 1, output_padding=1)),
    "transposed_grouped": Layer(lambda: nn.ConvTranspose2d(CHANNELS, 4, 4, 2, 1, groups=2)),
    "transposed_dilated": Layer(lambda: nn.ConvTranspose2d(CHANNELS, 4, 3, 3, dilation=2)),
    "transposed_3d": Layer(lambda: nn.ConvTranspose3d(CHANNELS, 4, 2, 2), (3, 4, 5)),
    "max_pool": Layer(lambda: nn.MaxPool2d(2)),
    "max_pool_ceil": Layer(lambda: nn.MaxPool2d(3, 2, ceil_mode=True)),
    "max_pool_1d": Layer(lambda: nn.MaxPool1d(3, 2, 1), (20,)),
    "max_pool_3d": Layer(lambda: nn.MaxPool3d(2), (4, 6, 6)),
    "average_pool": Layer(lambda: nn.AvgPool2d(3, 2, 1)),
    "average_pool_ceil": Layer(lambda: nn.AvgPool2d(3, 2, ceil_mode=True)),
    "adaptive_average": Layer(lambda: nn.AdaptiveAvgPool2d((5, 3))),
    "adaptive_max": Layer(lambda: nn.AdaptiveMaxPool2d((3, 2))),
    "layer_norm": Layer(lambda: nn.LayerNorm((12, 10))),
    "instance_norm": Layer(lambda: nn.InstanceNorm2d(CHANNELS, affine=True)),
    "rms_norm": Layer(lambda: nn.RMSNorm(10)),
    "response_norm": Layer(lambda: nn.LocalResponseNorm(3, 0.1)),
    "normalize": call(functional.normalize),
    "deviation": call(lambda x: x.std((2, 3))),
    "log_softmax": Layer(lambda: nn.LogSoftmax(1)),
    "log_sum_exp": call(lambda x: x.logsumexp(1)),
    "arg_max": call(lambda x: x.argmax(1)),
    "channel_statistics": call(lambda x: torch.stack([x.mean(1), x.amax(1), x.amin(1)], 1)),
    "relu6": Layer(nn.ReLU6),
    "leaky_relu": Layer(nn.LeakyReLU),
    "prelu": Layer(lambda: nn.PReLU(CHANNELS)),
    "elu": Layer(nn.ELU),
    "gelu": Layer(nn.GELU),
    "gelu_tanh": Layer(lambda: nn.GELU("tanh")),
    "hard_swish": Layer(nn.Hardswish),
    "softplus": Layer(nn.Softplus),
    "log_sigmoid": Layer(nn.LogSigmoid),
    "glu": Layer(lambda: nn.GLU(1)),
    "signed_log": call(lambda x: x.sign() * x.abs().log1p()),
    "mask": call(lambda x: x.masked_fill((x > 1) | (x < -1), 0.5)),
    "arc_tangent": call(torch.atan),
    "nearest": resize(scale_factor=1.5),
    "bilinear": resize(scale_factor=2, mode="bilinear"),
    "bilinear_corners": resize(size=(17, 7), mode="bilinear", align_corners=True),
    "bicubic": resize(scale_factor=2, mode="bicubic"),
    "grid_sample": call(lambda x: functional.grid_sample(x, x[:, :2].permute(0, 2, 3, 1).tanh())),
    "pixel_shuffle": Layer(lambda: nn.PixelShuffle(2)),
    "pixel_unshuffle": Layer(lambda: nn.PixelUnshuffle(2)),
    "channel_shuffle": call(lambda x: x.unflatten(1, (2, 4)).transpose(1, 2).flatten(1, 2)),
    "replicate_pad": Layer(lambda: nn.ReplicationPad2d((1, 2, 0, 3))),
    "constant_pad": Layer(lambda: nn.ConstantPad2d((2, -1, 0, 1), 1.5)),
    "focus": call(lambda x: torch.cat([x[..., ::2, ::2], x[..., 1::2, 1::2]], 1)),
    "flip_and_roll": call(lambda x: x.flip(3).roll((2, -3), (2, 3))),
    "repeat": call(lambda x: x.repeat(1, 2, 1, 3)),
    "gram_matrix": call(lambda x: torch.einsum("nchw,ndhw->ncd", x, x)),
    "squeeze_excite": Layer(squeeze_excite),
    "attention": Layer(
        lambda: Block(
            lambda x, attend: attend(tokens(x), tokens(x), tokens(x))[0],
            nn.MultiheadAttention(CHANNELS, 2, batch_first=True),
        )
    ),
    "open_batch": Layer(classifier, open_axes=(0,)),
    "open_image": Layer(classifier, open_axes=(2, 3)),
    "open_transposed": Layer(lambda: nn.ConvTranspose2d(CHANNELS, 4, 4, 2, 1), open_axes=(2, 3)),
    "open_nearest": call(lambda x: functional.interpolate(x, scale_factor=2), open_axes=(2, 3)),
}

# Those that also go through TOSA.
TOSA_LAYERS = [
    "classifier",
    "conv_strided",
    "conv_grouped",
    "conv_depthwise",
    "conv_3d",
    "transposed_2d",
    "max_pool_ceil",
    "average_pool",
    "layer_norm",
    "gelu",
    "hard_swish",
    "bilinear",
    "focus",
    "squeeze_excite",
    "attention",
]
