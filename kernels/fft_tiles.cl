// Steps that move voxels between a tile and the real rows of an FFT.
//
// A step is compiled into the row pass of fft_gpu.cl or fft_cpu.cl. step_load does all
// of a voxel's reads and no arithmetic on them, so that a GPU can have many in flight.
// step_apply returns the voxel's new value.

#if defined(LOAD_WHOLE)

#define STEP_PARAMS __global const IN_T *restrict tile, int4 size
#define STEP_ARGS tile, size
typedef IN_T StepInput;

INLINE StepInput step_load(int x, int y, int z, STEP_PARAMS) { return (tile + (z * size.y + y) * size.x)[x]; }
INLINE float step_apply(float v, StepInput in, int x, int y, int z, STEP_PARAMS) { return in; }

#elif defined(LOAD_PERIODIC)

#define STEP_PARAMS __global const IN_T *restrict tile, int4 size, int4 centre, int4 grid
#define STEP_ARGS tile, size, centre, grid
typedef IN_T StepInput;

INLINE int wrap_once(int i, int n) { return i < n ? i : i - n; }

INLINE StepInput step_load(int x, int y, int z, STEP_PARAMS) {
    x = wrap_once(x + centre.x, grid.x), y = wrap_once(y + centre.y, grid.y), z = wrap_once(z + centre.z, grid.z);
    return x < size.x & y < size.y & z < size.z ? tile[(z * size.y + y) * size.x + x] : 0;
}

INLINE float step_apply(float v, StepInput in, int x, int y, int z, STEP_PARAMS) { return in; }

#elif defined(LOAD)

#define STEP_PARAMS __global const IN_T *restrict tile, int4 size, int4 origin, int edge, float fill
#define STEP_ARGS tile, size, origin, edge, fill
typedef IN_T StepInput;

INLINE StepInput step_load(int x, int y, int z, STEP_PARAMS) {
    x = edge_index(x + origin.x, size.x, edge);
    y = edge_index(y + origin.y, size.y, edge);
    z = edge_index(z + origin.z, size.z, edge);
    return tile[(max(z, 0) * size.y + max(y, 0)) * size.x + max(x, 0)];
}

INLINE float step_apply(float v, StepInput in, int x, int y, int z, STEP_PARAMS) {
    const bool inside = (uint)(x + origin.x) < size.x & (uint)(y + origin.y) < size.y & (uint)(z + origin.z) < size.z;
    return inside | edge != EDGE_CONSTANT ? (float)in : fill;
}

#else

#define STEP_PARAMS __global OUT_T *restrict tile, int4 size, int4 origin, int4 stride, __global uint *counter
#define STEP_ARGS tile, size, origin, stride, counter
typedef int StepInput;

INLINE StepInput step_load(int x, int y, int z, STEP_PARAMS) { return 0; }

INLINE float step_apply(float v, StepInput in, int x, int y, int z, STEP_PARAMS) {
    x -= origin.x, y -= origin.y, z -= origin.z;
#if STRIDED
    if (x % stride.x || y % stride.y || z % stride.z) return v;
    x /= stride.x, y /= stride.y, z /= stride.z;
#endif
    if ((uint)x < size.x & (uint)y < size.y & (uint)z < size.z) {
        uint clipped = 0;
        tile[(z * size.y + y) * size.x + x] = to_out(v, &clipped);
        report_clipped(counter, clipped);
    }
    return v;
}

#endif
