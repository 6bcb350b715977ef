#include "core/capture/known_walks.h"

#include "core/capture/system.h"
#include "core/capture/unwind.h"

#include <string.h>

/* A training step takes some hundred walks of about forty words each. */
enum { NOTEBOOKS = 8, NOTEBOOK_WORDS = 1 << 15, INDEX_ENTRIES = 1 << 12, MAX_TRIES = 8 };

/* The words of a known walk. */
enum { ORIGIN, NATIVE_HASH, CLUE_COUNT, FIRST_CLUE };

/* Walks lie one after another, which keeps those in use in few pages. A full notebook is begun again. */
static struct notebook {
    /* A thread that finds it taken just walks. So does a signal's handler, and the child of an unlucky fork. */
    bool is_taken;
    uint64_t generation;
    size_t used_words;
    uint16_t index[INDEX_ENTRIES]; /* Where walks have their first clue; 0 in an empty entry. */
    uint64_t words[NOTEBOOK_WORDS];
} notebooks[NOTEBOOKS];

uint64_t hash_addresses(const uintptr_t* addresses, size_t count) {
    uint64_t hash = 0;
    for (size_t frame = 0; frame < count; ++frame) hash = mix_hash(hash, addresses[frame]);
    return hash;
}

static struct notebook* threads_notebook(void) {
    static unsigned threads;
    static _Thread_local struct notebook* notebook;
    if (!notebook) notebook = &notebooks[__atomic_fetch_add(&threads, 1, __ATOMIC_RELAXED) % NOTEBOOKS];
    return notebook;
}

static void begin_again(struct notebook* notebook, uint64_t generation) {
    memset(notebook->index, 0, sizeof notebook->index);
    notebook->used_words = 0;
    notebook->generation = generation;
}

/* False at the first clue that fails, with a hash of what it found and where. It reads no further, since only the calls
 * before a frame show that the stack reaches so far. */
static READS_STACK bool retrace(const uint64_t* walk, const uintptr_t* frame, struct stack* stack, uint64_t* found) {
    size_t count = 0;
    const uint64_t* end = walk + FIRST_CLUE + walk[CLUE_COUNT];
    for (const uint64_t* word = walk + FIRST_CLUE; word < end; ++word) {
        const union clue clue = {.word = *word};
        const uintptr_t value = frame[clue.place];
        if (value != clue.value) {
            *found = mix_hash(clue.place, value << 16);
            return false;
        }
        stack->native[count] = value;
        count += clue.is_shown;
    }
    stack->native_count = count;
    stack->native_hash = walk[NATIVE_HASH];
    return true;
}

static bool recall_or_learn(struct notebook* notebook, const uintptr_t* frame, bool stops_at_python,
                            struct stack* stack) {
    const uint64_t generation = __atomic_load_n(&unwind_generation, __ATOMIC_ACQUIRE);
    if (notebook->generation != generation || notebook->used_words + FIRST_CLUE + MAX_CLUES > NOTEBOOK_WORDS)
        begin_again(notebook, generation);

    /* The depth of the stack tells most walks apart. Where it does not, the word that differs leads to the next one. */
    const uint64_t origin = (uintptr_t)frame | stops_at_python;
    uint64_t key = 0;
    uint64_t found = origin;
    uint16_t* entry = NULL;
    for (size_t tries = 0; tries < MAX_TRIES; ++tries) {
        key = mix_hash(key, found);
        entry = &notebook->index[key % INDEX_ENTRIES];
        if (*entry == 0) break;
        const uint64_t* known = notebook->words + *entry - FIRST_CLUE;
        if (known[ORIGIN] == origin && retrace(known, frame, stack, &found)) return true;
    }

    uint64_t* walk = notebook->words + notebook->used_words;
    struct clues clues = {.frame = frame, .words = walk + FIRST_CLUE};
    stack->native_count = unwind_with_clues(&clues, stops_at_python, stack->native);
    stack->native_hash = hash_addresses(stack->native, stack->native_count);
    if (clues.are_incomplete) return false;
    walk[ORIGIN] = origin;
    walk[NATIVE_HASH] = stack->native_hash;
    walk[CLUE_COUNT] = clues.count;
    *entry = (uint16_t)(notebook->used_words + FIRST_CLUE);
    notebook->used_words += FIRST_CLUE + clues.count;
    return false;
}

__attribute__((noinline)) bool find_native_frames(struct stack* stack, bool stops_at_python) {
    struct notebook* notebook = threads_notebook();
    if (__atomic_exchange_n(&notebook->is_taken, true, __ATOMIC_ACQUIRE)) {
        stack->native_count = unwind(NULL, stops_at_python, stack->native, MAX_NATIVE_FRAMES);
        stack->native_hash = hash_addresses(stack->native, stack->native_count);
        return false;
    }
    const bool was_known = recall_or_learn(notebook, __builtin_frame_address(0), stops_at_python, stack);
    __atomic_store_n(&notebook->is_taken, false, __ATOMIC_RELEASE);
    return was_known;
}
