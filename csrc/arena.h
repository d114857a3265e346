/* Scratch arrays that are freed together. */
#ifndef FE_ARENA_H
#define FE_ARENA_H

#include <stdlib.h>

#include "compiler.h"

typedef struct {
    void *latest; /* each block starts with a pointer to the one before */
    int failed;
} fe_arena;

/* Zeroed memory that starts on a cache line; or NULL, and `failed` is set. */
static inline void *fe_arena_take(fe_arena *arena, size_t bytes) {
    void **block = calloc(1, sizeof(void *) + FE_LINE + bytes);
    if (!block) {
        arena->failed = 1;
        return NULL;
    }
    *block = arena->latest;
    arena->latest = block;
    char *start = (char *)(block + 1);
    return start + (FE_LINE - (uintptr_t)start % FE_LINE);
}

#define FE_TAKE(arena, type, count) ((type *)fe_arena_take(arena, sizeof(type) * (size_t)(count)))

static inline void fe_arena_free(fe_arena *arena) {
    while (arena->latest) {
        void *block = arena->latest;
        arena->latest = *(void **)block;
        free(block);
    }
}

#endif
