// Normalised cross-correlation: the windows' moments, and the division by them.
// An item makes one voxel, and neighbouring items read neighbouring voxels.

// pool_moments makes the mean and variance of `taps` neighbours along one axis. The arrays
// are [outer][length][inner], of voxels or else of the moments so far. Differences from the
// first neighbour keep float32 accurate beside a large mean, and make a flat window exact.
__kernel void pool_moments(__global float2 *dst, __global const float *src, int has_moments, int count, int inner,
                           int length, int src_length, int first, int taps, int edge) {
    const int index = get_global_id(0);
    if (index >= count) return;
    const int start = index / inner % length + first;
    const long line = (long)(index / inner / length) * src_length * inner + index % inner;
#define SAMPLE(at) (at < 0 ? (float2)0 : has_moments ? vload2(line + (long)at * inner, src) : (float2)(src[line + (long)at * inner], 0))
    int at = edge_index(start, src_length, edge);
    const float origin = SAMPLE(at).x;
    float mean = 0, variance = 0;
    for (int tap = 0; tap < taps; tap++) {
        at = edge_index(start + tap, src_length, edge);
        mean += SAMPLE(at).x - origin;
    }
    mean /= taps;
    for (int tap = 0; tap < taps; tap++) {
        at = edge_index(start + tap, src_length, edge);
        const float2 v = SAMPLE(at);
        variance += v.y + (v.x - origin - mean) * (v.x - origin - mean);
    }
    dst[index] = (float2)(origin + mean, variance / taps);
}

__kernel void normalise(__global float *dst, __global const float *products, __global const float2 *moments, int count, float flat) {
    const int index = get_global_id(0);
    if (index >= count) return;
    const float deviation = sqrt(moments[index].y);
    dst[index] = deviation > flat ? clamp(products[index] / deviation, -1.0f, 1.0f) : 0;
}
