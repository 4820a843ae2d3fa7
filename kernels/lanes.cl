// The type lanes, for kernels that serve GPUs and CPUs alike. With SCALAR it is one
// voxel, and neighbouring items take neighbouring x. Otherwise it is a vector along x.

#if SCALAR

typedef float lanes;
#define LANES 1
#define LANE_INDEXES 0
#define LOAD(p) (*(p))
#define MAD fma

INLINE void store_lanes(lanes v, __global float *p, long room) {
    if (room > 0) *p = v;
}

#else

typedef V(float) lanes;
#define LANES VW
__constant int lane_indexes[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
#define LANE_INDEXES VLOAD(lane_indexes)
typedef lanes __attribute__((aligned(4))) unaligned_lanes;
#define LOAD(p) (*(__global const unaligned_lanes *)(p))
// Some CPUs have no fma, and would emulate it.
#define MAD(a, b, c) ((a) * (b) + (c))

// store_lanes writes the first room lanes, if that is fewer than all.
INLINE void store_lanes(lanes v, __global float *p, long room) {
    if (room >= VW) {
        *(__global unaligned_lanes *)p = v;
        return;
    }
    float each[VW];
    VSTORE(v, each);
    for (int i = 0; i < room; i++) p[i] = each[i];
}

#endif
