// A stand-in for NVIDIA's management library. GPU 1 is whole, GPU 2 is a MIG
// instance, which has no load, and GPU 3 is known by its PCI address only.
// With OLD it lacks the second version of the memory query.
#include <string.h>

typedef unsigned long long bytes;

int nvmlInit_v2(void) { return 0; }

int nvmlDeviceGetHandleByUUID(const char *id, size_t *gpu) {
    *gpu = !strcmp(id, "GPU-whole") ? 1 : !strcmp(id, "MIG-part") ? 2 : 0;
    return *gpu ? 0 : 6;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *id, size_t *gpu) {
    *gpu = 3;
    return strcmp(id, "0000:3b:00.0") ? 6 : 0;
}

struct memory { bytes total, free, used; };
struct memory2 { unsigned version; bytes total, reserved, free, used; };

int nvmlDeviceGetMemoryInfo(size_t gpu, struct memory *m) {
    *m = (struct memory){100 * gpu, 70 * gpu, 30 * gpu};
    return 0;
}

#ifndef OLD
int nvmlDeviceGetMemoryInfo_v2(size_t gpu, struct memory2 *m) {
    if (m->version != (sizeof *m | 2 << 24)) return 25;
    *m = (struct memory2){m->version, 100 * gpu, 5 * gpu, 70 * gpu, 25 * gpu};
    return 0;
}
#endif

int nvmlDeviceGetUtilizationRates(size_t gpu, unsigned rates[2]) {
    rates[0] = 42, rates[1] = 7;
    return gpu == 2 ? 3 : 0;
}
