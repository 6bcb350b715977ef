#include "core/capture/stack_slots.h"

#include "core/capture/fields.h"
#include "core/capture/log.h"
#include "core/capture/modules.h"
#include "core/capture/python_frames.h"
#include "core/capture/system.h"

#include <limits.h>

enum { WAYS = 4, MAX_GIVEN_FRAMES = 128 };

/* A hash that is pushed out is simply written again, so memory is fixed however many stacks a program has. */
struct written {
    uint64_t stacks[LS_LOG_STACK_SLOTS];
    uint64_t frames[LS_LOG_STACK_SLOTS];
    uint64_t tokens[LS_LOG_STACK_SLOTS]; /* Of those frames. */
};
static struct written* written;
static uint32_t generation;

uint32_t stack_slot_generation(void) {
    return generation;
}

void forget_stack_slots(void) {
    unmap_pages(written, sizeof *written);
    written = NULL;
    ++generation;
    forget_modules();
}

/* The entry that holds the hash, or else the one that should. */
static uint64_t* entry_for(uint64_t* table, uint64_t hash) {
    static unsigned evictions;
    uint64_t* ways = table + (hash >> 8) % (LS_LOG_STACK_SLOTS / WAYS) * WAYS;
    for (size_t way = 0; way < WAYS; ++way) {
        if (ways[way] == hash || ways[way] == 0) return &ways[way];
    }
    return &ways[evictions++ % WAYS];
}

static uint64_t hash_text(uint64_t hash, const char* text) {
    for (; text && *text; ++text) hash = mix_hash(hash, (unsigned char)*text);
    return hash;
}

/* By what the frame says, so the recorder keeps no more of them however often their code is compiled. */
static uint64_t token_of(const struct ls_frame* frame) {
    return hash_text(hash_text(mix_hash(0, frame->line), frame->file), frame->function) | LS_LOG_NAMED_FRAME;
}

static uint64_t hash_named_frame(const struct stack* stack, size_t named) {
    return named < stack->python_count ? hash_python_frame(stack->python[named])
                                       : token_of(&stack->given[named - stack->python_count]);
}

/* Gives its token. */
static uint64_t write_frame(const struct stack* stack, size_t named) {
    static unsigned char room[2 * PATH_MAX];
    const uint64_t hash = hash_named_frame(stack, named) | 1;
    uint64_t* entry = entry_for(written->frames, hash);
    uint64_t* token = &written->tokens[entry - written->frames];
    if (*entry == hash) return *token;
    const struct ls_frame frame = named < stack->python_count ? describe_python_frame(stack->python[named])
                                                              : stack->given[named - stack->python_count];
    *token = token_of(&frame);
    struct fields fields = fields_in(room, sizeof room);
    PUT_EVENT(&fields, frame_named, .token = *token, .line = frame.line, .file = frame.file,
              .function = frame.function);
    *entry = append_fields(&fields, 0) ? hash : 0;
    return *token;
}

static bool write_stack(const struct stack* stack, size_t named_count, uint32_t slot) {
    static uint64_t words[1 + MAX_NATIVE_FRAMES + MAX_PYTHON_FRAMES + MAX_GIVEN_FRAMES];
    size_t count = 0;
    words[count++] = slot;
    announce_modules_of(stack->native, stack->native_count);
    for (size_t frame = 0; frame < stack->native_count; ++frame) words[count++] = stack->native[frame];
    for (size_t named = 0; named < named_count; ++named) words[count++] = write_frame(stack, named);
    return append_record(kind_of_stack_stored, 0, words, count * sizeof *words);
}

uint32_t slot_of_stack(const struct stack* stack) {
    const size_t named_count =
        stack->python_count + (stack->given_count < MAX_GIVEN_FRAMES ? stack->given_count : MAX_GIVEN_FRAMES);
    if (!written) written = map_zeros(sizeof *written);
    if (!written || stack->native_count + named_count == 0) return 0;

    uint64_t hash = stack->native_hash;
    for (size_t named = 0; named < named_count; ++named) hash = mix_hash(hash, hash_named_frame(stack, named));
    hash |= 1;
    uint64_t* entry = entry_for(written->stacks, hash);
    const uint32_t slot = (uint32_t)(entry - written->stacks) + 1;
    if (*entry != hash) {
        if (*entry != 0) ++generation;
        if (!write_stack(stack, named_count, slot)) return 0;
        *entry = hash;
    }
    return slot;
}
