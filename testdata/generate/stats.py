"""Gaussian mixtures, fitted to every sample by a general optimiser rather than by EM on a histogram."""

import numpy as np
from fixture import save
from scipy import optimize, special, stats

Components = list[tuple[float, float, float]]

# Weight, mean and sigma of each component.
CASES: list[tuple[str, Components]] = [
    ("uint8", [(0.5, 80, 15), (0.5, 130, 20)]),
    ("uint16", [(0.99, 100, 3), (0.01, 20000, 5000)]),
    ("float32", [(0.6, -0.002, 0.001), (0.3, 0.003, 0.0015), (0.1, 0.02, 0.005)]),
]


def best_fit(samples: np.ndarray, truth: Components) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    weights, means, sigmas = np.array(truth).T

    def unpack(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        w, m, s = steps.reshape(3, -1)
        return special.softmax(np.log(weights) + w), means + m * sigmas, sigmas * np.exp(s)

    def cost(steps: np.ndarray) -> float:
        w, m, s = unpack(steps)
        return -special.logsumexp(stats.norm.logpdf(samples[:, None], m, s), b=w, axis=1).mean()

    found = optimize.minimize(cost, np.zeros(3 * len(truth)), jac="3-point", tol=1e-9)
    return *unpack(found.x), -found.fun


def main() -> None:
    random, cases = np.random.default_rng(1), []
    for dtype, truth in CASES:
        values = random.permutation(np.concatenate([random.normal(m, s, round(w * 6000)) for w, m, s in truth]))
        image = (values if dtype == "float32" else values.round()).astype(dtype).reshape(3, 40, 50)
        w, m, s, likelihood = best_fit(image.ravel().astype("f8"), truth)
        components = [{"weight": a, "mean": b, "sigma": c} for a, b, c in zip(w, m, s, strict=True)]
        cases.append({"image": image, "components": components, "logLikelihood": likelihood})
    save("stats", cases)


if __name__ == "__main__":
    main()
