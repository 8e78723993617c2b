"""Write the net whose features are compared with those of sound examples. Needs the `train` extra.

It is the first two stages of an ImageNet ResNet18 (He et al., 2016), with the weights of timm's resnet18.a1_in1k
(Wightman et al., 2021; Apache-2.0). Its first layer is folded for grey pictures.
"""

from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from flawline.vision.training import export

MODEL = "timm/resnet18.a1_in1k"
MEAN, SPREAD = 0.449, 0.226  # of ImageNet's greys


class Block(nn.Module):
    """ResNet's basic block, with timm's names."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        halving = [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)]
        self.downsample = nn.Sequential(*halving * (stride > 1))

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.downsample(x) + self.bn2(self.conv2(functional.relu(self.bn1(self.conv1(x))))))


class Backbone(nn.Module):
    """From a grey picture of 0 to 1 to both stages' features, each pooled over 3×3 of its cells, at a stride of 8."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(1, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128), Block(128, 128))

    def forward(self, x: Tensor) -> Tensor:
        first = self.layer1(functional.max_pool2d(functional.relu(self.bn1(self.conv1((x - MEAN) / SPREAD))), 3, 2, 1))
        pooled = [
            functional.avg_pool2d(each, 3, stride, 1, count_include_pad=False)
            for each, stride in ((first, 2), (self.layer2(first), 1))
        ]
        return torch.cat(pooled, dim=1).permute(0, 2, 3, 1)


def write_backbone(out: Path) -> None:
    net, weights = Backbone(), load_file(hf_hub_download(MODEL, "model.safetensors"))
    weights["conv1.weight"] = weights["conv1.weight"].sum(dim=1, keepdim=True)
    net.load_state_dict({name: weights[name] for name in net.state_dict()})
    export(net, (1, 64, 64), ["features"], out)
