// Converts samples from IN to OUT, exactly where OUT can hold them.
//
// Each item takes RUN samples: on a GPU, GROUP apart, so that a group's loads
// coalesce; on a CPU, side by side, so that the loop vectorises.

INLINE OUT_T convert_sample(IN_T v, uint *clipped) {
#if !OUT_IS_INT
    return (OUT_T)v;
#elif IN_IS_INT
    OUT_T converted = CONVERT_SAT(OUT_T)(v);
    *clipped += (IN_T)converted != v;
    return converted;
#elif IN_BITS == 32
    return to_out(v, clipped);
#else
    v = rint(v);
    if (v >= (double)OUT_MIN && v < (double)OUT_MAX + 1.0) return (OUT_T)v;
    ++*clipped;
    return v > 0 ? OUT_MAX : v < 0 ? OUT_MIN : 0;
#endif
}

__kernel void convert(__global const IN_T *restrict in, __global OUT_T *restrict out, int count,
                      __global uint *counter) {
    uint clipped = 0;
    int first = get_group_id(0) * GROUP * RUN + get_local_id(0);
    int end = min(count, first + GROUP * RUN);
    for (int i = first; i < end; i += GROUP) {
#if IN_IS_COMPLEX
        vstore2(CONVERT(PASTE(OUT_T, 2))(vload2(i, in)), i, out);
#elif OUT_IS_COMPLEX
        vstore2((PASTE(OUT_T, 2))((OUT_T)in[i], (OUT_T)0), i, out);
#else
        out[i] = convert_sample(in[i], &clipped);
#endif
    }
    report_clipped(counter, clipped);
}
