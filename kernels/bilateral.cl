// The bilateral filter.
//
// An item makes RUN voxels along y. It loads a column once for TAPS taps of each
// of them, so on a GPU a tap costs five instructions and an exponential, and the
// exponential sets the pace. Differences from the centre are summed, not values,
// which leaves flat regions exactly as they are.

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void bilateral(int first_group, __global const float *restrict in, int4 in_size, __global float *restrict out,
               int4 size, int4 radius, float4 space, float range) {
    int across = (size.x + WIDTH * LANES - 1) / (WIDTH * LANES);
    int down = (size.y + GROUP / WIDTH * RUN - 1) / (GROUP / WIDTH * RUN);
    int group = first_group + get_group_id(0), item = get_local_id(0);
    int x = (group % across * WIDTH + item % WIDTH) * LANES;
    int y = (group / across % down * (GROUP / WIDTH) + item / WIDTH) * RUN, z = group / across / down;
    if (x >= size.x || y >= size.y) return;

    int pitch = in_size.x;
    long plane = (long)pitch * in_size.y;
    in += (z + radius.z) * plane + (long)(y + radius.y) * pitch + x + radius.x;
    lanes centre[RUN], sum[RUN], total[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        centre[i] = LOAD(in + (long)i * pitch);
        sum[i] = total[i] = 0;
    }

    for (int dz = -radius.z; dz <= radius.z; dz++) {
        for (int dy = -radius.y; dy <= radius.y; dy += TAPS) {
            float across_rows[TAPS];
#pragma unroll
            for (int t = 0; t < TAPS; t++) across_rows[t] = fma(space.y, (dy + t) * (dy + t), space.z * (dz * dz));
            __global const float *p = in + dz * plane + (long)dy * pitch - radius.x;
#pragma unroll 1
            for (float dx = -radius.x; dx <= radius.x; dx++, p++) {
                lanes column[RUN + TAPS - 1];
#pragma unroll
                for (int i = 0; i < RUN + TAPS - 1; i++) column[i] = LOAD(p + (long)i * pitch);
#pragma unroll
                for (int t = 0; t < TAPS; t++) {
                    lanes spatial = fma(space.x, dx * dx, across_rows[t]);
#pragma unroll
                    for (int i = 0; i < RUN; i++) {
                        lanes difference = column[i + t] - centre[i], scaled = difference * range;
                        lanes weight = weight_of(MAD(-scaled, scaled, spatial));
                        sum[i] = MAD(weight, difference, sum[i]);
                        total[i] += weight;
                    }
                }
            }
        }
    }

    out += (z * size.y + y) * size.x + x;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        if (y + i < size.y) store_lanes(centre[i] + sum[i] / total[i], out + i * size.x, size.x - x);
    }
}
