"""Models that only ONNX Runtime can run whole, with an input for each.

They come from the model hub, from the package silero-vad, and from torchvision.
"""

import json
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

from bench import zoo
from bench.picture import make_image

Feed: TypeAlias = dict[str, NDArray[Any]]

VOICE = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
PHONEMES = "ðə kwˈɪk bɹˈaʊn fˈɑːks dʒˈʌmps ˌoʊvɚ ðə lˈeɪzi dˈɑːɡ."  # noqa: RUF001


def find_detector(name: str) -> tuple[Path, Feed]:
    if not zoo.path_of(name).exists():
        zoo.export("make_detectors", [name])
    return zoo.path_of(name), {"image": make_image()}


def find_piper() -> tuple[Path, Feed]:
    """Its noise is off, so that two runs agree."""
    repository, file = VOICE
    settings = json.loads(Path(hf_hub_download(repository, f"{file}.json")).read_text())
    ids = [settings["phoneme_id_map"][each][0] for each in "_".join(f"^{PHONEMES}$")]
    return Path(hf_hub_download(repository, file)), {
        "input": np.array([ids]),
        "input_lengths": np.array([len(ids)]),
        "scales": np.array([0, 1, 0], np.float32),
    }


def find_kokoro() -> tuple[Path, Feed]:
    """It says "hello world" in a seeded voice."""
    random = np.random.default_rng(0)
    return Path(hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx")), {
        "input_ids": np.array([[0, 50, 83, 54, 156, 57, 135, 16, 65, 156, 87, 158, 54, 46, 4, 0]]),
        "style": random.normal(0, 0.01, (1, 256)).astype(np.float32),
        "speed": np.ones(1, np.float32),
    }


def split_kokoro(path: Path) -> tuple[bytes, bytes]:
    """A model that gives the spectrum of Kokoro's source, and one that is given it.

    Its phases are angles of sums over all samples. They magnify the last bit so much that ONNX
    Runtime's own levels of optimization give different waves. The second model also gives the
    pitch, from which the source is made.
    """
    model, spectrum = onnx.load(path), "/decoder/decoder/generator/Concat_3_output_0"
    model.graph.output.add().name = spectrum
    first = model.SerializeToString()
    model.graph.output[-1].name = "/encoder/F0_proj/Conv_output_0"
    for node in model.graph.node:
        node.input[:] = ["spectrum" if name == spectrum else name for name in node.input]
    model.graph.input.append(onnx.helper.make_tensor_value_info("spectrum", 1, [1, 22, "frames"]))
    return first, model.SerializeToString()


def find_silero() -> tuple[Path, Feed]:
    random = np.random.default_rng(0)
    return Path(str(distribution("silero-vad").locate_file("silero_vad/data/silero_vad.onnx"))), {
        "input": random.normal(0, 0.1, (1, 576)).astype(np.float32),
        "state": random.normal(0, 0.1, (2, 1, 128)).astype(np.float32),
        "sr": np.array(16000),
    }


MODELS: dict[str, Callable[[], tuple[Path, Feed]]] = {
    "ssdlite": lambda: find_detector("ssdlite"),
    "retinanet": lambda: find_detector("retinanet"),
    "faster_rcnn": lambda: find_detector("faster_rcnn"),
    "mask_rcnn": lambda: find_detector("mask_rcnn"),
    "piper": find_piper,
    "kokoro": find_kokoro,
    "silero_vad": find_silero,
}
