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
