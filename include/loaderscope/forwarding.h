/* Defines the functions of annotate.h, which includes it: each calls the recorder's, if the process has one. */
#ifndef LOADERSCOPE_FORWARDING_H
#define LOADERSCOPE_FORWARDING_H

/* Each function with its parameters, its arguments, and what it comes to where there is no recorder. */
/* clang-format off */
#define LS_EACH_FUNCTION(GIVES, DOES) \
    GIVES(bool, ls_is_recording, (void), (), false) \
    GIVES(void*, ls_malloc, (size_t bytes), (bytes), malloc(bytes)) \
    DOES(ls_free, (void* memory, ls_id by), (memory, by), free(memory)) \
    GIVES(bool, ls_read, (void* to, const void* checked_from, size_t bytes, ls_id by), \
        (to, checked_from, bytes, by), bytes == 0 || memcpy(to, checked_from, bytes)) \
    GIVES(bool, ls_write, (void* checked_to, const void* from, size_t bytes, ls_id by), \
        (checked_to, from, bytes, by), bytes == 0 || memcpy(checked_to, from, bytes)) \
    GIVES(ls_id, ls_block_of, (const void* memory), (memory), 0) \
    GIVES(ls_id, ls_create, (enum ls_role role, const char* type, const char* name, enum ls_origin origin, \
        ls_id source), (role, type, name, origin, source), 0) \
    DOES(ls_destroy, (ls_id object), (object), (void)0) \
    DOES(ls_link, (ls_id holder, ls_id target, enum ls_relation relation), (holder, target, relation), (void)0) \
    DOES(ls_unlink, (ls_id holder, ls_id target), (holder, target), (void)0) \
    GIVES(ls_id, ls_handle_create, (const char* type, const char* name, uint64_t value), (type, name, value), 0) \
    DOES(ls_handle_dispose, (const char* type, uint64_t value), (type, value), (void)0) \
    DOES(ls_describe, (ls_id object, const struct ls_tensor* tensor), (object, tensor), (void)0) \
    DOES(ls_describe_ragged, (ls_id object, const struct ls_tensor* tensor, enum ls_collation collation, \
        const struct ls_sample* samples), (object, tensor, collation, samples), (void)0) \
    GIVES(ls_id, ls_loader_create, (const struct ls_loader* loader), (loader), 0) \
    DOES(ls_epoch_begin, (ls_id loader, uint32_t epoch), (loader, epoch), (void)0) \
    DOES(ls_epoch_end, (ls_id loader, uint32_t epoch, bool complete), (loader, epoch, complete), (void)0) \
    DOES(ls_data_missing, (ls_id loader, const char* file, int64_t offset, const char* cause, const char* fix), \
        (loader, file, offset, cause, fix), (void)0) \
    GIVES(ls_id, ls_batch_begin, (ls_id loader, uint32_t epoch, uint64_t number, int32_t worker), \
        (loader, epoch, number, worker), 0) \
    DOES(ls_batch_ready, (void), (), (void)0) \
    DOES(ls_sample_begin, (uint64_t index), (index), (void)0) \
    DOES(ls_sample_read, (const char* file, int64_t offset, uint64_t bytes), (file, offset, bytes), (void)0) \
    DOES(ls_sample_fail, (const char* file, int64_t offset, const char* cause, const char* fix), \
        (file, offset, cause, fix), (void)0) \
    DOES(ls_sample_end, (void), (), (void)0) \
    DOES(ls_batch_samples, (const uint64_t* indices, size_t count), (indices, count), (void)0) \
    DOES(ls_batch_fail, (const uint64_t* indices, size_t count, const char* cause), (indices, count, cause), (void)0) \
    GIVES(int64_t, ls_stage_begin, (const char* name), (name), 0) \
    DOES(ls_stage_end, (const char* name, int64_t began), (name, began), (void)0) \
    GIVES(int64_t, ls_wait_begin, (ls_id loader), (loader), 0) \
    DOES(ls_batch_deliver, (ls_id batch, int64_t wait_began), (batch, wait_began), (void)0) \
    DOES(ls_batch_deliver_showing, (ls_id batch, int64_t wait_began, const struct ls_shown* tensors, size_t count), \
        (batch, wait_began, tensors, count), (void)0) \
    DOES(ls_batch_consume, (ls_id batch), (batch), (void)0) \
    DOES(ls_wait_end, (ls_id loader), (loader), (void)0)
/* clang-format on */

#ifndef LS_IS_RECORDER

#include <stdlib.h>
#include <string.h>

#if defined(__linux__) && !defined(LOADERSCOPE_DISABLE)

#include <dlfcn.h>

#ifdef __cplusplus
#define LS_HELPER LS_API
#define LS_NULL nullptr
#else
#define LS_HELPER static inline
#define LS_NULL NULL
#endif

/* `known` remembers the answer, and points to itself if there is none. A recorder that is older than this header
 * lacks the newer functions, which then do nothing. */
LS_HELPER void* ls_find_in_recorder(const char* name, void** known) {
    void* const none = known;
    void* found = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (!found) {
        /* Null is RTLD_DEFAULT, which not every program's <dlfcn.h> defines. */
        void* const symbol = dlsym(LS_NULL, "loaderscope_find_annotation");
        void* (*find)(const char*);
        memcpy(&find, &symbol, sizeof find);
        if (find)
            found = find(name);
        else
            dlerror(); /* The program would take the failure for one of its own. */
        if (!found) found = none;
        __atomic_store_n(known, found, __ATOMIC_RELAXED);
    }
    return found == none ? LS_NULL : found;
}

#define LS_FIND(name)                                                                                                  \
    static void* known;                                                                                                \
    void* const found = ls_find_in_recorder(#name, &known);                                                            \
    memcpy(&recorders, &found, sizeof recorders)

#else
#define LS_FIND(name) memset(&recorders, 0, sizeof recorders)
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own. */
#define LS_GIVES(result, name, parameters, arguments, otherwise)                                                       \
    LS_API result name parameters {                                                                                    \
        result(*recorders) parameters;                                                                                 \
        LS_FIND(name);                                                                                                 \
        return recorders ? recorders arguments : (otherwise);                                                          \
    }
#define LS_DOES(name, parameters, arguments, otherwise)                                                                \
    LS_API void name parameters {                                                                                      \
        void(*recorders) parameters;                                                                                   \
        LS_FIND(name);                                                                                                 \
        recorders ? recorders arguments : (otherwise);                                                                 \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

LS_EACH_FUNCTION(LS_GIVES, LS_DOES)

#undef LS_DOES
#undef LS_FIND
#undef LS_GIVES
#undef LS_HELPER
#undef LS_NULL

#endif
#endif
