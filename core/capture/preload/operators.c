#include "core/capture/preload/operators.h"

#include "core/capture/log.h"
#include "core/capture/preload/aliases.h"
#include "core/capture/preload/heap.h"
#include "core/capture/preload/next.h"
#include "core/capture/preload/shadow.h"

#include <dlfcn.h>
#include <string.h>

static bool is_replaced(const char* name) {
    const char* first = module_name_at((uintptr_t)dlsym(RTLD_DEFAULT, name));
    if (strcmp(first, module_name_at((uintptr_t)is_replaced)) != 0) return true;
    const char* later = module_name_at((uintptr_t)find_next(name));
    return *later && strncmp(later, "libstdc++", 9) != 0 && strncmp(later, "libc++", 6) != 0 &&
           strcmp(later, heap_module_name()) != 0;
}

static __attribute__((cold, noinline)) bool find_replacement(void) {
    return is_replaced("_Znwm") || is_replaced("_Znam") || !is_heap_seen();
}

inline bool are_operators_replaced(void) {
    static enum { UNDECIDED, STANDARD, REPLACED } operators;
    if (__builtin_expect(operators == UNDECIDED, 0)) operators = find_replacement() ? REPLACED : STANDARD;
    return operators == REPLACED;
}

/* Every form takes at most three words, and ignores those it lacks. */
typedef void* (*any_operator)(uintptr_t, uintptr_t, uintptr_t);

static any_operator next_operator(any_function* known, const char* name, const void* caller) {
    if (!*known) *known = find_next_for(name, caller);
    return (any_operator)*known;
}

/* Out of memory, the C++ runtime's own operator calls the new-handler and throws. If it does get a block, that comes
 * from malloc. */
static void* claim_from_malloc(void* memory, enum ls_family family) {
    uint8_t* shadow = memory && !are_operators_replaced() ? shadow_of(memory) : NULL;
    if (shadow) *shadow = (uint8_t)((*shadow & ~SHADOW_FAMILY) | family);
    return memory;
}

#define DEFINE_NEW(name, family, alignment)                                                                            \
    EXPORTED void* name(size_t bytes, uintptr_t second, uintptr_t third) {                                             \
        static any_function known;                                                                                     \
        void* memory = are_operators_replaced() ? NULL : allocate_block(bytes ? bytes : 1, alignment, family);         \
        if (!memory)                                                                                                   \
            return claim_from_malloc(next_operator(&known, #name, __builtin_return_address(0))(bytes, second, third),  \
                                     family);                                                                          \
        if (tensor_parts) note_tensor_part(memory, bytes);                                                             \
        return memory;                                                                                                 \
    }

#define DEFINE_DELETE(name, family)                                                                                    \
    EXPORTED void name(void* memory, uintptr_t second, uintptr_t third) {                                              \
        static any_function known;                                                                                     \
        if (are_operators_replaced())                                                                                  \
            next_operator(&known, #name, __builtin_return_address(0))((uintptr_t)memory, second, third);               \
        else                                                                                                           \
            release_block(memory, family);                                                                             \
    }

// NOLINTBEGIN(bugprone-reserved-identifier): mangled names
DEFINE_NEW(_Znwm, LS_FAMILY_NEW, 0)
DEFINE_NEW(_ZnwmRKSt9nothrow_t, LS_FAMILY_NEW, 0)
DEFINE_NEW(_Znam, LS_FAMILY_NEW_ARRAY, 0)
DEFINE_NEW(_ZnamRKSt9nothrow_t, LS_FAMILY_NEW_ARRAY, 0)
DEFINE_NEW(_ZnwmSt11align_val_t, LS_FAMILY_ALIGNED_NEW, second)
DEFINE_NEW(_ZnwmSt11align_val_tRKSt9nothrow_t, LS_FAMILY_ALIGNED_NEW, second)
DEFINE_NEW(_ZnamSt11align_val_t, LS_FAMILY_ALIGNED_NEW, second)
DEFINE_NEW(_ZnamSt11align_val_tRKSt9nothrow_t, LS_FAMILY_ALIGNED_NEW, second)

DEFINE_DELETE(_ZdlPv, LS_FAMILY_NEW)
DEFINE_DELETE(_ZdlPvm, LS_FAMILY_NEW)
DEFINE_DELETE(_ZdlPvRKSt9nothrow_t, LS_FAMILY_NEW)
DEFINE_DELETE(_ZdaPv, LS_FAMILY_NEW_ARRAY)
DEFINE_DELETE(_ZdaPvm, LS_FAMILY_NEW_ARRAY)
DEFINE_DELETE(_ZdaPvRKSt9nothrow_t, LS_FAMILY_NEW_ARRAY)
DEFINE_DELETE(_ZdlPvSt11align_val_t, LS_FAMILY_ALIGNED_NEW)
DEFINE_DELETE(_ZdlPvmSt11align_val_t, LS_FAMILY_ALIGNED_NEW)
DEFINE_DELETE(_ZdlPvSt11align_val_tRKSt9nothrow_t, LS_FAMILY_ALIGNED_NEW)
DEFINE_DELETE(_ZdaPvSt11align_val_t, LS_FAMILY_ALIGNED_NEW)
DEFINE_DELETE(_ZdaPvmSt11align_val_t, LS_FAMILY_ALIGNED_NEW)
DEFINE_DELETE(_ZdaPvSt11align_val_tRKSt9nothrow_t, LS_FAMILY_ALIGNED_NEW)
// NOLINTEND(bugprone-reserved-identifier)
