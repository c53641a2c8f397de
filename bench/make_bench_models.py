"""Export the benchmark networks to ONNX, as case folders.

The architectures are torchvision's and transformers' own. Weights are seeded
and random, with batch-norm statistics calibrated so that activations keep a
realistic scale: speed and memory do not depend on training.

Needs torch, torchvision, transformers and onnx.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import torchvision

Network = tuple[torch.nn.Module, dict[str, torch.Tensor]]


def calibrated(model: torch.nn.Module, side: int) -> Network:
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = None
            layer.reset_running_stats()
            torch.nn.init.uniform_(layer.weight, 0.4, 0.8)
            torch.nn.init.normal_(layer.bias, 0.3, 0.2)
    with torch.no_grad():
        model.train()(torch.randn(8, 3, side, side))
    return model.eval(), {"image": torch.randn(1, 3, side, side)}


def vision(name: str, side: int = 224, **options: object) -> Callable[[], Network]:
    return lambda: calibrated(torchvision.models.get_model(name, **options), side)


class Encoder(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """A BERT with the dimensions of all-MiniLM-L6-v2."""

    def __init__(self) -> None:
        from transformers import BertConfig, BertModel

        super().__init__()
        config = BertConfig(
            hidden_size=384,
            num_hidden_layers=6,
            num_attention_heads=12,
            intermediate_size=1536,
            attn_implementation="eager",
        )
        self.bert = BertModel(config, add_pooling_layer=False)

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.bert(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


def minilm() -> Network:
    mask = torch.ones(1, 128, dtype=torch.int64)
    mask[:, 100:] = 0
    return Encoder().eval(), {
        "input_ids": torch.randint(0, 30522, (1, 128)),
        "attention_mask": mask,
    }


NETWORKS: dict[str, Callable[[], Network]] = {
    "resnet50": vision("resnet50"),
    "resnet18": vision("resnet18"),
    "mobilenet_v2": vision("mobilenet_v2"),
    "mobilenet_v3_small": vision("mobilenet_v3_small"),
    "efficientnet_b0": vision("efficientnet_b0"),
    "squeezenet1_1": vision("squeezenet1_1"),
    "inception_v3": vision("inception_v3", 299, aux_logits=False, init_weights=False),
    "densenet121": vision("densenet121"),
    "shufflenet_v2": vision("shufflenet_v2_x1_0"),
    "minilm_l6": minilm,
}


def export(build: Callable[[], Network], folder: Path, batch: int) -> None:
    torch.manual_seed(0)
    model, inputs = build()
    folder.mkdir(parents=True, exist_ok=True)
    # The items of a batch differ, so that an engine which mixes them up is caught.
    arguments = tuple(
        torch.cat([tensor.roll(item, -1) for item in range(batch)]) for tensor in inputs.values()
    )
    torch.onnx.export(
        model,
        arguments,
        folder / "model.onnx",
        input_names=list(inputs),
        output_names=["output"],
        opset_version=17,
        dynamo=False,
    )
    with torch.no_grad():
        output = model(*arguments).numpy()
    for index, tensor in enumerate(arguments):
        np.save(folder / f"input_{index}.npy", tensor.numpy())
    np.save(folder / "output_0.npy", output)
    case = {"format": "onnx", "reference": f"torch {torch.__version__}"}
    (folder / "case.json").write_text(json.dumps(case, indent=1) + "\n")
    print(f"{folder.name}: output {output.shape}, standard deviation {output.std():.3g}")


def main(networks: dict[str, Callable[[], Network]]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="folder to write the cases into")
    parser.add_argument("names", nargs="*", help=f"default: all of {', '.join(networks)}")
    parser.add_argument("--batch", type=int, default=1, help="items in each input")
    options = parser.parse_args()
    torch.backends.mha.set_fastpath_enabled(False)  # Its fused operator cannot be exported.
    for name in options.names or networks:
        export(networks[name], options.out / name, options.batch)


if __name__ == "__main__":
    main(NETWORKS)
