"""NumPy's transforms and shifts, for layout and scaling."""

import numpy as np
from fixture import save

random = np.random.default_rng(4)
cases = []
for axes in [(0, 1, 2), (1, 2), (0, 1), (2,)]:
    for shape in [(3, 4, 5), (2, 5, 4)]:
        real = random.standard_normal(shape, np.float32)
        both = (real + 1j * random.standard_normal(shape)).astype(np.complex64)
        wide_real, wide_both = real.astype(np.float64), both.astype(np.complex128)
        # An arbitrary array is no real signal's spectrum, so this also shows what irfftn ignores.
        size = [shape[axis] for axis in axes]
        size[-1] = 2 * size[-1] - 2 + shape[0] % 2
        results = [
            ("fftn", both, np.fft.fftn(wide_both, axes=axes)),
            ("ifftn", both, np.fft.ifftn(wide_both, axes=axes)),
            ("rfftn", real, np.fft.rfftn(wide_real, axes=axes)),
            ("irfftn", both, np.fft.irfftn(wide_both, size, axes)),
            ("fftshift", both, np.fft.fftshift(both, axes)),
            ("ifftshift", real, np.fft.ifftshift(real, axes)),
            ("spectrum", real, abs(np.fft.fftshift(np.fft.fftn(wide_real, axes=axes), axes))),
            ("spectrum", both, abs(np.fft.fftshift(np.fft.fftn(wide_both, axes=axes), axes))),
        ]
        for function, image, result in results:
            narrow = result.astype(np.complex64 if np.iscomplexobj(result) else np.float32)
            mask = sum(1 << axis for axis in axes)
            cases.append({"function": function, "axes": mask, "length": size[-1], "in": image, "out": narrow})
save("fft", cases)
