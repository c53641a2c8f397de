"""Download the trained ResNet-18, and write resnet.onnx and labels.txt."""

import argparse
from pathlib import Path

import timm
import torch


class Classifier(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """Takes rows of RGB pixels from 0 to 255, so that the C needs none of the training's facts."""

    def __init__(self) -> None:
        super().__init__()
        self.network = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True)
        self.mean = torch.tensor(self.network.pretrained_cfg["mean"])
        self.deviation = torch.tensor(self.network.pretrained_cfg["std"])

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        normalized = (image / 255 - self.mean) / self.deviation
        return self.network(normalized.permute(0, 3, 1, 2)).softmax(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="folder to write into")
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)
    classes = timm.data.ImageNetInfo()
    labels = map(classes.index_to_description, range(classes.num_classes()))
    (out / "labels.txt").write_text("".join(f"{label}\n" for label in labels))
    torch.onnx.export(
        Classifier().eval(),
        (torch.zeros(1, 224, 224, 3),),
        out / "resnet.onnx",
        input_names=["image"],
        output_names=["probabilities"],
        verbose=False,
    )


if __name__ == "__main__":
    main()
