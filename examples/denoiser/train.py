#!/usr/bin/env python3
"""Trains a small 3-D U-Net to remove camera noise, exports it to ONNX, and prints its PSNR on a test pair as JSON.

docs/networks.md gives the commands that make the three stacks. Training takes seconds on a GPU.
"""

import argparse
import json
import random

import numpy as np
import tifffile
import torch
from torch import Tensor, nn

PERCENTILES = (1, 99.8)
PATCH = (16, 32, 32)
BATCH = 16
CAMERAS = 16


def block(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv3d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.Conv3d(outputs, outputs, 3, padding=1), nn.ReLU()
    )


class Denoiser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = block(1, 16)
        self.bottom = nn.Sequential(nn.MaxPool3d(2), block(16, 32), nn.ConvTranspose3d(32, 16, 2, stride=2))
        self.up = nn.Sequential(block(32, 16), nn.Conv3d(16, 1, 1))

    def forward(self, image: Tensor) -> Tensor:
        fine = self.down(image)
        return image + self.up(torch.cat([fine, self.bottom(fine)], 1))


def levels(image: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the offset and the scale that `voxcl infer --normalize percentile` finds."""
    low, high = torch.quantile(image, image.new_tensor(PERCENTILES) / 100)
    return low, high - low


def photograph(phantom: Tensor) -> Tensor:
    """Returns a noisy and a clean stack, at a random exposure, normalised alike."""
    clean = 10 ** random.uniform(1, 2.3) * (phantom / phantom.max() + random.uniform(0, 0.3))
    noisy = torch.poisson(clean) + random.uniform(0, 3) * torch.randn_like(clean)
    offset, scale = levels(noisy)
    return (torch.stack([noisy, clean]) - offset) / scale


def patch(pair: Tensor) -> Tensor:
    starts = [random.randrange(n - size + 1) for n, size in zip(pair.shape[1:], PATCH, strict=True)]
    return pair[(..., *(slice(start, start + size) for start, size in zip(starts, PATCH, strict=True)))]


def train(phantom: Tensor, steps: int) -> Denoiser:
    pairs = [photograph(phantom) for _ in range(CAMERAS)]
    network = Denoiser().to(phantom.device)
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        batch = torch.stack([patch(random.choice(pairs)) for _ in range(BATCH)])
        optimiser.zero_grad()
        nn.functional.mse_loss(network(batch[:, :1]), batch[:, 1:]).backward()
        optimiser.step()
        schedule.step()
    return network.cpu().eval()


def psnr(image: Tensor, clean: Tensor) -> float:
    error = (image.double() - clean).square().mean()
    return round(10 * torch.log10((clean.max() - clean.min()) ** 2 / error).item(), 5)


def read(path: str) -> Tensor:
    return torch.from_numpy(tifffile.imread(path).astype(np.float32))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("phantom", help="a stack without noise, to train on")
    parser.add_argument("clean", help="another, to test on, of even size")
    parser.add_argument("noisy", help="the test stack with noise")
    parser.add_argument("--output", default="denoiser.onnx")
    parser.add_argument("--steps", type=int, default=1000)
    args = parser.parse_args()

    random.seed(1)
    torch.manual_seed(1)
    network = train(read(args.phantom).to("cuda" if torch.cuda.is_available() else "cpu"), args.steps)

    clean, noisy = read(args.clean), read(args.noisy)
    offset, scale = levels(noisy)
    image = ((noisy - offset) / scale)[None, None]
    torch.onnx.export(network, (image,), args.output, dynamo=False)
    with torch.no_grad():
        denoised = network(image)[0, 0] * scale + offset
    print(json.dumps({"torch": torch.__version__, "noisy": psnr(noisy, clean), "denoised": psnr(denoised, clean)}))


if __name__ == "__main__":
    main()
