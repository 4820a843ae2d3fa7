// Copies a tile into a larger one by the edge rule, as floats or keys. The dense
// and rank filters read that, and so need no edge logic and have aligned rows.
//
// An item writes one vector in each of ROWS rows, which spreads its index
// arithmetic over enough bytes to run at the speed of a copy.

__kernel void pad(__global const IN_T *restrict in, int4 shape, __global acc_t *restrict out, int4 padded, int4 offset,
                  int edge, ACC_T fill) {
    uint id = get_global_id(0), vectors = padded.x / W, runs = (padded.y + ROWS - 1) / ROWS;
    int x = id % vectors, first = id / vectors % runs * ROWS, z = id / vectors / runs;
    if (z >= padded.z) return;
    int from = offset.x + x * W, plane = edge_index(offset.z + z, shape.z, edge), top = offset.y + first;
    out += ((size_t)z * padded.y + first) * vectors + x;
    if (plane >= 0 && top >= 0 && top + ROWS <= shape.y && first + ROWS <= padded.y && from >= 0 && from <= shape.x - W) {
        in += (plane * shape.y + top) * shape.x + from;
        acc_t rows[ROWS];
        UNROLL for (int r = 0; r < ROWS; r++) rows[r] = to_acc(LOAD_LANES(in + r * shape.x));
        UNROLL for (int r = 0; r < ROWS; r++) out[r * vectors] = rows[r];
        return;
    }
    for (int r = 0; r < min(ROWS, padded.y - first); r++) {
        int row = edge_index(top + r, shape.y, edge);
        out[r * vectors] = plane < 0 || row < 0 ? (acc_t)(fill)
                                                : gather(in + (plane * shape.y + row) * shape.x, shape.x, from, 1, edge, fill);
    }
}
