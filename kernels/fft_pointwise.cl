// What lies between the passes of a transform whose lines are too long for one.
//
// An item makes one sample of an array [outer][n][inner]. size holds the number of
// samples, n and inner.

#define FIND_PLACE                                                \
    const long index = get_global_id(0);                          \
    if (index >= size.x) return;                                  \
    const long n = size.y, inner = size.z, step = index / inner;  \
    const long outer = step / n, k = step - outer * n, within = index - step * inner

#ifdef STEP_PARAMS

INLINE void step_pass(long4 size, __global float2 *voxels, int first_row, int height, int has_input, StepArguments arguments) {
    FIND_PLACE;
    if (outer < first_row) return;
    const int y = outer % height, z = outer / height;
    const float v = has_input ? voxels[index].x : 0;
    voxels[index] = (float2)(apply_voxel(v, load_voxel(k, y, z, arguments), k, y, z, arguments), 0);
}

// fft_step applies a step to the real parts of rows of voxels.
__kernel void fft_step(long4 fft_size, __global float2 *fft_voxels, int fft_first_row, int fft_height, int fft_has_input, STEP_PARAMS) {
    step_pass(fft_size, fft_voxels, fft_first_row, fft_height, fft_has_input, PACK_STEP);
}

#else

INLINE float2 times(float2 v, float2 w, float sign) {
    w.y *= sign;
    return (float2)(v.x * w.x - v.y * w.y, v.x * w.y + v.y * w.x);
}

// fft_weigh copies a part of each line, times weights, and zeroes the rest.
__kernel void fft_weigh(long4 size, __global float2 *dst, __global const float2 *src, int src_length, int2 keep, float scale,
                        __global const float2 *weights, int first_weight, int per_sample, float sign) {
    FIND_PLACE;
    float2 v = 0;
    if (k >= keep.x && k < keep.y) {
        v = src[(outer * src_length + k) * inner + within] * scale;
        if (weights) v = times(v, weights[first_weight + (per_sample ? index : k)], sign);
    }
    dst[index] = v;
}

// fft_mirror completes the half spectra of real lines.
__kernel void fft_mirror(long4 size, __global float2 *dst, __global const float2 *src, int pitch) {
    FIND_PLACE;
    const long stored = min(k, n - k);
    const float2 v = src[(outer * pitch + stored) * inner + within];
    dst[index] = (float2)(v.x, stored == 0 || 2 * stored == n ? 0 : stored == k ? v.y : -v.y);
}

// fft_transpose takes each line as a table, and twiddles and transposes it.
__kernel void fft_transpose(long4 size, __global float2 *dst, __global const float2 *src, __global const float2 *roots,
                            int rows, float sign) {
    FIND_PLACE;
    const int row = (int)k % rows, column = (int)k / rows;
    dst[index] = times(src[(outer * n + row * ((int)n / rows) + column) * inner + within], roots[row * column], sign);
}

#endif
