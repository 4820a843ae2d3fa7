// Transforms that move each axis by itself, such as zoom, shift, pad and flip.
// Needs interpolate.cl.
//
// The host lists the taps along each axis, with the edge rule applied. An item
// makes LANES neighbours along x, which it stores at once, and walks down ROWS rows.
// It keeps the input rows that it has blended along x and z, so each is read once
// however many output rows use it.

// Position is an output position along one axis. Its taps start at first in a list
// of offsets into the input tile, which are negative where the fill value applies.
// Neighbours share the taps that they have in common.
typedef struct __attribute__((aligned(8))) {
    int first;
    float fraction;
} Position;

// A negative fraction marks an axis that holds samples and not spline coefficients.
INLINE weights_t weights_of(Position p) {
#if TAPS == 4
    if (p.fraction < 0) return (float4)(0, 1, 0, 0);
#endif
    return weights_at(p.fraction);
}

INLINE void push(value_t *held, value_t v) {
#pragma unroll
    for (int k = 1; k < TAPS; k++) held[k - 1] = held[k];
    held[TAPS - 1] = v;
}

// A linear blend of narrow integers is within their range, and needs only rounding.
#if IN_RANGE
#define store_value(v, clipped) (OUT_T) as_int((v) + ROUNDER)
#else
#define store_value to_out
#endif

// store_row blends the held rows, and stores at most count lanes.
INLINE void store_row(__global OUT_T *out, uint at, int count, value_t held[LANES][TAPS], weights_t weights, uint *clipped) {
    OUT_T lanes[LANES];
#pragma unroll
    for (int i = 0; i < LANES; i++) {
        uint lost = 0;
        lanes[i] = store_value(blend(held[i], weights), &lost);
        if (i < count) *clipped += lost;
    }
#if LANES > 1
    if (count >= LANES && at % LANES == 0) {
        *(__global PASTE(OUT_T, LANES) *)(out + at) = PASTE(vload, LANES)(0, lanes);
        return;
    }
#endif
#pragma unroll
    for (int i = 0; i < LANES; i++)
        if (i < count) out[at + i] = lanes[i];
}

INLINE void load_row(value_t *v, __global const IN_T *in, value_t fill, bool filled, int z, int y, const int *x) {
    if (filled || (z | y) < 0) {
#pragma unroll
        for (int i = 0; i < LANES * TAPS; i++) v[i] = (z | y | x[i]) < 0 ? fill : (value_t)in[z + y + x[i]];
        return;
    }
#pragma unroll
    for (int i = 0; i < LANES * TAPS; i++) v[i] = (value_t)in[(uint)(z + y + x[i])];
}

// table holds the Positions along z, y and x, and then the list of taps.
__kernel void resample(__global const IN_T *restrict in, value_t fill, __global OUT_T *restrict out, int4 size,
                       __global uint *counter, __global const Position *restrict table) {
    int4 p = (int4)(get_global_id(0) * LANES, get_global_id(1) * ROWS, get_global_id(2), 0);
    if (p.x >= size.x || p.y >= size.y || p.z >= size.z) return;
    __global const int *list = (__global const int *)table;
    __global const Position *ys = table + size.z, *xs = ys + size.y;
    int z_at[TAPS], x_at[LANES * TAPS], filled = 0;
    weights_t wz = weights_of(table[p.z]), wx[LANES];
#pragma unroll
    for (int k = 0; k < TAPS; k++) z_at[k] = list[table[p.z].first + k];
#pragma unroll
    for (int i = 0; i < LANES; i++) {
        Position x = xs[min(p.x + i, size.x - 1)];
        wx[i] = weights_of(x);
#pragma unroll
        for (int k = 0; k < TAPS; k++) filled |= x_at[i * TAPS + k] = list[x.first + k];
    }
    value_t held[LANES][TAPS];
    uint clipped = 0;
    for (int row = p.y, next = ys[p.y].first; row < min(p.y + ROWS, size.y); row++) {
        Position y = ys[row];
#pragma unroll 1
        for (; next < y.first + TAPS; next++) {
            value_t taps[TAPS][LANES * TAPS], planes[TAPS];
#pragma unroll
            for (int k = 0; k < TAPS; k++) load_row(taps[k], in, fill, filled < 0, z_at[k], list[next], x_at);
#pragma unroll
            for (int i = 0; i < LANES; i++) {
#pragma unroll
                for (int k = 0; k < TAPS; k++) planes[k] = blend(taps[k] + i * TAPS, wx[i]);
                push(held[i], blend(planes, wz));
            }
        }
        store_row(out, (p.z * size.y + row) * size.x + p.x, size.x - p.x, held, weights_of(y), &clipped);
    }
    report_clipped(counter, clipped);
}

#if TAPS > 1 && GROUP

