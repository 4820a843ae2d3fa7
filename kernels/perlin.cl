// Perlin's improved gradient noise, summed over octaves.
//
// One item makes one voxel. Positions are 8.56 fixed-point numbers, the lattice cell
// modulo 256 and the place within it, so they are as exact far from the origin as
// near it, and an octave is a shift. Nothing is fused, to match the Go twin's bits.

#pragma OPENCL FP_CONTRACT OFF

INLINE float fade(float t) { return t * t * t * ((t * 6 - 15) * t + 10); }
INLINE float blend(float a, float b, float t) { return (b - a) * t + a; }

// slope is the dot product of an offset with one of the 12 directions to a cube's edges.
INLINE float slope(uint hash, float z, float y, float x) {
    uint h = hash & 15;
    float u = h < 8 ? x : y, v = h < 4 ? y : h == 12 || h == 14 ? x : z;
    return (h & 1 ? -u : u) + (h & 2 ? -v : v);
}

// in_plane is the noise that the four corners in one lattice plane contribute.
INLINE float in_plane(__global const uchar *restrict table, uint hash, uint4 cell, float z, float y, float x) {
    uint near = table[(hash + cell.y) & 255] + cell.x, far = table[(hash + cell.y + 1) & 255] + cell.x;
    float u = fade(x);
    return blend(blend(slope(table[near & 255], z, y, x), slope(table[(near + 1) & 255], z, y, x - 1), u),
                 blend(slope(table[far & 255], z, y - 1, x), slope(table[(far + 1) & 255], z, y - 1, x - 1), u), fade(y));
}

__kernel void perlin(__global OUT_T *restrict out, int4 size, int4 origin, __global const uchar *restrict table,
                     ulong4 step, int octaves, float amplitude, float persistence, __global uint *counter) {
    int i = get_global_id(0);
    if (i >= size.x * size.y * size.z) return;
    int row = i / size.x, z = row / size.y;
    ulong4 position = convert_ulong4(origin + (int4)(i - row * size.x, row - z * size.y, z, 0)) * step;
    float sum = 0;
    for (int octave = 0; octave < octaves; octave++) {
        uint4 cell = convert_uint4(position >> 56);
        float4 f = convert_float4(convert_uint4(position >> 32) & 0xFFFFFFu) * 0x1p-24f;
        uint start = table[octave] + cell.z;
        float value = in_plane(table, table[start & 255], cell, f.z, f.y, f.x);
        if (f.z > 0) value = blend(value, in_plane(table, table[(start + 1) & 255], cell, f.z - 1, f.y, f.x), fade(f.z));
        sum += amplitude * value;
        amplitude *= persistence;
        position <<= 1;
    }
    uint clipped = 0;
    out[i] = to_out(sum, &clipped);
    report_clipped(counter, clipped);
}
