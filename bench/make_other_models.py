"""Export architectures and image sizes that are not among the ten, with seeded weights.

They show whether speed comes from the cost model, or from tuning to the ten.
"""

from collections.abc import Callable
from functools import partial

import torch
import torchvision
import transformers

from .make_bench_models import Network, main
from .make_exports import Adapter, classifier


def small_vit() -> Network:
    """The dimensions of DeiT-Tiny."""
    model = torchvision.models.VisionTransformer(
        image_size=224, patch_size=16, num_layers=12, num_heads=3, hidden_dim=192, mlp_dim=768
    )
    torch.nn.init.normal_(model.heads.head.weight, std=0.1)  # It starts at zero.
    return model.eval(), {"image": torch.randn(1, 3, 224, 224)}


def small_gpt() -> Network:
    config = transformers.GPT2Config(
        n_embd=512, n_layer=4, n_head=8, use_cache=False, attn_implementation="eager"
    )
    gpt = transformers.GPT2Model(config)
    model = Adapter(gpt, lambda model, tokens, mask: model(tokens, attention_mask=mask)[0])
    tokens = torch.randint(0, config.vocab_size, (1, 48))
    return model, {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}


def recurrent(cell: type[torch.nn.RNNBase], steps: int, width: int, **options: object) -> Network:
    features = 80
    layers = cell(features, width, num_layers=2, batch_first=True, **options)
    model = Adapter(layers, lambda model, frames: model(frames)[0])
    return model, {"frames": torch.randn(1, steps, features)}


OTHERS: dict[str, Callable[[], Network]] = {
    "regnet_y_400mf": partial(classifier, "regnet_y_400mf", 224),
    "convnext_tiny": partial(classifier, "convnext_tiny", 224),
    "mnasnet1_0": partial(classifier, "mnasnet1_0", 224),
    "googlenet": partial(classifier, "googlenet", 224, aux_logits=False, init_weights=False),
    "resnext50": partial(classifier, "resnext50_32x4d", 224),
    "vgg11": partial(classifier, "vgg11", 224),
    "resnet18_160": partial(classifier, "resnet18", 160),
    "mobilenet_v2_320": partial(classifier, "mobilenet_v2", 320),
    "vit_tiny": small_vit,
    "gpt_48_tokens": small_gpt,
    "lstm": partial(recurrent, torch.nn.LSTM, steps=100, width=256),
    "gru_bidirectional": partial(recurrent, torch.nn.GRU, steps=60, width=128, bidirectional=True),
}

if __name__ == "__main__":
    main(OTHERS)
