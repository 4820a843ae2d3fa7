// Applies FORMULA to each voxel of up to three tiles, a, b and c, as floats. The formula
// may also use the constants k.x to k.w.
//
// Each item takes RUN samples: on a GPU, GROUP apart, so that a group's loads
// coalesce; on a CPU, side by side, so that the loop vectorises.

// length3 scales its terms so that their squares stay within a float's range.
INLINE float length3(float a, float b, float c) {
    float size = fabs(a) + fabs(b) + fabs(c), scale = size > 0x1p40f ? 0x1p-80f : size < 0x1p-40f ? 0x1p80f : 1;
    a *= scale, b *= scale, c *= scale;
    return sqrt(a * a + b * b + c * c) / scale;
}

__kernel void pointwise(__global const A_T *restrict in_a, __global const B_T *restrict in_b, __global const C_T *restrict in_c,
                        __global OUT_T *restrict out, int count, float4 k, __global uint *counter) {
    uint clipped = 0;
    int first = get_group_id(0) * GROUP * RUN + get_local_id(0);
#define APPLY(i)                                     \
    {                                                \
        float a = in_a[i], b = in_b[i], c = in_c[i]; \
        out[i] = to_out(FORMULA, &clipped);          \
    }
    if (GROUP > 1 && first + GROUP * RUN <= count) {
        _Pragma("unroll") for (int r = 0; r < (GROUP > 1 ? RUN : 0); r++) APPLY(first + r * GROUP)
    } else {
        for (int i = first; i < min(count, first + GROUP * RUN); i += GROUP) APPLY(i)
    }
    report_clipped(counter, clipped);
}
