// Moves and scales samples that a float cannot hold, and only then narrows them, so that
// their offset costs no digits. Items take samples as in pointwise.cl.

__kernel void rescale(__global const IN_T *restrict in, __global float *restrict out, int count, wide centre, wide scale) {
    int first = get_group_id(0) * GROUP * RUN + get_local_id(0);
    for (int i = first; i < min(count, first + GROUP * RUN); i += GROUP) {
        out[i] = wide_float(wide_mul(wide_sub(WIDEN(in[i]), centre), scale));
    }
}
