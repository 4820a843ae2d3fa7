// The structural similarity of each window that fits in two tiles.
//
// An item walks along z. For each plane it takes the moments of its window about the
// window's centre voxel, and keeps those of the last WINDOW_Z planes in registers.
// Pooling them about their own mean leaves no large sums to cancel, so float32 is
// enough whatever the images' offset.

typedef struct {
    // The means, the sum of the variances, and the covariance.
    lanes a, b, spread, shared;
} moments;

__constant float weights_z[] = {WEIGHTS_Z}, weights_y[] = {WEIGHTS_Y}, weights_x[] = {WEIGHTS_X};

// Each image counts as (sample - centre) * scale + level, with .x for a and .y for b.
INLINE moments plane_moments(__global const float *a, __global const float *b, int pitch, float2 centre, float2 scale) {
    int middle = WINDOW_Y / 2 * pitch + WINDOW_X / 2;
    lanes own_a = LOAD(a + middle), own_b = LOAD(b + middle);
    moments m = {(lanes)0, (lanes)0, (lanes)0, (lanes)0};
    for (int y = 0; y < WINDOW_Y; y++, a += pitch, b += pitch) {
        moments row = {(lanes)0, (lanes)0, (lanes)0, (lanes)0};
#pragma unroll
        for (int x = 0; x < WINDOW_X; x++) {
            lanes p = (LOAD(a + x) - own_a) * scale.x, q = (LOAD(b + x) - own_b) * scale.y;
            lanes weighted_p = weights_x[x] * p, weighted_q = weights_x[x] * q;
            row.a += weighted_p;
            row.b += weighted_q;
            row.spread = MAD(weighted_p, p, MAD(weighted_q, q, row.spread));
            row.shared = MAD(weighted_p, q, row.shared);
        }
        m.a += weights_y[y] * row.a;
        m.b += weights_y[y] * row.b;
        m.spread += weights_y[y] * row.spread;
        m.shared += weights_y[y] * row.shared;
    }
    m.spread -= m.a * m.a + m.b * m.b;
    m.shared -= m.a * m.b;
    m.a += (own_a - centre.x) * scale.x;
    m.b += (own_b - centre.y) * scale.y;
    return m;
}

INLINE lanes similarity(const moments *planes, float2 level, float unbias) {
    lanes a = 0, b = 0, spread = 0, shared = 0;
#pragma unroll
    for (int z = 0; z < WINDOW_Z; z++) {
        a += weights_z[z] * planes[z].a;
        b += weights_z[z] * planes[z].b;
    }
#pragma unroll
    for (int z = 0; z < WINDOW_Z; z++) {
        lanes p = planes[z].a - a, q = planes[z].b - b;
        spread += weights_z[z] * (planes[z].spread + p * p + q * q);
        shared += weights_z[z] * (planes[z].shared + p * q);
    }
    a += level.x;
    b += level.y;
    const float c1 = 0.01f * 0.01f, c2 = 0.03f * 0.03f;
    return (2 * a * b + c1) / (a * a + b * b + c1) * ((2 * unbias * shared + c2) / (unbias * spread + c2));
}

// An item takes span columns of one row, in depth planes. size.x is at least LANES.
__kernel void ssim(__global const float *restrict a, __global const float *restrict b, __global float *restrict out,
                   int4 size, int span, int depth, float2 centre, float2 scale, float2 level, float unbias) {
    int spans = (size.x + span - 1) / span, item = get_global_id(0);
    int first_x = item % spans * span, y = item / spans % size.y, first_z = item / spans / size.y * depth;
    if (first_z >= size.z) return;
    int pitch = size.x + WINDOW_X - 1, rows = size.y + WINDOW_Y - 1, end_z = min(first_z + depth, size.z);
    for (int column = first_x; column < min(first_x + span, size.x); column += LANES) {
        int x = min(column, size.x - LANES);
        moments planes[WINDOW_Z] = {{(lanes)0}};
        for (int z = first_z; z < end_z + WINDOW_Z - 1; z++) {
#pragma unroll
            for (int k = 1; k < WINDOW_Z; k++) planes[k - 1] = planes[k];
            int at = (z * rows + y) * pitch + x, done = z - (WINDOW_Z - 1);
            planes[WINDOW_Z - 1] = plane_moments(a + at, b + at, pitch, centre, scale);
            if (done >= first_z) store_lanes(similarity(planes, level, unbias), out + (done * size.y + y) * size.x + x, LANES);
        }
    }
}
