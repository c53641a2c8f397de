"""Export trained Hugging Face models and torchvision's families, as case folders.

onnxruntime makes the outputs. A case that is already there is kept.
"""

import argparse
import json
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import onnxruntime
import timm
import torch
import torchvision
import transformers

from .make_bench_models import Network, calibrated

Inputs = dict[str, torch.Tensor]
Writer = Callable[[Path], Inputs]
"""Writes a model to the path, and returns inputs for it."""


class Adapter(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """Gives a model the interface that ONNX needs: tensors in, and tensors out."""

    def __init__(self, model: torch.nn.Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self.model = model
        self.call = call
        self.eval()

    def forward(self, *inputs: torch.Tensor) -> object:
        return self.call(self.model, *inputs)


def minilm(path: Path) -> Inputs:
    published = huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    shutil.copyfile(published, path)
    positions = torch.arange(24).expand(2, -1)
    return {
        "input_ids": torch.randint(1000, 30000, (2, 24)),
        "attention_mask": (positions < torch.tensor([[24], [17]])).long(),
        "token_type_ids": (positions >= 10).long(),
    }


def resnet18() -> Network:
    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True)
    return model.eval(), {"image": torch.randn(1, 3, 224, 224)}


def vit() -> Network:
    model = transformers.ViTForImageClassification.from_pretrained("google/vit-base-patch16-224")
    inputs = {"pixel_values": torch.randn(1, 3, 224, 224)}
    return Adapter(model, lambda model, pixels: model(pixels).logits), inputs


def detr() -> Network:
    model = transformers.DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    mask = torch.ones(1, 160, 224, dtype=torch.int64)
    mask[..., 180:] = 0
    inputs = {"pixel_values": torch.randn(1, 3, 160, 224), "pixel_mask": mask}
    return Adapter(model, lambda model, *inputs: model(*inputs)[:2]), inputs


def whisper_encoder() -> Network:
    model = transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder
    inputs = {"input_features": torch.randn(1, 80, 3000) / 2}
    return Adapter(model, lambda model, features: model(features).last_hidden_state), inputs


def flat_cache(cache: transformers.DynamicCache) -> list[torch.Tensor]:
    return [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]


def distilgpt2_step() -> Network:
    def step(
        model: torch.nn.Module, token: torch.Tensor, mask: torch.Tensor, *past: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        cache = transformers.DynamicCache()
        for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys, values, layer)
        logits = model(token, attention_mask=mask, past_key_values=cache).logits
        return logits, *flat_cache(cache)

    model = transformers.GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2")
    tokens = torch.randint(0, 50000, (1, 8))
    mask = (torch.arange(8) >= 2).long()[None]
    past = flat_cache(model(tokens[:, :-1], attention_mask=mask[:, :-1]).past_key_values)
    inputs = {"input_ids": tokens[:, -1:], "attention_mask": mask}
    return Adapter(model, step), inputs | {f"past_{i}": tensor for i, tensor in enumerate(past)}


def classifier(name: str, side: int = 64, **options: object) -> Network:
    model = torchvision.models.get_model(name, **options)
    # Some heads and residual scales start at or near zero, which would hide what feeds them.
    for parameter in model.parameters():
        if parameter.abs().max() < 1e-5:
            torch.nn.init.normal_(parameter, std=0.1)
    return calibrated(model, side)


def segmenter(name: str) -> Network:
    model, inputs = classifier(name, 96, weights_backbone=None)
    return Adapter(model, lambda model, image: model(image)["out"]), inputs


def ssdlite() -> Network:
    model = torchvision.models.detection.ssdlite320_mobilenet_v3_large(
        weights_backbone=None, num_classes=4, detections_per_img=20
    )
    # In training the whole detector wants targets, so only its layers are calibrated.
    calibrated(Adapter(model, lambda m, x: m.head(list(m.backbone(x).values()))), 320)
    detector = Adapter(model, lambda model, image: tuple(model([image])[0].values()))
    return detector, {"image": torch.rand(3, 240, 320)}


TRAINED = [resnet18, distilgpt2_step, detr, whisper_encoder, vit]

# The smallest member of each family.
CLASSIFIERS: dict[str, dict[str, Any]] = {
    "alexnet": {"side": 224},
    "convnext_tiny": {},
    "densenet121": {},
    "efficientnet_b0": {},
    "efficientnet_v2_s": {},
    "googlenet": {"aux_logits": False, "init_weights": False},
    "inception_v3": {"side": 139, "aux_logits": False, "init_weights": False},
    "maxvit_t": {"side": 224},
    "mnasnet0_5": {},
    "mobilenet_v2": {},
    "mobilenet_v3_small": {},
    "regnet_x_400mf": {},
    "regnet_y_400mf": {},
    "resnet18": {},
    "resnext50_32x4d": {},
    "shufflenet_v2_x0_5": {},
    "squeezenet1_1": {},
    "swin_t": {},
    "swin_v2_t": {},
    "vgg11": {"side": 224},
    "vit_b_32": {"image_size": 64},
    "wide_resnet50_2": {},
}

SEGMENTERS = ["fcn_resnet50", "deeplabv3_mobilenet_v3_large", "lraspp_mobilenet_v3_large"]


def exported(build: Callable[[], Network], path: Path, dynamo: bool = False) -> Inputs:
    model, inputs = build()
    arguments = tuple(inputs.values())
    torch.onnx.export(model, arguments, path, input_names=list(inputs), dynamo=dynamo)
    return inputs


def writers() -> Iterator[tuple[str, Writer]]:
    yield "minilm_published", minilm
    for build in TRAINED:
        yield f"{build.__name__}_torchscript", partial(exported, build)
        yield f"{build.__name__}_dynamo", partial(exported, build, dynamo=True)
    yield "ssdlite", partial(exported, ssdlite)
    for name in SEGMENTERS:
        yield name, partial(exported, partial(segmenter, name))
    for name, options in CLASSIFIERS.items():
        yield name, partial(exported, partial(classifier, name, **options))


def make_case(write: Writer, folder: Path) -> None:
    """case.json comes last, so a folder that has one is whole."""
    torch.manual_seed(0)
    folder.mkdir(parents=True, exist_ok=True)
    with torch.no_grad():
        feeds = {name: tensor.numpy() for name, tensor in write(folder / "model.onnx").items()}
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    outputs = onnxruntime.InferenceSession(folder / "model.onnx", settings).run(None, feeds)
    if not all(np.isfinite(output).all() and output.std() > 0 for output in outputs):
        raise ValueError(f"{folder.name} has an output that would test nothing")
    for kind, arrays in ("input", feeds.values()), ("output", outputs):
        for index, array in enumerate(arrays):
            np.save(folder / f"{kind}_{index}.npy", array)
    options = ["--weights", "file"]
    for name, array in feeds.items():
        options += ["--shape", f"{name}={'x'.join(map(str, array.shape))}"]
    reference = f"onnxruntime {onnxruntime.__version__}"
    case = {"format": "onnx", "reference": reference, "options": options}
    (folder / "case.json").write_text(json.dumps(case, indent=1) + "\n")


def main() -> None:
    cases = dict(writers())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="folder to write the cases into")
    parser.add_argument("names", nargs="*", help=f"default: all of {', '.join(cases)}")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.backends.mha.set_fastpath_enabled(False)  # Its fused operator cannot be exported.
    for name in options.names or cases:
        if not (options.out / name / "case.json").exists():
            print(f"Exporting {name}", flush=True)
            make_case(cases[name], options.out / name)


if __name__ == "__main__":
    main()
