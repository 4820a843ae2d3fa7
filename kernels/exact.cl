// Pointwise operations on samples that a float cannot hold. Items take samples as in
// pointwise.cl.

#define FOR_EACH(i)                                              \
    int first = get_group_id(0) * GROUP * RUN + get_local_id(0); \
    for (int i = first; i < min(count, first + GROUP * RUN); i += GROUP)

__kernel void subtract(__global const IN_T *restrict a, __global const IN_T *restrict b, __global IN_T *restrict out, int count) {
#if IN_IS_INT
    FOR_EACH(i) out[i] = sub_sat(a[i], b[i]);
#else
    FOR_EACH(i) out[i] = a[i] - b[i];
#endif
}

__kernel void above(__global const IN_T *restrict in, __global uchar *restrict out, int count, IN_T level, int all) {
    FOR_EACH(i) out[i] = all || in[i] > level ? 255 : 0;
}
