// The value of a volume between its voxels, for the kernels that move voxels.
//
// TAPS is the number of voxels read along each axis: 1 picks the nearest, 2 is
// linear, and 4 is the cubic B-spline, for which the input holds coefficients.
// Picking moves samples as raw bits, of type PICK_T.

#if TAPS == 1
#define IN_T PICK_T
#define OUT_T PICK_T
#define to_out(v, clipped) (v)
typedef PICK_T value_t;
#else
typedef float value_t;
#endif

// The taps of a position in [i, i+1) start at i - TAPS_BEFORE.
#define TAPS_BEFORE (TAPS == 4)

// View is the part of a volume that a tile holds.
typedef struct {
    int4 shape, origin, size;
    int edge;
} View;

// locate finds voxel i of an axis in the tile. It is negative where the fill
// value applies.
INLINE int locate(int i, int n, int origin, int edge) {
    return edge == EDGE_WRAP ? edge_index(i - origin, n, edge) : edge_index(i, n, edge) - origin;
}

// locate_taps finds the taps of a cell, and returns a negative number if any of
// them is filled.
INLINE int locate_taps(int *at, int cell, int n, int origin, int edge) {
    int first = cell - TAPS_BEFORE, filled = 0;
    if (edge != EDGE_WRAP && first >= 0 && first + TAPS <= n) {
#pragma unroll
        for (int k = 0; k < TAPS; k++) at[k] = first - origin + k;
        return 0;
    }
#pragma unroll
    for (int k = 0; k < TAPS; k++) filled |= at[k] = locate(first + k, n, origin, edge);
    return filled;
}

// lerp ignores b where it has no weight, so that a NaN does not spread, and keeps an
// infinite a from cancelling itself.
#if ALL_FINITE
INLINE float lerp(float a, float b, float t) { return fma(t, b - a, a); }
#else
INLINE float lerp(float a, float b, float t) { return t == 0 ? a : fma(t, b - clamp(a, -FLT_MAX, FLT_MAX), a); }
#endif

#if TAPS == 1

typedef float weights_t;
INLINE weights_t weights_at(float t) { return t; }
INLINE value_t blend(const value_t *v, weights_t w) { return v[0]; }

#elif TAPS == 2

typedef float weights_t;
INLINE weights_t weights_at(float t) { return t; }
INLINE float blend(const float *v, weights_t t) { return lerp(v[0], v[1], t); }

#else

typedef float4 weights_t;

INLINE weights_t weights_at(float t) {
    float s = 1 - t, ss = s * s, tt = t * t;
    return (float4)(ss * (s * (1.0f / 6)), fma(tt, fma(t, 0.5f, -1), 2.0f / 3), fma(ss, fma(s, 0.5f, -1), 2.0f / 3), tt * (t * (1.0f / 6)));
}

INLINE float blend(const float *v, weights_t w) { return fma(v[3], w.w, fma(v[2], w.z, fma(v[1], w.y, v[0] * w.x))); }

#endif

INLINE value_t blend_plane(__global const IN_T *in, int4 size, value_t fill, bool guarded, int z, const int *y, const int *x,
                           weights_t wy, weights_t wx) {
    value_t rows[TAPS], row[TAPS];
#pragma unroll
    for (int j = 0; j < TAPS; j++) {
        uint start = ((uint)z * size.y + y[j]) * size.x;
#pragma unroll
        for (int i = 0; i < TAPS; i++) row[i] = guarded && (z | y[j] | x[i]) < 0 ? fill : (value_t)in[start + x[i]];
        rows[j] = blend(row, wx);
    }
    return blend(rows, wy);
}

// sample returns the value at cell + fraction. With flat set, it stays in plane
// cell.z.
INLINE value_t sample(__global const IN_T *in, View w, value_t fill, bool flat, int4 cell, float4 fraction) {
    int y[TAPS], x[TAPS];
    int filled = locate_taps(x, cell.x, w.shape.x, w.origin.x, w.edge) | locate_taps(y, cell.y, w.shape.y, w.origin.y, w.edge);
    weights_t wx = weights_at(fraction.x), wy = weights_at(fraction.y);
#if TAPS == 4
    // One plane at a time keeps the code small, and quick to compile.
    float4 wz = flat ? (float4)(1, 0, 0, 0) : weights_at(fraction.z);
    float sum = 0;
#pragma unroll 1
    for (int k = flat ? 0 : -1; k < (flat ? 1 : 3); k++, wz = wz.yzwx) {
        int z = locate(cell.z + k, w.shape.z, w.origin.z, w.edge);
        float plane = (filled | z) < 0 ? blend_plane(in, w.size, fill, true, z, y, x, wy, wx)
                                       : blend_plane(in, w.size, fill, false, z, y, x, wy, wx);
        sum = fma(plane, wz.x, sum);
    }
    return sum;
#else
    if (flat || TAPS == 1) return blend_plane(in, w.size, fill, true, locate(cell.z, w.shape.z, w.origin.z, w.edge), y, x, wy, wx);
    int z[TAPS];
    filled |= locate_taps(z, cell.z, w.shape.z, w.origin.z, w.edge);
    value_t planes[TAPS];
    if (filled < 0) {
#pragma unroll
        for (int k = 0; k < TAPS; k++) planes[k] = blend_plane(in, w.size, fill, true, z[k], y, x, wy, wx);
    } else {
#pragma unroll
        for (int k = 0; k < TAPS; k++) planes[k] = blend_plane(in, w.size, fill, false, z[k], y, x, wy, wx);
    }
    return blend(planes, weights_at(fraction.z));
#endif
}

// Run is an item's voxels: count of them from first on, step apart in the output.
typedef struct {
    int4 first;
    int count, at, step;
} Run;

INLINE Run item_run(int4 size, int4 run) {
    int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0) * run, left = min(size - p, run);
    Run r = {p, 0, 0, run.x > 1 ? 1 : size.y * size.x};
    if (min(min(left.x, left.y), left.z) > 0) {
        r.count = max(left.x, left.z);
        r.at = (p.z * size.y + p.y) * size.x + p.x;
    }
    return r;
}
