// Work on whole spectra. An item makes one sample, and neighbouring items neighbouring
// samples, so these run at the speed of memory.

INLINE int4 place_of(int index, int4 size) { return (int4)(index % size.x, index / size.x % size.y, index / size.x / size.y, 0); }

// centred_magnitude moves frequency 0 to size/2 along the axes that are 1 in `chosen`.
// A frequency that a half spectrum lacks has the magnitude of its negative.
__kernel void centred_magnitude(__global float *dst, __global const float2 *src, int4 size, int4 stored, int4 chosen) {
    const int index = get_global_id(0);
    if (index >= size.x * size.y * size.z) return;
    int4 k = place_of(index, size) - chosen * (size / 2);
    k += k < 0 ? size : (int4)0;
    if (k.x >= stored.x || k.y >= stored.y || k.z >= stored.z) k = chosen != 0 & k != 0 ? size - k : k;
    const float2 v = src[(k.z * stored.y + k.y) * stored.x + k.x];
    dst[index] = hypot(v.x, v.y);
}
