// Chambolle's iteration for total variation. The state is a vector field p, and the
// image so far is u = f - div p.
//
// One pass does a whole iteration, from one copy of p to another: a voxel works out u
// at itself and its three next neighbours, and the cache serves the repeated loads. So
// it moves seven floats a voxel, where storing u would move twelve. On a GPU an item
// walks along z, since several planes would not stay in the cache.
//
// The last p along each axis stays 0, so the sample before a row or plane needs no
// test. Every buffer has margin zeros at both ends, for the first plane and the last vector.

#define FIELD(p) __global const float *restrict p##_z, __global const float *restrict p##_y, __global const float *restrict p##_x
#define FLOW(p, i, step) (LOAD(p + (i) - (step)) - LOAD(p + (i)))
#define IMAGE_AT(i) (LOAD(f + (i)) + ((DEEP ? FLOW(p_z, i, back) : 0) + FLOW(p_y, i, size.x) + FLOW(p_x, i, 1)))

// An item takes SPAN columns of a row, in DEPTH planes. FOR_EACH visits the x of its vectors.
#define FOR_EACH                                                                         \
    int spans = (size.x + SPAN - 1) / SPAN, item = get_global_id(0), row = item / spans; \
    int first = item % spans * SPAN, y = row % size.y, top = row / size.y * DEPTH;       \
    if (top >= size.z) return;                                                           \
    for (int x = first; x < min(first + SPAN, size.x); x += LANES)
#define FIRST_INDEX (margin + ((long)top * size.y + y) * size.x + x)

#if SCALAR && NVIDIA
// These are good to two units in the last place there, and far shorter.
#define SHRINK(v) native_recip(1 + native_sqrt(v))
#else
#define SHRINK(v) (1 / (1 + sqrt(v)))
#endif

__kernel void tv_start(__global const float *restrict in, __global float *restrict out, int margin, int count) {
    long first = (long)get_global_id(0) * SPAN;
    for (long i = first; i < min(first + SPAN, count + 2L * margin); i++) out[i] = in && i >= margin && i - margin < count ? in[i - margin] : 0;
}

// back is the step between planes. Without DEEP there is only one, and p has no z.
__kernel void tv_iterate(__global const float *restrict f, FIELD(p), int4 size, int margin, int back, __global float *restrict next_z,
                         __global float *restrict next_y, __global float *restrict next_x, float step, float rate) {
    FOR_EACH {
        long i = FIRST_INDEX;
        lanes u = IMAGE_AT(i);
        for (int z = top; z < min(top + DEPTH, size.z); z++, i += back) {
            // Past the last row or plane these read the margin, or the voxel itself.
            lanes behind = IMAGE_AT(z + 1 < size.z ? i + back : i), below = IMAGE_AT(i + size.x), right = IMAGE_AT(i + 1);
            lanes along_z = z + 1 < size.z ? behind - u : 0, along_y = y + 1 < size.y ? below - u : 0;
            lanes along_x = LANE_INDEXES + x + 1 < size.x ? right - u : 0;
            lanes a = along_z * rate, b = along_y * rate, c = along_x * rate, shrink = SHRINK(a * a + b * b + c * c);
            if (DEEP) store_lanes((LOAD(p_z + i) - step * along_z) * shrink, next_z + i, size.x - x);
            store_lanes((LOAD(p_y + i) - step * along_y) * shrink, next_y + i, size.x - x);
            store_lanes((LOAD(p_x + i) - step * along_x) * shrink, next_x + i, size.x - x);
            u = behind;
        }
    }
}

__kernel void tv_image(__global const float *restrict f, FIELD(p), int4 size, int margin, int back, __global float *restrict image) {
    FOR_EACH {
        long i = FIRST_INDEX;
        for (int z = top; z < min(top + DEPTH, size.z); z++, i += back) store_lanes(IMAGE_AT(i), image + (i - margin), size.x - x);
    }
}
