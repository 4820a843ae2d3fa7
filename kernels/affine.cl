// Affine transforms: out[p] = in(M·p + t). Needs interpolate.cl.
//
// Positions are 64-bit fixed point. Sums of them are exact, so a voxel's position
// is as accurate far from the origin as near it, and the same in any tile.
//
// Each item makes a run of voxels: along x on a CPU, and along z on a GPU, where
// a group then covers a compact block whose taps share cache lines.

// Map gives a position as origin + x·dx + y·dy + z·dz, with bits after the point.
typedef struct {
    long4 origin, dx, dy, dz;
    int bits;
} Map;

INLINE long4 position(Map m, int4 p) { return m.origin + m.dx * p.x + m.dy * p.y + m.dz * p.z; }
INLINE int4 cell_of(long4 c, int bits) { return convert_int4(c >> bits); }

// fraction_of makes 23 bits the mantissa of a float in [1, 2).
INLINE float4 fraction_of(long4 c, int bits) { return as_float4(cell_of(c, bits - 23) & 0x7fffff | 0x3f800000) - 1; }

__kernel void affine(__global const IN_T *restrict in, View view, value_t fill, __global OUT_T *restrict out, int4 size,
                     __global uint *counter, Map map, int4 run, int flat) {
    Run r = item_run(size, run);
    long4 c = position(map, r.first), step = run.x > 1 ? map.dx : map.dz;
    uint clipped = 0;
    for (int i = 0; i < r.count; i++, c += step) {
        value_t v = sample(in, view, fill, flat, cell_of(c, map.bits), fraction_of(c, map.bits));
        out[r.at + i * r.step] = to_out(v, &clipped);
    }
    report_clipped(counter, clipped);
}

// Interpolates within each of the two planes around a position, where the line
// through it that moves by -skew for each plane meets them, and then between the
// planes.
__kernel void affine_skewed(__global const IN_T *restrict in, View view, value_t fill, __global OUT_T *restrict out, int4 size,
                            __global uint *counter, Map map, int4 run, long4 skew) {
    Run r = item_run(size, run);
    long4 c = position(map, r.first), step = run.x > 1 ? map.dx : map.dz;
    uint clipped = 0;
    for (int i = 0; i < r.count; i++, c += step) {
        int plane = cell_of(c, map.bits).z;
        // Much of a deskewed volume lies before the first plane or after the last.
        if (view.edge == EDGE_CONSTANT && (plane < -1 || plane >= view.shape.z)) {
            out[r.at + i * r.step] = to_out(fill, &clipped);
            continue;
        }
        long4 met = c - skew * plane;
        float between = fraction_of(c, map.bits).z;
        value_t v = sample(in, view, fill, true, cell_of(met, map.bits), fraction_of(met, map.bits));
#if TAPS > 1
        met -= skew;
        v = lerp(v, sample(in, view, fill, true, cell_of(met, map.bits) + (int4)(0, 0, 1, 0), fraction_of(met, map.bits)), between);
#endif
        out[r.at + i * r.step] = to_out(v, &clipped);
    }
    report_clipped(counter, clipped);
}

#if TAPS == 1 && defined(cl_khr_fp64)

// A position half way between two voxels goes to one or the other by its last
// bit, so this adds in float64, in the order that SciPy does.
__kernel void affine_nearest(__global const IN_T *restrict in, View view, value_t fill, __global OUT_T *restrict out, int4 size,
                             __global uint *counter, double16 map, int4 run, int4 start) {
#pragma OPENCL FP_CONTRACT OFF
    Run r = item_run(size, run);
    double4 p = convert_double4(start + r.first), step = run.x > 1 ? (double4)(1, 0, 0, 0) : (double4)(0, 0, 1, 0);
    for (int i = 0; i < r.count; i++, p += step) {
        double4 c = map.lo.lo + map.hi.hi * p.z + map.hi.lo * p.y + map.lo.hi * p.x;
        out[r.at + i * r.step] = sample(in, view, fill, true, convert_int4(floor(c + 0.5)), 0);
    }
}

#endif

#ifdef STRETCH

// Line says that voxel i of an axis is at start + i·step in the tile, or takes the fill value.
typedef struct {
    int start, step;
    bool exists, filled;
} Line;

// line_of describes the voxels from a to b and reach more, unless the edge rule turns or jumps among them.
INLINE Line line_of(int a, int b, int reach, int n, int origin, int edge) {
    int low = min(a, b), high = max(a, b) + reach;
    bool within = low >= 0 && high < n, beyond = high < 0 || low >= n;
    if (edge == EDGE_CONSTANT || within && edge != EDGE_WRAP) return (Line){-origin, 1, within, beyond};
    int first = locate(low, n, origin, edge), moved = locate(high, n, origin, edge) - first;
    int step = moved > 0 ? 1 : edge == EDGE_NEAREST || edge == EDGE_WRAP ? 0 : -1;
    bool straight = moved == step * (high - low) && (step != 0 || edge == EDGE_NEAREST || low == high);
    return (Line){first - step * low, step, straight, false};
}

INLINE float mix_finite(float a, float b, float t) { return fma(t, b - a, a); }

#define ROW_AT(at) mix_finite(in[at], in[at + dx], t.x)
#define PLANE_AT(at) mix_finite(ROW_AT(at), ROW_AT(at + dy), t.y)

