"""Export trained models from Hugging Face to ONNX: python -m bench.make_served OUT_DIR NAME ...

Needs what make_deployed.py needs, and transformers. Each model has the inputs and the open axes
that its published exports have.
"""

import shutil
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import timm
import torch
import transformers
from huggingface_hub import hf_hub_download
from torch import Tensor, nn

from bench.shapes import SERVED_AXES, WHISPER_CACHE


class Outputs(nn.Module):
    """Some named outputs of a model that takes one tensor."""

    def __init__(self, model: nn.Module, names: Sequence[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, x: Tensor) -> list[Tensor]:
        results = self.model(x)
        return [results[name] for name in self.names]


class DecoderStep(nn.Module):
    """Whisper's decoder, with the keys and values of earlier tokens and of the audio."""

    def __init__(self, model: transformers.WhisperForConditionalGeneration) -> None:
        super().__init__()
        self.decoder, self.head = model.model.decoder, model.proj_out

    def forward(self, tokens: Tensor, *cache: Tensor) -> list[Tensor]:
        layers = [cache[first : first + 4] for first in range(0, len(cache), 4)]
        # The audio's states are only looked at for being there, as the cache has their keys.
        step = self.decoder(
            tokens,
            encoder_hidden_states=cache[2],
            past_key_values=transformers.EncoderDecoderCache.from_legacy_cache(layers),
        )
        present = step.past_key_values.to_legacy_cache()
        return [self.head(step.last_hidden_state), *(x for layer in present for x in layer[:2])]


def export(model: nn.Module, outputs: Sequence[str], path: Path) -> None:
    axes = SERVED_AXES[path.stem]
    examples = [
        torch.ones(shape, dtype=torch.int64) if name.endswith("_ids") else torch.randn(shape)
        for name, shape in axes.shapes(axes.example).items()
    ]
    torch.onnx.export(
        model.eval(),
        tuple(examples),
        str(path),
        input_names=list(axes.inputs),
        output_names=list(outputs),
        dynamic_axes={name: axes.open_axes(name) for name in axes.inputs},
        opset_version=17,
        dynamo=False,
    )


def export_whole(kind: str, source: str, outputs: Sequence[str], path: Path) -> None:
    export(Outputs(getattr(transformers, kind).from_pretrained(source), outputs), outputs, path)


def load_whisper() -> transformers.WhisperForConditionalGeneration:
    return transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")


def export_encoder(path: Path) -> None:
    outputs = ["last_hidden_state"]
    export(Outputs(load_whisper().model.encoder, outputs), outputs, path)


def export_decoder(path: Path) -> None:
    own = [name for name in WHISPER_CACHE if "decoder" in name]
    outputs = ["logits", *(name.replace("past_key_values", "present") for name in own)]
    export(DecoderStep(load_whisper()), outputs, path)


def export_detr(path: Path) -> None:
    # The checkpoint has the backbone's weights, so it need not fetch others first.
    model = transformers.DetrForObjectDetection.from_pretrained(
        "facebook/detr-resnet-50", use_pretrained_backbone=False
    )
    outputs = ["logits", "pred_boxes"]
    export(Outputs(model, outputs), outputs, path)


def download(source: str, path: Path) -> None:
    shutil.copyfile(hf_hub_download(source, "onnx/model.onnx"), path)


def export_classifier(source: str, path: Path) -> None:
    model, image = timm.create_model(source, pretrained=True), torch.randn(1, 3, 224, 224)
    torch.onnx.export(model.eval(), (image,), str(path), opset_version=17, dynamo=False)


SERVED: dict[str, Callable[[Path], None]] = {
    "served_wav2vec2": partial(
        export_whole, "Wav2Vec2ForCTC", "facebook/wav2vec2-base-960h", ["logits"]
    ),
    "served_minilm": partial(download, "Xenova/all-MiniLM-L6-v2"),
    "served_whisper_encoder": export_encoder,
    "served_whisper_decoder": export_decoder,
    "served_dinov2": partial(
        export_whole, "Dinov2Model", "facebook/dinov2-small", ["last_hidden_state"]
    ),
    "served_detr": export_detr,
}
# These have fixed sizes, and are there to be quantized.
TRAINED: dict[str, Callable[[Path], None]] = {
    "trained_resnet50": partial(export_classifier, "resnet50.a1_in1k"),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for network in sys.argv[2:]:
        (SERVED | TRAINED)[network](Path(sys.argv[1], f"{network}.onnx"))
