"""The axes that the `open` networks leave symbolic, and the shapes at which they are run."""

from dataclasses import dataclass

from bench.problem import Shape


@dataclass(frozen=True)
class OpenAxes:
    names: dict[int, str]
    # The first is the smallest that the network takes.
    shapes: list[Shape]


def pictures(*sizes: tuple[int, int, int]) -> OpenAxes:
    names = {0: "batch", 2: "height", 3: "width"}
    return OpenAxes(names, [(batch, 3, height, width) for batch, height, width in sizes])


def spectra(*sizes: tuple[int, int]) -> OpenAxes:
    return OpenAxes({0: "batch", 2: "frames"}, [(batch, 80, frames) for batch, frames in sizes])


PHOTOS = pictures(
    *[(1, 1, 1), (1, 33, 47), (3, 64, 64), (1, 97, 131), (2, 160, 160)],
    *[(1, 224, 224), (1, 225, 299), (1, 48, 640), (1, 360, 202), (1, 480, 640)],
)
OPEN_AXES = {
    "open_resnet18": PHOTOS,
    "open_mobilenet_v2": PHOTOS,
    "open_deeplab_v3": PHOTOS,
    # Its skip connections need multiples of 8.
    "open_unet": pictures(
        *[(1, 8, 8), (1, 24, 40), (3, 64, 64), (1, 104, 136), (2, 128, 128)],
        *[(1, 256, 256), (1, 232, 296), (1, 48, 640), (1, 360, 200), (1, 384, 512)],
    ),
    "open_vocoder": spectra(
        *[(1, 1), (1, 7), (3, 32), (1, 61), (1, 128)],
        *[(2, 100), (1, 199), (1, 256), (1, 517), (1, 1000)],
    ),
    "open_speech_encoder": spectra(
        *[(1, 1), (1, 7), (3, 64), (1, 201), (2, 300)],
        *[(1, 500), (1, 777), (1, 1024), (1, 1999), (1, 3000)],
    ),
    "open_vit_small": OpenAxes({0: "batch"}, [(batch, 3, 224, 224) for batch in range(1, 11)]),
}
