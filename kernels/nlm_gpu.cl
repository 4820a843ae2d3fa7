// Non-local means on a GPU.
//
// A group owns a block of DEPTH layers of OUT_Y × OUT_X voxels, keeps its weighted
// sums in registers, and loops over all offsets. For each one it sums the squared
// differences over the patches in three phases, along z, x and y. In each phase an
// item holds a line along that axis, and local memory transposes between them.
//
// A line's window sums take three additions each, however wide the patch (van
// Herk's method: a window is the end of one segment plus the start of the next).
// Nothing is subtracted, so a hot pixel spoils no other window.
//
// Layers are planes, or successive blocks of rows if nothing reaches along z.

#define SIDE 32
#define GROUP (SIDE * DEPTH * SPLIT)
#define COLUMNS (SIDE * SIDE / GROUP)
#define COLUMN (DEPTH + 2 * PATCH_Z)
#define RUN_X (OUT_X / SPLIT)
#define RUN_Y (OUT_Y / SPLIT)

// WINDOW_SUMS sets sums[i] to the sum over line[i] to line[i + width - 1], for i
// below count. ADD(total, v) takes in one element, and START(v) the first.
#define WINDOW_SUMS(sums, line, count, width, START, ADD)                              \
    _Pragma("unroll") for (int s = 0; s < (count); s += (width)) {                     \
        float tail = 0, head = 0;                                                      \
        _Pragma("unroll") for (int i = (width) - 1; i >= 0; i--) {                     \
            tail = i == (width) - 1 ? START(line[s + i]) : ADD(tail, line[s + i]);     \
            if (s + i < (count)) sums[s + i] = tail;                                   \
        }                                                                              \
        _Pragma("unroll") for (int i = 1; i < (width); i++) {                          \
            if (s + i >= (count)) continue;                                            \
            head = i == 1 ? START(line[s + (width)]) : ADD(head, line[s + (width) + i - 1]); \
            sums[s + i] += head;                                                       \
        }                                                                              \
    }
#define SQUARE(v) ((v) * (v))
#define ADD_SQUARE(total, v) fma(v, v, total)
#define ITSELF(v) (v)
#define PLUS(total, v) ((total) + (v))

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void nlm(int first_group, __global const float *restrict in, int4 in_size, __global float *restrict out, int4 size,
         int4 origin, int4 block, int4 blocks, int4 search, float scale, float bias) {
    // Odd pitches keep a warp that walks down a column in distinct banks.
    __local float along_z[DEPTH * SIDE][SIDE + 1], along_x[DEPTH * SIDE][OUT_X + 1];

    int group = first_group + get_group_id(0), lane = get_local_id(0) % SIDE, warp = get_local_id(0) / SIDE;
    int4 corner = (int4)(group % blocks.x, group / blocks.x % blocks.y, group / blocks.x / blocks.y, 0) * block;
    int pitch = in_size.x;
    long plane = (long)pitch * in_size.y, layer_step = block.z == DEPTH ? plane : (long)OUT_Y * pitch;
    in += (corner.z + search.z) * plane + (long)(corner.y + search.y) * pitch + corner.x + search.x;

    // What this item holds: columns along z, then part of a row, then part of a line along y.
    int layer = warp / SPLIT, part = warp % SPLIT, x = min(lane, OUT_X - 1);
    __global const float *columns = in + (long)(warp * COLUMNS) * pitch + lane;
    __global const float *voxels = in + (layer + PATCH_Z) * layer_step + (long)(part * RUN_Y + PATCH_Y) * pitch + x + PATCH_X;

    float centre[RUN_Y], sum[RUN_Y], total[RUN_Y];
#pragma unroll
    for (int i = 0; i < RUN_Y; i++) {
        centre[i] = voxels[(long)i * pitch];
        sum[i] = total[i] = 0;
    }
    float own[COLUMNS][COLUMN], shifted[COLUMNS][COLUMN];
#define LOAD_COLUMNS(to, from)                                \
    _Pragma("unroll") for (int c = 0; c < COLUMNS; c++)       \
        _Pragma("unroll") for (int k = 0; k < COLUMN; k++) to[c][k] = (from)[k * layer_step + (long)c * pitch]
    LOAD_COLUMNS(own, columns);

    for (int dy = -search.y; dy <= search.y; dy++) {
        for (int dx = -search.x; dx <= search.x; dx++) {
            long offset = -search.z * plane + (long)dy * pitch + dx;
            LOAD_COLUMNS(shifted, columns + offset);
#pragma unroll 1
            for (int dz = -search.z; dz <= search.z; dz++, offset += plane) {
#pragma unroll
                for (int c = 0; c < COLUMNS; c++) {
                    float line[COLUMN], sums[DEPTH];
#pragma unroll
                    for (int k = 0; k < COLUMN; k++) line[k] = shifted[c][k] - own[c][k];
                    WINDOW_SUMS(sums, line, DEPTH, 2 * PATCH_Z + 1, SQUARE, ADD_SQUARE)
#pragma unroll
                    for (int k = 0; k < DEPTH; k++) along_z[k * SIDE + warp * COLUMNS + c][lane] = sums[k];
                    // The next offset needs one new plane, which arrives during the other phases.
#pragma unroll
                    for (int k = 1; k < COLUMN; k++) shifted[c][k - 1] = shifted[c][k];
                    if (dz < search.z) shifted[c][COLUMN - 1] = columns[offset + COLUMN * plane + (long)c * pitch];
                }
                barrier(CLK_LOCAL_MEM_FENCE);
                {
                    float line[RUN_X + 2 * PATCH_X], sums[RUN_X];
#pragma unroll
                    for (int i = 0; i < RUN_X + 2 * PATCH_X; i++) line[i] = along_z[layer * SIDE + lane][part * RUN_X + i];
                    WINDOW_SUMS(sums, line, RUN_X, 2 * PATCH_X + 1, ITSELF, PLUS)
#pragma unroll
                    for (int i = 0; i < RUN_X; i++) along_x[layer * SIDE + lane][part * RUN_X + i] = sums[i];
                }
                barrier(CLK_LOCAL_MEM_FENCE);
                float line[RUN_Y + 2 * PATCH_Y], sums[RUN_Y];
#pragma unroll
                for (int i = 0; i < RUN_Y + 2 * PATCH_Y; i++) line[i] = along_x[layer * SIDE + part * RUN_Y + i][x];
                WINDOW_SUMS(sums, line, RUN_Y, 2 * PATCH_Y + 1, ITSELF, PLUS)
#pragma unroll
                for (int i = 0; i < RUN_Y; i++) {
                    // Unlike fmin, the comparison keeps a NaN.
                    float exponent = fma(sums[i], scale, bias), weight = weight_of(exponent > 0 ? 0 : exponent);
                    sum[i] = fma(weight, voxels[offset + (long)i * pitch] - centre[i], sum[i]);
                    total[i] += weight;
                }
            }
        }
    }

    int4 at = origin + corner + (int4)(lane, part * RUN_Y, 0, 0) + (block.z == DEPTH ? (int4)(0, 0, layer, 0) : (int4)(0, layer * OUT_Y, 0, 0));
    if (lane >= OUT_X || (uint)at.x >= size.x || (uint)at.z >= size.z) return;
#pragma unroll
    for (int i = 0; i < RUN_Y; i++) {
        if ((uint)(at.y + i) < size.y) out[(at.z * size.y + at.y + i) * size.x + at.x] = centre[i] + sum[i] / total[i];
    }
}
