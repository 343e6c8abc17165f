"""Exports torchvision's detectors with their post-processing, for images of any size.

    python -m bench.make_detectors FOLDER NAME...

The backbone has trained weights. The heads have seeded ones, which are scaled so that they find
about as many objects in the image as trained ones do in a photograph.
"""

import math
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import timm
import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle
from torchvision.models import detection, mobilenet_v3_large

from bench.picture import make_image

SIZES = {"min_size": 384, "max_size": 512, "weights_backbone": None}
PROPOSALS = {"rpn_post_nms_top_n_test": 300}
# The scores that pass the threshold, before overlapping boxes are dropped.
CANDIDATES = 12
THRESHOLD = 0.05
CLASSES = 91


def make_ssdlite() -> nn.Module:
    net = detection.ssdlite320_mobilenet_v3_large(weights_backbone=None, score_thresh=THRESHOLD)
    # Without trained weights, torchvision halves the last layers of the backbone.
    net.backbone = detection.ssdlite._mobilenet_extractor(mobilenet_v3_large(), 6, nn.BatchNorm2d)
    net.head = detection.ssdlite.SSDLiteHead(
        [672, 960, 512, 256, 256, 128], [6] * 6, CLASSES, nn.BatchNorm2d
    )
    return net


DETECTORS: dict[str, Callable[[], nn.Module]] = {
    "ssdlite": make_ssdlite,
    "retinanet": lambda: detection.retinanet_resnet50_fpn(**SIZES),
    "faster_rcnn": lambda: detection.fasterrcnn_resnet50_fpn(**SIZES, **PROPOSALS),
    "mask_rcnn": lambda: detection.maskrcnn_resnet50_fpn(**SIZES, **PROPOSALS),
}


def load_backbone(net: nn.Module) -> nn.Module:
    """timm's classifiers have the same tensors in the same order, under other names."""
    is_resnet = hasattr(net.backbone, "body")
    body = net.backbone.body if is_resnet else net.backbone.features
    source = "resnet50.a1_in1k" if is_resnet else "mobilenetv3_large_100.ra_in1k"
    trained = timm.create_model(source, pretrained=True).state_dict()
    body.load_state_dict(dict(zip(body.state_dict(), trained.values(), strict=False)))
    return body


def scale_heads(net: nn.Module, body: nn.Module, image: Tensor) -> None:
    """Gives each layer a small bias, and a variance of 1, or less where it moves a box."""
    hooks: dict[nn.Module, tuple[RemovableHandle, float]] = {}

    def normalize(layer: nn.Module, _inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        hook, deviation = hooks[layer]
        hook.remove()
        scale = deviation / output.std()
        layer.weight *= scale
        if layer.bias is None:
            return output * scale
        layer.bias.normal_(0, 0.1 * deviation)
        return output * scale + layer.bias.reshape(-1, *[1] * (output.dim() - 2))

    for name, layer in net.named_modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d | nn.Linear):
            if layer in body.modules():
                continue
            if layer.bias is not None:
                layer.bias.zero_()
            moves_boxes = "bbox" in name or "regression_head.module_list" in name
            hooks[layer] = layer.register_forward_hook(normalize), 0.2 if moves_boxes else 1.0
    net([image])


def set_bias(net: nn.Module, image: Tensor) -> None:
    """Lowers the scores until CANDIDATES of them pass the threshold."""
    is_two_stage = hasattr(net, "roi_heads")
    head = net.roi_heads.box_predictor.cls_score if is_two_stage else net.head.classification_head
    seen = []
    with head.register_forward_hook(lambda _layer, _inputs, output: seen.append(output)):
        net([image])
    logits = seen[0].reshape(-1, CLASSES)
    if isinstance(net, detection.RetinaNet):
        last = logits.flatten().topk(CANDIDATES + 1).values[-2:].mean()
        head.cls_logits.bias += math.log(THRESHOLD / (1 - THRESHOLD)) - last
        return
    layers = [head] if is_two_stage else [each[-1] for each in head.module_list]
    while (logits.softmax(1)[:, 1:] > THRESHOLD).sum() > CANDIDATES:
        logits[:, 0] += 0.05
        for layer in layers:
            layer.bias[::CLASSES] += 0.05


def export(folder: Path, name: str, image: Tensor) -> None:
    torch.manual_seed(0)
    net = DETECTORS[name]().eval()
    with torch.no_grad():
        scale_heads(net, load_backbone(net), image)
        set_bias(net, image)
        (found,) = net([image])
        torch.onnx.export(
            net,
            ([image],),
            str(folder / f"{name}.onnx"),
            input_names=["image"],
            output_names=list(found),
            dynamic_axes={"image": {1: "height", 2: "width"}} | {k: {0: "found"} for k in found},
            opset_version=17,
            dynamo=False,
        )
    print(f"{name} finds {len(found['scores'])} objects")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    for detector in sys.argv[2:]:
        export(Path(sys.argv[1]), detector, torch.from_numpy(make_image()))
