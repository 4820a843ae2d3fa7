"""The convolution layer, through cuDNN: in float32, and on tensor cores with TF32's 10-bit mantissa."""

import math
from collections.abc import Callable

from peer_rows import Array, Row, Shape

CHANNELS = 32


def conv3d_row(precision: str) -> Row:
    def prepare(shape: Shape) -> Callable[[Array], Array]:
        import torch

        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = precision == "tf32"
        channels = math.gcd(CHANNELS, shape[0])
        layer = torch.nn.Conv3d(channels, channels, 3, padding=1).cuda().requires_grad_(False)
        return lambda image: layer(image.view(1, channels, -1, *shape[1:]))

    # As in voxcl's row, the shape counts the planes of all channels.
    return Row("conv3d-f32", "torch", "float32", prepare, (CHANNELS * 64, 128, 128), variant=precision)


ROWS = [conv3d_row("float32"), conv3d_row("tf32")]
