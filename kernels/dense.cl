// Correlation of a padded float tile with a dense kernel. Arithmetic is the limit,
// so each form keeps a block of sums in registers and reuses what it loads.

#define DENSE_ARGUMENTS                                                                             \
    __global const float *restrict in, int4 padded, __global OUT_T *restrict out, int4 shape,       \
        __global const float *restrict weights, int4 taps, int4 stride, __global uint *counter

#ifdef TAPS_X

#define QUADS ((4 + TAPS_X - 1 + 3) / 4)

// On a GPU, an item makes 4 outputs in each of ROWS rows. It goes through the kernel
// in slabs of TAPS_Y rows, and loads each input row of a slab once, in aligned
// 16-byte words that neighbouring items share through the cache.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void dense(DENSE_ARGUMENTS) {
    uint id = get_global_id(0), quads = (shape.x + 3) / 4, runs = (shape.y + ROWS - 1) / ROWS;
    int x = id % quads * 4, first = id / quads % runs * ROWS, z = id / quads / runs, pitch = padded.x / 4;
    if (z >= shape.z) return;
    float sums[ROWS][4] = {{0}};
    for (int kz = 0; kz < taps.z; kz++) {
        __global const float4 *p = (__global const float4 *)in + ((size_t)(z + kz) * padded.y + first) * pitch + x / 4;
        for (int ky = 0; ky < taps.y; ky += TAPS_Y, p += TAPS_Y * pitch, weights += TAPS_Y * TAPS_X) {
            float w[TAPS_Y * TAPS_X];
            UNROLL for (int i = 0; i < TAPS_Y * TAPS_X; i++) w[i] = weights[i];
            UNROLL for (int row = 0; row < ROWS + TAPS_Y - 1; row++) {
                float line[4 * QUADS];
                UNROLL for (int q = 0; q < QUADS; q++) {
                    float4 quad = p[row * pitch + q];
                    line[4 * q] = quad.x, line[4 * q + 1] = quad.y, line[4 * q + 2] = quad.z, line[4 * q + 3] = quad.w;
                }
                UNROLL for (int r = 0; r < ROWS; r++) {
                    if (row < r || row - r >= TAPS_Y) continue;
                    UNROLL for (int kx = 0; kx < TAPS_X; kx++)
                        UNROLL for (int i = 0; i < 4; i++)
                            sums[r][i] = fma(w[(row - r) * TAPS_X + kx], line[kx + i], sums[r][i]);
                }
            }
        }
    }
    uint clipped = 0;
    out += (z * shape.y + first) * shape.x + x;
    UNROLL for (int r = 0; r < ROWS; r++) {
        if (first + r >= shape.y) break;
        float4 quad = (float4)(sums[r][0], sums[r][1], sums[r][2], sums[r][3]);
        if (shape.x % 4 == 0)
            *(__global L(OUT_T) *)(out + r * shape.x) = from_acc(quad, &clipped);
        else
            store_some(quad, out + r * shape.x, shape.x - x, &clipped);
    }
    report_clipped(counter, clipped);
}

#else

#define FOR_ROWS UNROLL for (int r = 0; r < ROWS; r++)

// For a kernel of any size, an item makes one vector in each of ROWS rows. Sums go
// by rows and then planes of the kernel, which keeps a large one accurate.
__kernel void dense(DENSE_ARGUMENTS) {
    uint id = get_global_id(0), vectors = (shape.x + W - 1) / W, runs = (shape.y + ROWS - 1) / ROWS;
    int x = id % vectors * W, first = id / vectors % runs * ROWS, z = id / vectors / runs;
    if (z >= shape.z) return;
    size_t next_row = (size_t)stride.y * padded.x;
    acc_t sums[ROWS], planes[ROWS], rows[ROWS];
    FOR_ROWS sums[r] = 0;
    for (int kz = 0; kz < taps.z; kz++) {
        __global const float *p = in + ((size_t)(z * stride.z + kz) * padded.y + first * stride.y) * padded.x + x * stride.x;
        FOR_ROWS planes[r] = 0;
        for (int ky = 0; ky < taps.y; ky++, p += padded.x, weights += taps.x) {
            FOR_ROWS rows[r] = 0;
            for (int kx = 0; kx < taps.x; kx++)
                FOR_ROWS rows[r] = MULTIPLY_ADD(weights[kx], LOAD_LANES(p + r * next_row + kx), rows[r]);
            FOR_ROWS planes[r] += rows[r];
        }
        FOR_ROWS sums[r] += planes[r];
    }
    uint clipped = 0;
    for (int r = 0; r < min(ROWS, shape.y - first); r++)
        store_some(sums[r], out + (z * shape.y + first + r) * shape.x + x, shape.x - x, &clipped);
    report_clipped(counter, clipped);
}

#endif
