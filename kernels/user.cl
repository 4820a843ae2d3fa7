// What a user's program starts with: the macros for kernels that run as operations.
//
// One item makes one voxel. Items past the tile repeat its last voxel's reads and
// write nothing, so kernels need no guard. The host works out the edge rule once for
// each axis: vx_table holds the input's offsets for x, then y, then z, from a halo
// before the tile to a halo after it, and -1 where the fill value applies.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define VX_TILE                                                                                   \
    int4 vx_size, int4 vx_origin, int4 vx_halo, int4 vx_shape, __global const int *restrict vx_table, \
        __global const uchar *restrict vx_fill, __global int *restrict vx_strayed

#define VX_ITEM(dimension, axis) min((int)get_global_id(dimension), vx_size.axis - 1)

// The voxel's position in the whole volume, and that volume's size.
#define VX_X (vx_origin.x + VX_ITEM(0, x))
#define VX_Y (vx_origin.y + VX_ITEM(1, y))
#define VX_Z (vx_origin.z + VX_ITEM(2, z))
#define VX_NX (vx_shape.x)
#define VX_NY (vx_shape.y)
#define VX_NZ (vx_shape.z)

// vx_find returns the index of a neighbour, or a negative number for the fill value.
static inline int vx_find(int dz, int dy, int dx, int4 vx_size, int4 halo, __global const int *table, __global int *strayed) {
    if (abs(dx) > (uint)halo.x || abs(dy) > (uint)halo.y || abs(dz) > (uint)halo.z) {
        atomic_or(strayed, 1);
        return -1;
    }
    int4 length = vx_size + 2 * halo;
    int x = table[VX_ITEM(0, x) + halo.x + dx];
    int y = table[length.x + VX_ITEM(1, y) + halo.y + dy];
    int z = table[length.x + length.y + VX_ITEM(2, z) + halo.z + dz];
    return (x | y | z) < 0 ? -1 : x + y + z;
}

#define VX_FIND(dz, dy, dx) vx_find(dz, dy, dx, vx_size, vx_halo, vx_table, vx_strayed)
// The fill value arrives as the bytes of a sample, whatever its type.
#define VX_FILL(in) (*(__typeof__(&(in)[0]))vx_fill)
#define VX_READ(in, dz, dy, dx) (VX_FIND(dz, dy, dx) < 0 ? VX_FILL(in) : (in)[VX_FIND(dz, dy, dx)])

#define VX_WRITE(out, value)                                                                                  \
    do {                                                                                                      \
        if (get_global_id(0) < vx_size.x && get_global_id(1) < vx_size.y && get_global_id(2) < vx_size.z)     \
            (out)[(VX_ITEM(2, z) * vx_size.y + VX_ITEM(1, y)) * vx_size.x + VX_ITEM(0, x)] = (value);         \
    } while (0)