// The linear form for GPUs, with the same results. It applies the edge rule once for each
// STRETCH voxels, and minds infinities and NaNs only where it has met one.
__kernel void affine_linear(__global const IN_T *restrict in, View view, float fill, __global OUT_T *restrict out, int4 size,
                            __global uint *counter, Map map, int4 run) {
    Run r = item_run(size, run);
    long4 c = position(map, r.first);
    uint clipped = 0;
    for (uint to = r.at, step = r.step; r.count > 0; r.count -= STRETCH, c += map.dz * STRETCH, to += step * STRETCH) {
        float values[STRETCH], check = NAN;
        if (r.count >= STRETCH) {
            int4 a = cell_of(c, map.bits), b = cell_of(c + map.dz * (STRETCH - 1), map.bits);
            Line x = line_of(a.x, b.x, 1, view.shape.x, view.origin.x, view.edge);
            Line y = line_of(a.y, b.y, 1, view.shape.y, view.origin.y, view.edge);
            Line z = line_of(a.z, b.z, !FLAT, view.shape.z, view.origin.z, view.edge);
            if (x.exists && y.exists && z.exists) {
                // These wrap round on the way to an index.
                uint dx = x.step, dy = y.step * view.size.x, dz = z.step * view.size.y * view.size.x;
                uint start = ((uint)z.start * view.size.y + y.start) * view.size.x + x.start;
                long4 p = c;
                check = 0;
#pragma unroll
                for (int i = 0; i < STRETCH; i++, p += map.dz) {
                    int4 cell = cell_of(p, map.bits);
                    float4 t = fraction_of(p, map.bits);
                    uint at = start + cell.z * dz + cell.y * dy + cell.x * dx;
                    values[i] = FLAT ? PLANE_AT(at) : mix_finite(PLANE_AT(at), PLANE_AT(at + dz), t.z);
                    check = fma(values[i], 0, check);
                }
            } else if (x.filled || y.filled || z.filled) {
#pragma unroll
                for (int i = 0; i < STRETCH; i++) values[i] = fill;
                check = 0;
            }
        }
        if (check == 0) {
#pragma unroll
            for (int i = 0; i < STRETCH; i++) out[to + i * step] = to_out(values[i], &clipped);
            continue;
        }
        long4 p = c;
#pragma unroll 1
        for (int i = 0; i < min(r.count, STRETCH); i++, p += map.dz)
            out[to + i * step] = to_out(sample(in, view, fill, FLAT, cell_of(p, map.bits), fraction_of(p, map.bits)), &clipped);
    }
    report_clipped(counter, clipped);
}

#endif

#if TAPS == 4 && GROUP

// The cubic form for GPUs, where the taps of a group's block fit in local memory. They
// are loaded once, in rows, with the edge rule applied, and interpolating then
// takes no branch.
//
// brick is the size of those taps, with the row pitch in .w, and low the least
// position of a block relative to its first.
__kernel void affine_brick(__global const IN_T *restrict in, View view, float fill, __global OUT_T *restrict out, int4 size,
                           __global uint *counter, Map map, int4 run, int4 brick, long4 low, __local float *held) {
    int4 group = (int4)(get_local_size(0), get_local_size(1), get_local_size(2), 0);
    int4 block = (int4)(get_group_id(0), get_group_id(1), get_group_id(2), 0) * group * run;
    int4 corner = cell_of(position(map, block) + low, map.bits) - TAPS_BEFORE;
    int item = (get_local_id(2) * group.y + get_local_id(1)) * group.x + get_local_id(0);
    int rows = brick.z * brick.y;
    __local int *starts = (__local int *)held + rows * brick.w;
    // A block at the end of a tile may reach past the view, for voxels that it
    // does not make.
    for (int row = item; row < rows; row += GROUP) {
        uint z = locate(corner.z + row / brick.y, view.shape.z, view.origin.z, view.edge);
        uint y = locate(corner.y + row % brick.y, view.shape.y, view.origin.y, view.edge);
        starts[row] = z < view.size.z && y < view.size.y ? (z * view.size.y + y) * view.size.x : -1;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    int lane_bits = brick.x > 16 ? 5 : 4, rows_at_once = GROUP >> lane_bits;
    for (int i = item & ((1 << lane_bits) - 1); i < brick.x; i += 1 << lane_bits) {
        uint x = locate(corner.x + i, view.shape.x, view.origin.x, view.edge);
        for (int first = item >> lane_bits; first < rows; first += 8 * rows_at_once) {
            float loaded[8];
#pragma unroll
            for (int k = 0; k < 8; k++) {
                int start = starts[min(first + k * rows_at_once, rows - 1)];
                loaded[k] = start >= 0 && x < view.size.x ? (float)in[start + x] : fill;
            }
#pragma unroll
            for (int k = 0; k < 8; k++) {
                int row = first + k * rows_at_once;
                if (row < rows) held[row * brick.w + i] = loaded[k];
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    Run r = item_run(size, run);
    long4 c = position(map, r.first);
    uint clipped = 0;
    for (int n = 0; n < r.count; n++, c += map.dz) {
        int4 p = cell_of(c, map.bits) - TAPS_BEFORE - corner;
        float4 fraction = fraction_of(c, map.bits);
        weights_t wx = weights_at(fraction.x), wy = weights_at(fraction.y);
        __local const float *first = held + (p.z * brick.y + p.y) * brick.w + p.x;
        float planes[TAPS], lines[TAPS], taps[TAPS];
#pragma unroll
        for (int k = 0; k < TAPS; k++) {
#pragma unroll
            for (int j = 0; j < TAPS; j++) {
#pragma unroll
                for (int i = 0; i < TAPS; i++) taps[i] = first[(k * brick.y + j) * brick.w + i];
                lines[j] = blend(taps, wx);
            }
            planes[k] = blend(lines, wy);
        }
        out[r.at + n * r.step] = to_out(blend(planes, weights_at(fraction.z)), &clipped);
    }
    report_clipped(counter, clipped);
}

#endif
