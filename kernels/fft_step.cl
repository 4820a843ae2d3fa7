// Packs a step's arguments into a struct, so that their names cannot clash with those of
// the pass that calls it. A kernel that takes STEP_PARAMS starts all its own names with fft_.
//
// The host defines AS_FIELDS and AS_MEMBERS for the number of arguments.

#define CALL(macro, arguments) macro arguments

typedef struct { CALL(AS_FIELDS, (STEP_PARAMS)) } StepArguments;

#define PACK_STEP ((StepArguments){STEP_ARGS})

INLINE StepInput load_voxel(int x, int y, int z, StepArguments step) {
    return step_load(x, y, z, CALL(AS_MEMBERS, (STEP_ARGS)));
}

INLINE float apply_voxel(float v, StepInput in, int x, int y, int z, StepArguments step) {
    return step_apply(v, in, x, y, z, CALL(AS_MEMBERS, (STEP_ARGS)));
}

// RowPass is the host's rowPass, for the rows from first up to end.
typedef struct { int first, end, rows_per_line, height, pitch, inverse, forward; float scale; } RowPass;
