// What is left of an image when second differences along two axes have removed its
// smooth parts: mostly noise. A stencil that holds one value throughout, as in padding
// or a saturated spot, says nothing about the noise and gives NaN.
//
// Items take samples as in pointwise.cl. With one axis, the second step is 0.

__kernel void noise_residual(__global const float *restrict in, int4 in_size, __global float *restrict out, int4 size,
                             int step, int second_step) {
    int first = get_group_id(0) * GROUP * RUN + get_local_id(0), end = min(size.x * size.y * size.z, first + GROUP * RUN);
    int x = first % size.x, row = first / size.x;
    __global const float *line = in + (row / size.y * in_size.y + row % size.y) * in_size.x;
    for (int i = first; i < end; i += GROUP, x += GROUP) {
        if (x >= size.x) {
            x = i % size.x, row = i / size.x;
            line = in + (row / size.y * in_size.y + row % size.y) * in_size.x;
        }
        float bends[3], corner = line[x];
        bool flat = true;
        for (int k = 0; k < 3; k++) {
            __global const float *p = line + x + k * second_step;
            bends[k] = (p[0] - p[step]) + (p[2 * step] - p[step]);
            flat &= p[0] == corner & p[step] == corner & p[2 * step] == corner;
        }
        out[i] = flat ? NAN : fabs(second_step ? (bends[0] - bends[1]) + (bends[2] - bends[1]) : bends[0]);
    }
}
