// Non-local means on a CPU.
//
// An item owns a block of up to DEPTH × ROWS × WIDTH voxels, whose weighted sums stay
// in the core's cache while it loops over all offsets. For each one it sums the
// squared differences over the patches: along z and y a vector at a time, with three
// additions a window however wide it is (see nlm_gpu.cl), and last along x.

#define VECTORS (WIDTH / VW)
#define CELLS (VECTORS + (2 * MOST_PATCH + VW - 1) / VW)

// window_sums replaces the first count elements of a line by the sums of width
// elements from each on.
INLINE void window_sums(lanes *line, int step, int count, int width) {
    for (int s = 0; s < count && width > 1; s += width, line += width * step) {
        lanes tail = line[(width - 1) * step], head = 0;
        for (int i = width - 2; i >= 0; i--) line[i * step] = tail += line[i * step];
        for (int i = 1; i < width && s + i < count; i++) line[i * step] += head += line[(width + i - 1) * step];
    }
}

// difference_sums is window_sums for the squared differences of two columns.
INLINE void difference_sums(lanes *sums, int step, __global const float *own, long offset, long plane, int count, int width) {
    lanes line[DEPTH + 2 * MOST_PATCH];
    for (int k = 0; k < count + width - 1; k++, own += plane) {
        lanes difference = LOAD(own + offset) - LOAD(own);
        line[k] = difference * difference;
    }
    window_sums(line, 1, count, width);
    for (int k = 0; k < count; k++) sums[k * step] = line[k];
}

__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void nlm(int first_group, __global const float *restrict in, int4 in_size, __global float *restrict out, int4 size,
         int4 origin, int4 block, int4 blocks, int4 search, float scale, float bias, int4 patch) {
    lanes cells[DEPTH][ROWS + 2 * MOST_PATCH][CELLS], sum[DEPTH][ROWS][VECTORS], total[DEPTH][ROWS][VECTORS];

    int group = first_group + get_group_id(0);
    int4 corner = (int4)(group % blocks.x, group / blocks.x % blocks.y, group / blocks.x / blocks.y, 0) * block;
    int4 at = origin + corner, first = max(-at, (int4)0), end = min(size - at, block), width = 2 * patch + 1;
    int vectors = (end.x + VW - 1) / VW, cell_vectors = vectors + (2 * patch.x + VW - 1) / VW;
    long pitch = in_size.x, plane = pitch * in_size.y;
    in += (corner.z + search.z) * plane + (corner.y + search.y) * pitch + corner.x + search.x;
    __global const float *voxels = in + patch.z * plane + patch.y * pitch + patch.x;

    for (int z = first.z; z < end.z; z++)
        for (int y = first.y; y < end.y; y++)
            for (int v = 0; v < vectors; v++) sum[z][y][v] = total[z][y][v] = 0;

    int4 span = 2 * search + 1;
    for (int o = 0; o < span.z * span.y * span.x; o++) {
        long offset = (o / span.x / span.y - search.z) * plane + (o / span.x % span.y - search.y) * pitch + o % span.x - search.x;
        for (int y = 0; y < end.y + 2 * patch.y; y++)
            for (int v = 0; v < cell_vectors; v++)
                difference_sums(&cells[0][y][v], (ROWS + 2 * MOST_PATCH) * CELLS, in + y * pitch + v * VW, offset, plane, end.z, width.z);
        for (int z = first.z; z < end.z; z++) {
            for (int v = 0; v < cell_vectors; v++) window_sums(&cells[z][0][v], CELLS, end.y, width.y);
            for (int y = first.y; y < end.y; y++) {
                __global const float *row = voxels + z * plane + y * pitch;
                for (int v = 0; v < vectors; v++) {
                    lanes distance = cells[z][y][v];
                    for (int i = 1; i < width.x; i++) distance += *(unaligned_lanes *)((float *)&cells[z][y][v] + i);
                    lanes exponent = distance * scale + bias, weight = weight_of(exponent > 0 ? 0 : exponent);
                    sum[z][y][v] += weight * (LOAD(row + offset + v * VW) - LOAD(row + v * VW));
                    total[z][y][v] += weight;
                }
            }
        }
    }

    for (int z = first.z; z < end.z; z++) {
        for (int y = first.y; y < end.y; y++) {
            float row[WIDTH];
            for (int v = 0; v < vectors; v++)
                VSTORE(LOAD(voxels + z * plane + y * pitch + v * VW) + sum[z][y][v] / total[z][y][v], row + v * VW);
            for (int x = first.x; x < end.x; x++) out[((at.z + z) * size.y + at.y + y) * size.x + at.x + x] = row[x];
        }
    }
}
