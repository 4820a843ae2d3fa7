// Draws indexes from rows of weights. It follows random.cl.
//
// One item for each row turns the weights into integers and adds them up, which is
// exact however long the row is. Then one item for each draw searches those sums.

__kernel void accumulate(__global const float *restrict weights, __global ulong *restrict sums, int rows, int length,
                         int logs, __global int *first_bad) {
    int row = get_global_id(0);
    if (row >= rows) return;
    weights += row * length;
    sums += row * length;
    float none = logs ? -INFINITY : 0, most = none;
    bool valid = true;
    for (int i = 0; i < length; i++) {
        valid &= weights[i] >= none && weights[i] < INFINITY;
        most = fmax(most, weights[i]);
    }
    if (!valid || most == none) {
        atomic_min(first_bad, row);
        return;
    }
    int shift = 32 - (logs ? 0 : ilogb(most));
    ulong sum = 0;
    for (int i = 0; i < length; i++) sums[i] = sum += (ulong)ldexp(logs ? plain_exp(weights[i] - most) : weights[i], shift);
}

__kernel void draw(__global const ulong *restrict sums, __global int *restrict out, int length, int4 size, int4 origin,
                   int4 shape, uint2 key) {
    int i = get_global_id(0);
    if (i >= size.x * size.y * size.z) return;
    Stream s = stream_at(i, size, origin, shape, key);
    uint4 bits = next_bits(&s);
    sums += i / size.x * length;
    ulong target = mul_hi(upsample(bits.x, bits.y), sums[length - 1]);
    int low = 0, high = length - 1;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (sums[middle] > target) high = middle;
        else low = middle + 1;
    }
    out[i] = low;
}
