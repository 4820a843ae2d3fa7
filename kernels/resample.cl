// Transforms that move each axis by itself, such as zoom, shift, pad and flip.
// Needs interpolate.cl.
//
// The host lists the taps of every output position along each axis, with the
// edge rule applied. An item makes LANES neighbours along x, which it stores at
// once, and walks down ROWS rows. It keeps the input rows that it has blended
// along x and z, so each is read once however many output rows use it.

typedef struct {
    // The taps' offsets in the input tile; negative where the fill value applies.
    int at[TAPS];
    // A running count of the taps that each position has and the one before has not.
    uint seen;
    weights_t weights;
} Taps;

INLINE void load_plane(value_t *v, __global const IN_T *in, value_t fill, bool filled, int z, int y, const Taps *x) {
    if (filled || (z | y) < 0) {
#pragma unroll
        for (int i = 0; i < LANES * TAPS; i++) {
            int at = x[i / TAPS].at[i % TAPS];
            v[i] = (z | y | at) < 0 ? fill : (value_t)in[z + y + at];
        }
        return;
    }
#pragma unroll
    for (int i = 0; i < LANES * TAPS; i++) v[i] = (value_t)in[(uint)(z + y + x[i / TAPS].at[i % TAPS])];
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
INLINE void store_row(__global OUT_T *out, int at, int count, value_t held[LANES][TAPS], weights_t weights, uint *clipped) {
    OUT_T lanes[LANES];
#pragma unroll
    for (int i = 0; i < LANES; i++) {
        uint lost = 0;
        lanes[i] = store_value(blend(held[i], weights), &lost);
        if (i < count) *clipped += lost;
    }
#if LANES > 1
    if (count >= LANES && (uint)at % LANES == 0) {
        *(__global PASTE(OUT_T, LANES) *)(out + at) = PASTE(vload, LANES)(0, lanes);
        return;
    }
#endif
#pragma unroll
    for (int i = 0; i < LANES; i++)
        if (i < count) out[at + i] = lanes[i];
}

// table holds the Taps along z, then y, then x.
__kernel void resample(__global const IN_T *restrict in, value_t fill, __global OUT_T *restrict out, int4 size,
                       __global uint *counter, __global const Taps *restrict table) {
    int4 p = (int4)(get_global_id(0) * LANES, get_global_id(1) * ROWS, get_global_id(2), 0);
    if (p.x >= size.x || p.y >= size.y || p.z >= size.z) return;
    Taps z = table[p.z], x[LANES];
    int filled = 0;
#pragma unroll
    for (int i = 0; i < LANES; i++) {
        x[i] = table[size.z + size.y + min(p.x + i, size.x - 1)];
#pragma unroll
        for (int k = 0; k < TAPS; k++) filled |= x[i].at[k];
    }
    value_t held[LANES][TAPS];
    uint clipped = 0, seen = table[size.z + p.y].seen - TAPS;
    for (int row = p.y; row < min(p.y + ROWS, size.y); row++) {
        __global const Taps *y = table + size.z + row;
        for (int j = TAPS - (y->seen - seen); j < TAPS; j++, seen++) {
            value_t taps[TAPS][LANES * TAPS], planes[TAPS];
#pragma unroll
            for (int k = 0; k < TAPS; k++) load_plane(taps[k], in, fill, filled < 0, z.at[k], y->at[j], x);
#pragma unroll
            for (int i = 0; i < LANES; i++) {
#pragma unroll
                for (int k = 0; k < TAPS; k++) planes[k] = blend(taps[k] + i * TAPS, x[i].weights);
                push(held[i], blend(planes, z.weights));
            }
        }
        store_row(out, (p.z * size.y + row) * size.x + p.x, size.x - p.x, held, y->weights, &clipped);
    }
    report_clipped(counter, clipped);
}

#if TAPS > 1 && PLANES

// list_taps writes the offsets of the taps of count positions to at, each once, and
// returns their number.
INLINE int list_taps(__local int *at, __global const Taps *taps, int count, int item) {
    uint before = taps[0].seen - TAPS;
    if (item < count) {
        int end = taps[item].seen - before;
        for (int i = item ? taps[item - 1].seen - before : 0; i < end; i++) at[i] = taps[item].at[i - end + TAPS];
    }
    return taps[count - 1].seen - before;
}

// The form for enlarging on a GPU, with the same results. A group makes PLANES
// planes of ROWS rows of 64 voxels. It first blends the few input rows that they
// need along x, into local memory, so that no item repeats that work.
__kernel void enlarge(__global const IN_T *restrict in, float fill, __global OUT_T *restrict out, int4 size,
                      __global uint *counter, __global const Taps *restrict table, __local float4 *blended) {
    __local int z_at[PLANES * TAPS], y_at[ROWS * TAPS];
    int item = get_local_id(2) * 16 + get_local_id(0);
    int4 block = (int4)(get_group_id(0) * 64, get_group_id(1) * ROWS, get_group_id(2) * PLANES, 0);
    __global const Taps *zs = table + block.z, *ys = table + size.z + block.y;
    int rows = min(ROWS, size.y - block.y);
    int nz = list_taps(z_at, zs, min(PLANES, size.z - block.z), item), ny = list_taps(y_at, ys, rows, item);
    Taps x = table[size.z + size.y + min(block.x + item % 64, size.x - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int j = item / 64; j < ny; j += PLANES / 4) {
        int y = y_at[j];
        __local float *column = (__local float *)blended + j * 64 + item % 64;
#pragma unroll 5
        for (int k = 0; k < nz; k++) {
            int z = z_at[k];
            float taps[TAPS];
#pragma unroll
            for (int i = 0; i < TAPS; i++) taps[i] = (z | y | x.at[i]) < 0 ? fill : (float)in[(uint)(z + y + x.at[i])];
            column[k * ny * 64] = blend(taps, x.weights);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    int4 p = block + (int4)(get_local_id(0) * LANES, 0, get_local_id(2), 0);
    if (p.x >= size.x || p.z >= size.z) return;
    weights_t wz = table[p.z].weights;
    __local const float4 *next = blended + (table[p.z].seen - zs->seen) * ny * 16 + get_local_id(0);
    float held[LANES][TAPS];
    uint clipped = 0, seen = ys->seen - TAPS;
    int at = (p.z * size.y + p.y) * size.x + p.x;
    for (int row = 0; row < rows; row++, at += size.x) {
#pragma unroll 1
        for (uint end = ys[row].seen; seen != end; seen++, next += 16) {
            float taps[TAPS][LANES], planes[TAPS];
#pragma unroll
            for (int k = 0; k < TAPS; k++) vstore4(next[k * ny * 16], 0, taps[k]);
#pragma unroll
            for (int i = 0; i < LANES; i++) {
#pragma unroll
                for (int k = 0; k < TAPS; k++) planes[k] = taps[k][i];
                push(held[i], blend(planes, wz));
            }
        }
        store_row(out, at, size.x - p.x, held, ys[row].weights, &clipped);
    }
    report_clipped(counter, clipped);
}

#endif