#define WIDTH 64
#define ITEMS (WIDTH / LANES)
#define PLANES (GROUP / ITEMS)
// The items of a group blend SWEEP input rows side by side, and BATCH deep.
#define SWEEP (GROUP / WIDTH)
#define BATCH (26 / TAPS)

INLINE void blend_rows(__local float *column, __global const IN_T *in, float fill, bool guarded, __local const int *starts,
                       int row, int rows, const int *x, weights_t weights) {
    for (; row < rows; row += BATCH * SWEEP) {
        float taps[BATCH][TAPS];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            int start = starts[row + k * SWEEP];
#pragma unroll
            for (int i = 0; i < TAPS; i++) taps[k][i] = guarded && (start | x[i]) < 0 ? fill : (float)in[(uint)(start + x[i])];
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (row + k * SWEEP < rows) column[(row + k * SWEEP) * WIDTH] = blend(taps[k], weights);
    }
}

// walk_down makes an item's rows from the blended rows at next, whose planes are
// plane apart. With aligned set, every row is whole vectors.
INLINE void walk_down(__global OUT_T *out, uint at, int pitch, int count, bool aligned, __local const Position *ys, int rows,
                      __local const float4 *next, int plane, weights_t wz, uint *clipped) {
    float held[LANES][TAPS];
    int tap = ys[0].first - TAPS;
#pragma unroll 4
    for (int row = 0; row < rows; row++, at += pitch) {
        Position y = ys[row];
#pragma unroll 1
        for (; tap < y.first; tap++, next += ITEMS) {
            float taps[TAPS][LANES], planes[TAPS];
#pragma unroll
            for (int k = 0; k < TAPS; k++) vstore4(next[k * plane], 0, taps[k]);
#pragma unroll
            for (int i = 0; i < LANES; i++) {
#pragma unroll
                for (int k = 0; k < TAPS; k++) planes[k] = taps[k][i];
                push(held[i], blend(planes, wz));
            }
        }
        store_row(out, aligned ? at / LANES * LANES : at, aligned ? LANES : count, held, weights_of(y), clipped);
    }
}

// The form for enlarging on a GPU, with the same results. A group makes PLANES
// planes of ROWS rows of WIDTH voxels. It first blends the input rows that they need
// along x, into local memory, so that no item repeats that work. There are at most
// GROUP - BATCH·SWEEP such rows. guarded says that some tap takes the fill value.
__kernel void enlarge(__global const IN_T *restrict in, float fill, __global OUT_T *restrict out, int4 size, __global uint *counter,
                      __global const Position *restrict table, int guarded, __local float4 *blended) {
    __local int starts[GROUP];
    __local Position steps[ROWS];
    int4 block = (int4)(get_group_id(0) * WIDTH, get_group_id(1) * ROWS, get_group_id(2) * PLANES, 0);
    int4 p = block + (int4)(get_local_id(0) * LANES, 0, get_local_id(2), 0);
    int item = get_local_id(2) * ITEMS + get_local_id(0), rows = min(ROWS, size.y - block.y);
    __global const int *list = (__global const int *)table;
    __global const Position *ys = table + size.z + block.y;
    Position z = table[min(p.z, size.z - 1)], x = table[size.z + size.y + min(block.x + item % WIDTH, size.x - 1)];
    Position step = ys[min(item, rows - 1)];
    int z_first = table[block.z].first, nz = table[min(block.z + PLANES, size.z) - 1].first + TAPS - z_first;
    int y_first = ys[0].first, ny = ys[rows - 1].first + TAPS - y_first;
    uint row = min(item, nz * ny - 1);
    int z_at = list[z_first + row / ny], y_at = list[y_first + row % ny], x_at[TAPS];
#pragma unroll
    for (int i = 0; i < TAPS; i++) x_at[i] = list[x.first + i];
    starts[item] = (z_at | y_at) < 0 ? -1 : z_at + y_at;
    if (item < ROWS) steps[item] = step;
    barrier(CLK_LOCAL_MEM_FENCE);

    __local float *column = (__local float *)blended + item % WIDTH;
    if (guarded) blend_rows(column, in, fill, true, starts, item / WIDTH, nz * ny, x_at, weights_of(x));
    else blend_rows(column, in, fill, false, starts, item / WIDTH, nz * ny, x_at, weights_of(x));
    barrier(CLK_LOCAL_MEM_FENCE);

    if (p.x >= size.x || p.z >= size.z) return;
    __local const float4 *next = blended + (z.first - z_first) * ny * ITEMS + get_local_id(0);
    uint at = (p.z * size.y + p.y) * size.x + p.x, clipped = 0;
    if (size.x % LANES == 0) walk_down(out, at, size.x, LANES, true, steps, rows, next, ny * ITEMS, weights_of(z), &clipped);
    else walk_down(out, at, size.x, size.x - p.x, false, steps, rows, next, ny * ITEMS, weights_of(z), &clipped);
    report_clipped(counter, clipped);
}

#endif
