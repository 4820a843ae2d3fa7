// Densities and log densities of many points under many distributions.
//
// An item reads its points once and loops over the distributions, whose terms the
// host has worked out, so the traffic is one read and one write for each result.
// The arithmetic is in double where there is one. The formulas are arranged about
// each distribution's peak, so that their terms do not cancel in float either.

#if DOUBLES
typedef double real;
#define R(literal) literal
#else
typedef float real;
#define R(literal) literal##f
#endif

INLINE float finish(real log_density) { return LOG ? log_density : exp(log_density); }

#ifndef DIMENSIONS

enum { NORMAL, LOG_NORMAL, STUDENT, GAMMA, PEAKED_GAMMA, BETA, PEAKED_BETA, POISSON, BINOMIAL, UNIFORM };

// Terms is stats.terms. centre_rest is what rounding took from centre.
typedef struct {
    real form, base, centre, centre_rest, a, b, c, d;
} Terms;

// spread is weight * (r - 1 - log r) for r = x / centre, given x - centre.
INLINE real spread(real weight, real gap, real x, real centre) {
    real u = gap / centre;
    if (!(u > -1 && u < 1e30f)) return weight / centre * gap - weight * (log(x) - log(centre));
    if (fabs(u) > R(0.25)) return weight * (u - log(x / centre));
    real s = u / (2 + u), s2 = s * s, series = 0;
#pragma unroll
    for (int n = DOUBLES ? 19 : 9; n >= 3; n -= 2) series = series * s2 + (real)1 / n;
    return weight * (u * s - 2 * s * s2 * series);
}

// beyond_stirling is log k! - k log k + k.
INLINE real beyond_stirling(real k) {
    if (k < 12) {
        real ratio = 1;
        for (int i = 1; i < k; i++) ratio *= i / k;
        return log(ratio) + k;
    }
    real r = 1 / k, r2 = r * r;
    return R(0.5) * log(k) + R(0.9189385332046728) + r * (1 / R(12.0) - r2 * (1 / R(360.0) - r2 * (1 / R(1260.0) - r2 / 1680)));
}

INLINE real scaled(real factor, real logarithm) { return factor == 0 ? 0 : factor * logarithm; }

INLINE real log_density(Terms t, real x) {
    if (!isfinite(x)) return isnan(x) ? x : -INFINITY;
    real gap = x - t.centre - t.centre_rest, z = gap * t.a;
    bool count = x >= 0 && x == floor(x);
    switch ((int)t.form) {
    case NORMAL:
        return t.base - R(0.5) * z * z;
    case LOG_NORMAL:
        if (x <= 0) break;
        z = t.a * (fabs(gap) < R(0.5) * t.centre ? log1p(gap / t.centre) : log(x) - t.b);
        return t.base - log(x) - R(0.5) * z * z;
    case STUDENT:
        return t.base - t.b * (fabs(z) < 1e9f ? log1p(z * z) : 2 * (log(fabs(gap)) + log(t.a)));
    case GAMMA:
        if (x < 0) break;
        return t.base + scaled(t.a, log(x)) - t.b * x;
    case PEAKED_GAMMA:
        if (x <= 0) break;
        return t.base - spread(t.a, gap, x, t.centre);
    case BETA:
        if (x < 0 || x > 1) break;
        return t.base + scaled(t.a, log(x)) + scaled(t.b, log1p(-x));
    case PEAKED_BETA:
        if (x <= 0 || x >= 1) break;
        return t.base - spread(t.a, gap, x, t.centre) - spread(t.b, -gap, 1 - x, t.c);
    case POISSON:
        if (!count) break;
        return x == 0 ? -t.centre : -spread(x, -gap, t.centre, x) - beyond_stirling(x);
    case BINOMIAL:
        if (!count || x > t.a) break;
        if (x == 0 || x == t.a) return x == 0 ? t.c : t.d;
        return t.base - spread(x, -gap, t.centre, x) - beyond_stirling(x) - spread(t.a - x, gap, t.b, t.a - x) - beyond_stirling(t.a - x);
    case UNIFORM:
        if (x >= t.a && x <= t.b) return t.base;
    }
    return -INFINITY;
}

__kernel void density(__global const IN_T *restrict in, __global float *restrict out, int points,
                      __global const Terms *restrict table, int first_set, int sets) {
    int i = get_global_id(0);
    if (i >= points) return;
    real x = in[i];
    for (int k = 0; k < sets; k++) out[k * points + i] = finish(log_density(table[first_set + k], x));
}

#else

// A multivariate normal. whiten is the inverse of the covariance's Cholesky factor,
// row by row up to the diagonal, over the square root of 2.
typedef struct {
    real base, mean[DIMENSIONS], mean_rest[DIMENSIONS], whiten[DIMENSIONS * (DIMENSIONS + 1) / 2];
} Terms;

// An item takes RUN points, GROUP apart, which share each load of a term.
#if GROUP > 1
#define EACH_POINT _Pragma("unroll") for (int p = 0; p < RUN; p++)
#else
#define EACH_POINT for (int p = 0; p < RUN; p++)
#endif
#if DIMENSIONS <= 8
#define EACH_AXIS(i, end) _Pragma("unroll") for (int i = 0; i < (end); i++)
#else
#define EACH_AXIS(i, end) for (int i = 0; i < (end); i++)
#endif

__kernel void density(__global const IN_T *restrict in, __global float *restrict out, int points,
                      __global const Terms *restrict table, int first_set, int sets) {
    int first = get_group_id(0) * GROUP * RUN + get_local_id(0);
    real x[DIMENSIONS][RUN];
    EACH_AXIS(axis, DIMENSIONS) EACH_POINT x[axis][p] = in[axis * points + min(first + p * GROUP, points - 1)];
    for (int k = 0; k < sets; k++) {
        __global const Terms *t = table + first_set + k;
        real sum[RUN], white[RUN];
        EACH_POINT sum[p] = t->base;
        EACH_AXIS(row, DIMENSIONS) {
            EACH_POINT white[p] = 0;
            EACH_AXIS(axis, row + 1) {
                real weight = t->whiten[row * (row + 1) / 2 + axis], mean = t->mean[axis], rest = DOUBLES ? 0 : t->mean_rest[axis];
                EACH_POINT white[p] += weight * (x[axis][p] - mean - rest);
            }
            EACH_POINT sum[p] -= white[p] * white[p];
        }
        EACH_POINT if (first + p * GROUP < points) out[k * points + first + p * GROUP] = finish(sum[p]);
    }
}

#endif
