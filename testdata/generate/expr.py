"""Every function and operator of an expression, by NumPy and SciPy in float64."""

import numpy as np
from fixture import save
from scipy import special

SPECIAL = [0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, 3, -3, 1e-20, 1e20, -1e20, np.inf, -np.inf, np.nan]
NUMPY = (
    "abs sign floor ceil trunc round sqrt cbrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh"
)


def main() -> None:
    random = np.random.default_rng(1)
    grid = np.meshgrid(SPECIAL, SPECIAL)
    p32, q32 = (
        np.concatenate([g.ravel(), random.normal(0, 1, 40), random.normal(0, 9, 41)]).astype("f4") for g in grid
    )
    p, q = p32.astype("f8"), q32.astype("f8")
    with np.errstate(all="ignore"):
        results = {f"{name}(p)": getattr(np, name)(p) for name in [*NUMPY.split(), "isnan", "isinf", "isfinite"]}
        results |= {
            "erf(p)": special.erf(p),
            "erfc(p)": special.erfc(p),
            "lgamma(abs(p) + 3)": special.gammaln((abs(p32) + 3).astype("f8")),
            "pow(p, q)": p**q,
            "p^3": p**3,
            "hypot(p, q)": np.hypot(p, q),
            "atan2(p, q)": np.atan2(p, q),
            "min(p, q)": np.minimum(p, q),
            "max(p, q, 1)": np.maximum(np.maximum(p, q), 1),
            "clip(p, q, 2)": np.clip(p, q, 2),
            "where(p, q, 7)": np.where(p, q, 7),
            "p + q": p + q,
            "p - q": p - q,
            "p * q": p * q,
            "p / q": p / q,
            "p % q": p % q,
            "-p": -p,
            "!p": np.logical_not(p),
            "p && q": np.logical_and(p, q),
            "p || q": np.logical_or(p, q),
            "p < q": p < q,
            "p <= q": p <= q,
            "p > q": p > q,
            "p >= q": p >= q,
            "p == q": p == q,
            "p != q": p != q,
        }
        want = np.array(list(results.values())).astype("f4")
    save("expr", [{"p": p32, "q": q32, "exprs": list(results), "want": want}])


if __name__ == "__main__":
    main()
