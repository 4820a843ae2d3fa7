// What the layers of a neural network share: the layout of a tensor, and the
// activation functions.

typedef struct { int z, y, x; } Int3;

// A box of a tensor is stored as Z, channel, Y, X. Its first voxel is at min.
typedef struct { Int3 min, size; int channels; } Layout;

// plane_at is where a channel's plane starts, for z counted from the box's start.
INLINE long plane_at(Layout t, int z, int channel) {
    return ((long)z * t.channels + channel) * (t.size.y * t.size.x);
}

enum { ACT_NONE, ACT_LEAKY, ACT_CLIP, ACT_ELU, ACT_SIGMOID, ACT_TANH };

// a is the slope of ACT_LEAKY and the alpha of ACT_ELU; ACT_CLIP keeps a to b.
typedef struct { int kind; float a, b; } Activation;

// Every function passes NaN on, so that damage stays visible.
#define DEFINE_ACTIVATE(name, T)                                    \
    INLINE T name(T v, int kind, float a, float b) {                \
        switch (kind) {                                             \
        case ACT_LEAKY: return v < 0.0f ? v * a : v;                \
        case ACT_CLIP: return v < a ? (T)a : v > b ? (T)b : v;      \
        case ACT_ELU: return v < 0.0f ? a * expm1(v) : v;           \
        case ACT_SIGMOID: return 1.0f / (1.0f + exp(-v));           \
        case ACT_TANH: return tanh(v);                              \
        }                                                           \
        return v;                                                   \
    }

DEFINE_ACTIVATE(activate, float)
DEFINE_ACTIVATE(activate_v, V(float))
