// Sliding-DCT thresholding, as a bank of separable filters. The blocks' transforms at
// one frequency along z and one along x make a band, which is transformed, shrunk and
// transformed back along y in registers. The other two axes are short sums of taps.
//
// All buffers have the padded tile's layout, and hold at index i what belongs to the
// block that starts there. Samples near the end of a row, plane or tile mix in junk,
// which no voxel of the result reads.

// basis[k][j] is weight j of frequency k along y.
__constant float basis[SIZE][SIZE] = {BASIS};

// Sets or adds to out the sums of taps samples, step apart. An item takes RUN vectors.
__kernel void dct_taps(__global const float *restrict in, __global float *restrict out, long count, int step, int taps,
                       __constant float *weights, int first_weight, int add) {
    long first = ((long)get_group_id(0) * GROUP * RUN + get_local_id(0)) * LANES;
    weights += first_weight;
    lanes sums[RUN];
    long at[RUN];
#pragma unroll
    for (int r = 0; r < RUN; r++) {
        at[r] = first + r * GROUP * LANES < count ? first + r * GROUP * LANES : 0;
        sums[r] = add && first + r * GROUP * LANES < count ? LOAD(out + at[r]) : 0;
    }
    for (int j = 0; j < taps; j++, in += step) {
#pragma unroll
        for (int r = 0; r < RUN; r++) sums[r] = MAD((lanes)weights[j], LOAD(in + at[r]), sums[r]);
    }
#pragma unroll
    for (int r = 0; r < RUN; r++) {
        if (first + r * GROUP * LANES < count) store_lanes(sums[r], out + at[r], LANES);
    }
}

// An item walks down strip rows of a column. It keeps one block's samples, and the sums
// of the voxels that the block covers.
__kernel void dct_shrink(__global const float *restrict in, __global float *restrict out, int pitch, int rows, int strip,
                         __constant float *weights, int first_weight, float slope, int keeps_mean) {
    int across = pitch / LANES, item = get_global_id(0), first = item / across * strip;
    if (first >= rows) return;
    long at = (long)first * pitch + item % across * LANES;
    weights += first_weight;
    lanes block[SIZE] = {(lanes)0}, sums[SIZE] = {(lanes)0};
    for (int y = -2 * (SIZE - 1); y < min(strip, rows - first); y++) {
        __global const float *p = in + at + (long)(y + 2 * (SIZE - 1)) * pitch;
        lanes newest = 0;
#pragma unroll
        for (int j = 0; j < TAPS; j++) newest = MAD((lanes)weights[j], LOAD(p + j), newest);
#pragma unroll
        for (int j = 0; j + 1 < SIZE; j++) block[j] = block[j + 1], sums[j] = sums[j + 1];
        block[SIZE - 1] = newest, sums[SIZE - 1] = 0;
        if (y < -(SIZE - 1)) continue;
#pragma unroll
        for (int k = 0; k < SIZE; k++) {
            lanes c = 0;
#pragma unroll
            for (int j = 0; j < SIZE; j++) c = MAD((lanes)basis[k][j], block[j], c);
            lanes gain = MAD(fabs(c), (lanes)slope, (lanes)-RAMP_START);
            gain = gain < 0 ? 0 : gain;
            if (k > 0 || !keeps_mean) c *= gain > 1 ? 1 : gain;
#pragma unroll
            for (int j = 0; j < SIZE; j++) sums[j] = MAD((lanes)basis[k][j], c, sums[j]);
        }
        if (y >= 0) store_lanes(sums[0], out + at + (long)y * pitch, LANES);
    }
}
