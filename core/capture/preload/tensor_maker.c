/* Stands in front of at::TensorMaker::make_tensor, which from_blob and from_numpy both call, and finds the new tensor's
 * storage without knowing its layout. */

#include "core/capture/preload/aliases.h"
#include "core/capture/preload/gaps.h"
#include "core/capture/preload/heap.h"
#include "core/capture/preload/next.h"
#include "core/capture/preload/operators.h"
#include "core/capture/preload/shadow.h"

enum {
    MAX_PARTS = 16,
    /* A storage's size follows its data pointer, deleter, context and device. */
    SIZE_AFTER_DATA_WORDS = 4
};

struct tensor_parts {
    size_t count;
    struct {
        void** words;
        size_t word_count;
    } parts[MAX_PARTS];
};

_Thread_local struct tensor_parts* tensor_parts;

void note_tensor_part(void* memory, size_t bytes) {
    /* Also ends a collection that an exception cut short. */
    if (tensor_parts->count == MAX_PARTS) {
        tensor_parts = NULL;
        return;
    }
    tensor_parts->parts[tensor_parts->count].words = memory;
    tensor_parts->parts[tensor_parts->count++].word_count = bytes / sizeof(void*);
}

/* Elsewhere the hidden pointer to the result does not arrive as the first argument. */
#ifdef __x86_64__

/* Null unless the block is among the parts and holds the value. */
static void** find_word(const struct tensor_parts* made, const void* block, const void* value, size_t words_after) {
    for (size_t part = made->count; part-- > 0;) {
        if (made->parts[part].words != block) continue;
        for (size_t word = 0; word + words_after < made->parts[part].word_count; ++word) {
            if (made->parts[part].words[word] == value) return &made->parts[part].words[word];
        }
        break;
    }
    return NULL;
}

static void follow_tensor(const struct tensor_parts* made, const void* tensor, const void* data) {
    for (size_t part = 0; part < made->count; ++part) {
        void* storage = made->parts[part].words;
        void** data_word =
            find_word(made, tensor, storage, 0) ? find_word(made, storage, data, SIZE_AFTER_DATA_WORDS) : NULL;
        if (!data_word) continue;
        const size_t bytes = (uintptr_t)data_word[SIZE_AFTER_DATA_WORDS];
        if (bytes == 0 || bytes >> 48 != 0) return;
        /* The recorder can only see an overrun of a block that it knows. */
        const bool fits = bytes <= bytes_of_block_at(data);
        if (!fits) record_block_at(data);
        begin_alias(storage, data_word, bytes, fits && !(*shadow_of(data) & SHADOW_RECORDED));
        return;
    }
    LOG_GAP_ONCE(LS_EVIDENCE_ALIASES, "the storage of a from_blob or from_numpy tensor was not found, so it was not "
                                      "guarded; please report this, with the version of PyTorch");
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): a mangled name
EXPORTED void** _ZN2at11TensorMaker11make_tensorEv(void** result, void** maker) {
    static _Thread_local struct tensor_parts made;
    void** (*const make_tensor)(void**, void**) = NEXT_FOR_CALLER(_ZN2at11TensorMaker11make_tensorEv);
    const void* data = *maker;
    made.count = 0;
    tensor_parts = &made;
    make_tensor(result, maker);
    tensor_parts = NULL;
    if (data && is_plain_heap() && !are_operators_replaced() && ls_is_recording()) follow_tensor(&made, *result, data);
    return result;
}

#endif
