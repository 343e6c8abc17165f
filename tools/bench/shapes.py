"""The axes that the `open` and `served` networks leave symbolic, and the sizes that are run."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench.problem import Shape

# A number for each fixed axis, and a name for each open one.
Axes = tuple[int | str, ...]


@dataclass(frozen=True)
class OpenAxes:
    inputs: dict[str, Axes]
    # Each has a number for each name, in the order in which the names first appear.
    sizes: Sequence[Shape]
    # The sizes at which an exporter traces the network, where they are not its usual ones.
    example: Shape = ()

    def open_axes(self, name: str) -> dict[int, str]:
        return {
            place: axis for place, axis in enumerate(self.inputs[name]) if isinstance(axis, str)
        }

    def shapes(self, size: Shape) -> dict[str, Shape]:
        names = dict.fromkeys(
            axis for name in self.inputs for axis in self.open_axes(name).values()
        )
        numbers = dict(zip(names, size, strict=True))
        return {
            name: tuple(numbers[axis] if isinstance(axis, str) else axis for axis in axes)
            for name, axes in self.inputs.items()
        }


PICTURE: Axes = ("batch", 3, "height", "width")
SPECTRUM: Axes = ("batch", 80, "frames")

# The first size is the smallest that the network takes.
PHOTOS = OpenAxes(
    {"input": PICTURE},
    [
        *[(1, 1, 1), (1, 33, 47), (3, 64, 64), (1, 97, 131), (2, 160, 160)],
        *[(1, 224, 224), (1, 225, 299), (1, 48, 640), (1, 360, 202), (1, 480, 640)],
    ],
)
OPEN_AXES = {
    "open_resnet18": PHOTOS,
    "open_mobilenet_v2": PHOTOS,
    "open_deeplab_v3": PHOTOS,
    # Its skip connections need multiples of 8.
    "open_unet": OpenAxes(
        {"input": PICTURE},
        [
            *[(1, 8, 8), (1, 24, 40), (3, 64, 64), (1, 104, 136), (2, 128, 128)],
            *[(1, 256, 256), (1, 232, 296), (1, 48, 640), (1, 360, 200), (1, 384, 512)],
        ],
    ),
    "open_vocoder": OpenAxes(
        {"input": SPECTRUM},
        [
            *[(1, 1), (1, 7), (3, 32), (1, 61), (1, 128)],
            *[(2, 100), (1, 199), (1, 256), (1, 517), (1, 1000)],
        ],
    ),
    "open_speech_encoder": OpenAxes(
        {"input": SPECTRUM},
        [
            *[(1, 1), (1, 7), (3, 64), (1, 201), (2, 300)],
            *[(1, 500), (1, 777), (1, 1024), (1, 1999), (1, 3000)],
        ],
    ),
    "open_vit_small": OpenAxes(
        {"input": ("batch", 3, 224, 224)}, [(batch,) for batch in range(1, 11)]
    ),
}

WHISPER_CACHE: dict[str, Axes] = {
    f"past_key_values.{layer}.{side}.{part}": ("batch_size", 6, length, 64)
    for layer in range(4)
    for side, length in [("decoder", "past_length"), ("encoder", "encoder_length")]
    for part in ("key", "value")
}
TOKENS: Axes = ("batch_size", "sequence_length")
PIXELS: dict[str, Axes] = {"pixel_values": ("batch_size", 3, "height", "width")}
SERVED_AXES = {
    "served_wav2vec2": OpenAxes(
        {"input_values": TOKENS},
        [(1, 4000), (1, 16000), (1, 80000), (4, 16000), (64, 1600)],
        example=(2, 4000),
    ),
    "served_minilm": OpenAxes(
        dict.fromkeys(["input_ids", "attention_mask", "token_type_ids"], TOKENS),
        [(1, 8), (1, 128), (1, 512), (8, 64), (64, 16)],
    ),
    "served_whisper_encoder": OpenAxes(
        {"input_features": ("batch_size", 80, 3000)}, [(1,), (2,)], example=(2,)
    ),
    "served_whisper_decoder": OpenAxes(
        {"input_ids": TOKENS} | WHISPER_CACHE,
        [(1, 4, 0, 1500), (1, 1, 4, 1500), (1, 1, 400, 1500), (5, 1, 32, 1500), (64, 1, 16, 250)],
        example=(2, 3, 5, 7),
    ),
    "served_dinov2": OpenAxes(
        PIXELS,
        [(1, 98, 154), (1, 224, 224), (1, 448, 448), (4, 224, 224), (64, 42, 42)],
        example=(2, 56, 84),
    ),
    "served_detr": OpenAxes(
        PIXELS, [(1, 224, 320), (1, 480, 640), (4, 224, 224), (64, 32, 32)], example=(2, 64, 96)
    ),
}
