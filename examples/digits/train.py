#!/usr/bin/env python3
"""Train a small convolutional network on 8x8 digits, and write digits.onnx and samples.h.

The data is scikit-learn's copy of Optical Recognition of Handwritten Digits, by E. Alpaydin and
C. Kaynak (UCI Machine Learning Repository, 1998, CC BY 4.0).

Needs torch, onnx and scikit-learn.
"""

from pathlib import Path

import numpy as np
import torch
from sklearn.datasets import load_digits
from torch import nn

FOLDER = Path(__file__).parent
FULL_INK = 16
TRAINING_COUNT = 1437
EPOCHS = 40
BATCH = 32


def make_network() -> nn.Module:
    def block(inputs: int, outputs: int) -> list[nn.Module]:
        convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(), nn.MaxPool2d(2)]

    return nn.Sequential(
        *block(1, 16), *block(16, 32), nn.Flatten(), nn.Dropout(0.3), nn.Linear(128, 10)
    )


def train(network: nn.Module, images: torch.Tensor, labels: torch.Tensor) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), lr=5e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(images)).chunk(len(images) // BATCH):
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(network(images[batch]), labels[batch])
            torch.autograd.backward(loss)
            optimizer.step()
        schedule.step()


def write_samples(images: torch.Tensor, labels: torch.Tensor) -> None:
    """Takes the first image of each digit, whether or not the network gets it right."""
    lines = [
        "/* Written by train.py, which credits the data: one held-out image of each digit.",
        f" * A pixel is a letter, from 'a' for no ink to '{chr(ord('a') + FULL_INK)}' for full. */",
        "static const char *const samples[10] = {",
    ]
    for digit in range(10):
        pixels = (images[labels == digit][0] * FULL_INK).flatten().tolist()
        letters = "".join(chr(ord("a") + round(ink)) for ink in pixels)
        lines.append(f'    "{letters}",')
    (FOLDER / "samples.h").write_text("\n".join([*lines, "};", ""]))


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    data = load_digits()
    images = torch.tensor(data.images, dtype=torch.float32).unsqueeze(1) / FULL_INK
    labels = torch.tensor(data.target)
    network = make_network()
    train(network, images[:TRAINING_COUNT], labels[:TRAINING_COUNT])

    classifier = nn.Sequential(network, nn.Softmax(dim=1)).eval()
    images, labels = images[TRAINING_COUNT:], labels[TRAINING_COUNT:]
    right = int((classifier(images).argmax(dim=1) == labels).sum())
    print(f"{right} of {len(labels)} held-out digits are right")
    torch.onnx.export(
        classifier,
        (images[:1],),
        FOLDER / "digits.onnx",
        input_names=["image"],
        output_names=["probabilities"],
        opset_version=17,
        dynamo=False,
    )
    write_samples(images, labels)
    np.save(FOLDER / "seven.npy", images[labels == 7][:1].numpy())


if __name__ == "__main__":
    main()
