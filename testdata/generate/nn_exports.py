#!/usr/bin/env python3
"""Exports small networks with random weights from PyTorch to testdata/onnx. nn.py then stores their results.

Each network is exported by both of PyTorch's exporters, for one image size and for any. The arguments name the
networks to export (default: all).
"""

import sys

import onnx
import torch
from fixture import TESTDATA
from torch import Tensor, nn
from torch.nn import functional


def block2d(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


class UNet2d(nn.Module):
    """Pads what it has upsampled to the size of the skip connection, so that it takes any image."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([block2d(1, 5), block2d(5, 6), block2d(6, 6)])
        self.up = nn.ModuleList([block2d(12, 5), block2d(10, 5)])
        self.head = nn.Conv2d(5, 1, 1)

    def forward(self, image: Tensor) -> Tensor:
        skips = [self.down[0](image)]
        for block in self.down[1:]:
            skips.append(block(functional.max_pool2d(skips[-1], 2)))
        x = skips.pop()
        for block in self.up:
            skip = skips.pop()
            x = functional.interpolate(x, scale_factor=2, mode="bilinear", align_corners=True)
            dy, dx = skip.size(2) - x.size(2), skip.size(3) - x.size(3)
            x = block(torch.cat([skip, functional.pad(x, [dx // 2, dx - dx // 2, dy // 2, dy - dy // 2])], 1))
        return image - self.head(x)


class UNet3d(nn.Module):
    """Maps two channels to three probabilities, and takes multiples of 2, 4, 4."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Sequential(nn.Conv3d(2, 5, 3, padding=1), nn.LeakyReLU(0.1))
        self.second = nn.Sequential(nn.MaxPool3d((1, 2, 2)), nn.Conv3d(5, 5, 3, padding=1), nn.LeakyReLU(0.1))
        self.bottom = nn.Sequential(nn.Conv3d(5, 6, 2, stride=2), nn.ConvTranspose3d(6, 5, 2, 2), nn.BatchNorm3d(5))
        self.grow = nn.Upsample(scale_factor=(1, 2, 2))
        self.head = nn.Sequential(nn.Conv3d(10, 5, 3, padding=1), nn.LeakyReLU(0.1), nn.Conv3d(5, 3, 1), nn.Softmax(1))

    def forward(self, image: Tensor) -> Tensor:
        first = self.first(image)
        second = self.second(first)
        return self.head(torch.cat([self.grow(second + self.bottom(second)), first], 1))


class Gated(nn.Module):
    """Uses the less common operators, and upsamples to the size of another tensor."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor([0.4, 0.6]).view(1, 2, 1, 1))
        self.first = nn.Sequential(nn.Conv2d(2, 6, 3, padding=1, padding_mode="reflect"), nn.PReLU(6), nn.Dropout2d())
        self.coarse = nn.Sequential(
            nn.AvgPool2d(2), nn.BatchNorm2d(6), nn.ELU(), nn.Conv2d(6, 6, 3, padding="same", dilation=2, groups=6)
        )
        self.gate = nn.Sequential(nn.ReLU6(), nn.Conv2d(6, 1, 1), nn.Sigmoid())
        self.head = nn.Sequential(nn.ReplicationPad2d(2), nn.Conv2d(6, 2, 3), nn.Tanh())

    def forward(self, image: Tensor) -> Tensor:
        fine = self.first((image - self.mean) / 0.25)
        coarse = functional.interpolate(self.coarse(fine), size=fine.shape[2:], mode="bilinear")
        return 1 - 2 * self.head(functional.silu(fine) * self.gate(coarse))[:, :, 1:-1, 1:-1]


NETWORKS = {
    "unet2d": (UNet2d, (1, 1, 32, 48)),
    "unet3d": (UNet3d, (1, 2, 8, 16, 24)),
    "gated": (Gated, (1, 2, 32, 48)),
}


def randomised(network: nn.Module) -> nn.Module:
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d | nn.BatchNorm3d):
            for values in (module.running_mean, module.bias):
                nn.init.uniform_(values, -0.3, 0.3)
            for values in (module.running_var, module.weight):
                nn.init.uniform_(values, 0.5, 1.5)
        elif isinstance(module, nn.Conv2d | nn.Conv3d | nn.ConvTranspose3d):
            nn.init.kaiming_normal_(module.weight)
        elif isinstance(module, nn.PReLU):
            nn.init.uniform_(module.weight, 0, 0.5)
    return network.eval()


def export(name: str, dynamo: bool, any_size: bool) -> None:
    make, shape = NETWORKS[name]
    torch.manual_seed(1)
    path = TESTDATA / "onnx" / f"{name}-{'dynamo' if dynamo else 'script'}-{'any' if any_size else 'fixed'}.onnx"
    axes = range(2, len(shape))
    sizes = {}
    if any_size and dynamo:
        sizes = {"dynamic_shapes": ({axis: torch.export.Dim.DYNAMIC for axis in axes},)}
    elif any_size:
        sizes = {"dynamic_axes": {"image": {axis: f"axis{axis}" for axis in (0, *axes)}}}
    torch.onnx.export(randomised(make()), (torch.rand(shape),), path, input_names=["image"], dynamo=dynamo, **sizes)

    # The exporter records the paths of source files.
    model = onnx.load(path, load_external_data=False)
    for node in model.graph.node:
        node.ClearField("metadata_props")
        node.ClearField("doc_string")
    path.write_bytes(model.SerializeToString())


if __name__ == "__main__":
    (TESTDATA / "onnx").mkdir(exist_ok=True)
    for dynamo in (False, True):
        for name in sys.argv[1:] or NETWORKS:
            for any_size in (False, True):
                export(name, dynamo, any_size)
