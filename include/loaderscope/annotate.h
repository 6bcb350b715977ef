/* Lets a program tell Loaderscope what only it knows: who holds which memory, and what its loader is doing.
 * docs/reference/annotations.md is the reference, and annotate.hpp wraps this for C++.
 *
 * There is nothing to link: each function looks for the recorder when it is first called. Unless the program is being
 * recorded, the memory functions are plain malloc, free and memcpy, every id is 0 and the rest does nothing. Define
 * LOADERSCOPE_DISABLE to have that always.
 *
 * Any thread may call any function, but no signal handler. Texts are UTF-8 and are copied; a null one counts as empty.
 * Later releases only add functions and enumerators: no signature or struct here will change. */
#ifndef LOADERSCOPE_ANNOTATE_H
#define LOADERSCOPE_ANNOTATE_H

#include "constants.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(LS_API)
/* Loaderscope's own libraries choose the linkage. */
#elif !defined(__cplusplus)
#define LS_API static inline
#elif defined(__GNUC__)
#define LS_API __attribute__((visibility("hidden"))) inline
#else
#define LS_API inline
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Of an object, block, loader or batch. 0 means none, and is accepted everywhere. */
typedef uint64_t ls_id;

/* For a size, offset or worker that is not known or does not apply. */
enum { LS_UNKNOWN = -1 };

LS_API bool ls_is_recording(void);

/* Checked memory. A freed block is kept from reuse for a while, so that a stale pointer still names it. */

LS_API void* ls_malloc(size_t bytes);
/* A second free is recorded and not performed. Ends the link from `by` to the block. */
LS_API void ls_free(void* memory, ls_id by);
/* memcpy, unless the checked side is freed or too short. That is recorded instead and gives false; a refused read
 * fills `to` with zeros. Memory that is not from ls_malloc is copied unchecked. */
LS_API bool ls_read(void* to, const void* checked_from, size_t bytes, ls_id by);
LS_API bool ls_write(void* checked_to, const void* from, size_t bytes, ls_id by);
/* Stands for the block that holds this address, whether from ls_malloc or any other that the recorder has seen. */
LS_API ls_id ls_block_of(const void* memory);

/* Objects, and what they hold. */

/* `source` is what it was copied or moved from, or 0 with LS_ORIGIN_NEW. */
LS_API ls_id ls_create(enum ls_role role, const char* type, const char* name, enum ls_origin origin, ls_id source);
/* Ends the object's links too. */
LS_API void ls_destroy(ls_id object);
/* `target` is a block or another object. Linking the pair again changes the relation. */
LS_API void ls_link(ls_id holder, ls_id target, enum ls_relation relation);
LS_API void ls_unlink(ls_id holder, ls_id target);

/* Native handles, as a binding sees them: a pointer, descriptor or other number that must be disposed exactly once.
 * One that is counted is created once for each reference. The id is that of an object which lasts as long. */

LS_API ls_id ls_handle_create(const char* type, const char* name, uint64_t value);
/* Call it before the native library's own function, which may not survive a second disposal. */
LS_API void ls_handle_dispose(const char* type, uint64_t value);

/* Tensors. A description replaces the object's last one, and implies no links. */

struct ls_tensor {
    const char* field; /* Names it as a field of the thread's batch; null for any other tensor. */
    enum ls_dtype dtype;
    const char* layout; /* Of one sample: "HWC". */
    size_t rank;
    const int64_t* shape;   /* A field's first axis counts its samples, and is a list's only axis. */
    const void* data;       /* Null unless it is in host memory. Unused for a list. */
    const int64_t* strides; /* In elements; null if it is dense, in C order. */
    const char* device;     /* "cpu", "cuda:0" */
};

struct ls_sample {
    const void* data;
    size_t rank;
    const int64_t* extent; /* Before padding. */
    enum ls_relation relation;
};

