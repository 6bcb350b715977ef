#include "core/capture/code_lives.h"

#include "core/capture/system.h"

enum { LEAST_CODE_BYTES = 128 };

static code_destructor next_destructor;
/* Addresses that are far apart share a count. */
static uint32_t deaths[1 << 16];

static uint32_t* deaths_at(const void* code) {
    return &deaths[(uintptr_t)code / LEAST_CODE_BYTES % COUNT_OF(deaths)];
}

static void destroy_code(void* code) {
    __atomic_add_fetch(deaths_at(code), 1, __ATOMIC_RELAXED);
    next_destructor(code);
}

void watch_code_lives(code_destructor* types_destructor) {
    if (next_destructor) return;
    next_destructor = *types_destructor;
    __atomic_store_n(types_destructor, destroy_code, __ATOMIC_RELEASE);
}

uint64_t identity_of_code(const void* code) {
    return mix_hash(mix_hash(0, (uintptr_t)code), __atomic_load_n(deaths_at(code), __ATOMIC_RELAXED));
}
