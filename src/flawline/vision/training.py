"""How the small nets are built, trained and exported. Needs the `train` extra."""

import math
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from flawline.core.context import Threads

BATCH = 16


class Layer(nn.Module):
    """Convolution, batch norm and ReLU. The kernel is kept as a matrix, which Muon needs."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, size: int = 3) -> None:
        super().__init__()
        self.shape, self.stride, self.padding = (outputs, size, size, inputs), stride, (size - 1) // 2
        self.matrix = nn.Parameter(torch.randn(outputs, size * size * inputs) / math.sqrt(size * size * inputs))
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        kernel = self.matrix.view(self.shape).permute(0, 3, 1, 2)
        return functional.relu(self.norm(functional.conv2d(x, kernel, None, self.stride, self.padding)))


def through(downs: nn.ModuleList, narrows: nn.ModuleList, ups: nn.ModuleList, x: Tensor) -> list[Tensor]:
    """Down a U-Net and up again: its deepest level, and each on the way up."""
    levels = []
    for down in downs:
        x = down(x)
        levels.append(x)
    rising = [x]
    for narrow, up, skipped in zip(narrows, ups, levels[-2::-1], strict=True):
        rising.append(up(skipped + functional.interpolate(narrow(rising[-1]), scale_factor=2.0)))
    return rising


def fit(net: nn.Module, scenes: Dataset[Any], loss: Callable[..., Tensor], threads: Threads) -> None:
    """One pass over the scenes; `loss` gets the net's outputs, then the targets."""
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    batches = DataLoader(scenes, BATCH, num_workers=1)  # one core draws scenes while another learns
    steps = len(batches)
    optimisers = [
        torch.optim.Muon([p for p in net.parameters() if p.ndim == 2], lr=0.02, weight_decay=0.02),
        torch.optim.AdamW([p for p in net.parameters() if p.ndim != 2], lr=0.004, weight_decay=0),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda step: min((step + 1) / 50, 1 - step / steps))
        for each in optimisers
    ]
    for done, (channels, *targets) in enumerate(batches, 1):
        with torch.autocast("cpu", torch.bfloat16):
            outputs = net.train()(channels.contiguous(memory_format=torch.channels_last))
        net.zero_grad()
        loss(*(each.float() for each in (*outputs, *targets))).backward()  # type: ignore[no-untyped-call,unused-ignore]
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        threads.on_progress("Training", done, steps)


def export(net: nn.Module, shape: tuple[int, int, int], outputs: list[str], path: Path) -> None:
    with warnings.catch_warnings(action="ignore"):  # the newer exporter writes source paths into the file
        torch.onnx.export(
            net.eval(),
            (torch.zeros(1, *shape),),
            path,
            input_names=["channels"],
            output_names=outputs,
            dynamic_axes={"channels": {2: "height", 3: "width"}},
            dynamo=False,
        )