/* One array. As a field it is a stack of equal samples. */
LS_API void ls_describe(ls_id object, const struct ls_tensor* tensor);
/* A field whose shape[0] samples differ in size: LS_COLLATION_PAD or LS_COLLATION_LIST. With LS_COLLATION_NONE and no
 * `samples`, a field that has no axis of samples. */
LS_API void ls_describe_ragged(ls_id object, const struct ls_tensor* tensor, enum ls_collation collation,
                               const struct ls_sample* samples);

/* Loaders. */

struct ls_loader {
    const char* name;
    int64_t dataset_size; /* or LS_UNKNOWN */
    uint64_t batch_size;
    uint32_t workers;
    uint32_t max_jobs; /* Batches that may be under way or queued. */
    bool shuffle;
    bool drop_last;
    uint32_t rank;
    uint32_t world_size; /* 0 counts as 1. */
    const char* sampler; /* Its type. Without one, each epoch promises the whole dataset. */
    enum ls_repetition repetition;
};

LS_API ls_id ls_loader_create(const struct ls_loader* loader);
LS_API void ls_epoch_begin(ls_id loader, uint32_t epoch);
/* `complete` is false if it was entered late or left early. */
LS_API void ls_epoch_end(ls_id loader, uint32_t epoch, bool complete);
/* A promised file is absent (`offset` is LS_UNKNOWN), or unreadable from that byte on. */
LS_API void ls_data_missing(ls_id loader, const char* file, int64_t offset, const char* cause, const char* fix);

/* From here to ls_batch_ready, the thread's blocks, objects, samples and stages belong to the new batch. `number`
 * counts through all epochs, and `worker` is LS_UNKNOWN on the consumer's own thread. */
LS_API ls_id ls_batch_begin(ls_id loader, uint32_t epoch, uint64_t number, int32_t worker);
LS_API void ls_batch_ready(void);

/* From here to ls_sample_end, the thread works on this sample. It takes the batch's next slot unless it fails. */
LS_API void ls_sample_begin(uint64_t index);
/* Optional: where it was read from. */
LS_API void ls_sample_read(const char* file, int64_t offset, uint64_t bytes);
/* In place of ls_sample_read. */
LS_API void ls_sample_fail(const char* file, int64_t offset, const char* cause, const char* fix);
LS_API void ls_sample_end(void);

/* For a call that has loaded the thread's whole batch. Does nothing if its samples were told one by one. */
LS_API void ls_batch_samples(const uint64_t* indices, size_t count);
/* For such a call that has failed, on any of these samples. The batch is then only to be made ready and consumed. */
LS_API void ls_batch_fail(const uint64_t* indices, size_t count, const char* cause);

/* A step of work on the thread's sample, or on its whole batch. The first returns the time that the second takes. */
LS_API int64_t ls_stage_begin(const char* name);
LS_API void ls_stage_end(const char* name, int64_t began);

/* The consumer asks for a batch, gets it, and finishes its step. The first returns the time that the second takes.
 * A window that has paused the program holds it inside ls_batch_deliver. */
LS_API int64_t ls_wait_begin(ls_id loader);
LS_API void ls_batch_deliver(ls_id batch, int64_t wait_began);
LS_API void ls_batch_consume(ls_id batch);

struct ls_shown {
    struct ls_tensor tensor;
    int64_t slot;        /* Of the sample that it is for, or LS_UNKNOWN if it is for the whole batch. */
    const void* storage; /* The buffer that it is a view of, which is never read. Null if unknown. */
    uint64_t storage_bytes;
    uint64_t storage_offset; /* In elements. */
};

/* ls_batch_deliver, with the tensors whose values a window may show. They are read only during the call. */
LS_API void ls_batch_deliver_showing(ls_id batch, int64_t wait_began, const struct ls_shown* tensors, size_t count);
/* In place of ls_batch_deliver, where the wait ends with no batch and the epoch goes on. */
LS_API void ls_wait_end(ls_id loader);

#ifdef __cplusplus
}
#endif

#include "forwarding.h"

#endif
