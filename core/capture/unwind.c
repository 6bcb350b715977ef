#include "core/capture/unwind.h"

#include "core/capture/python_frames.h"
#include "core/capture/system.h"

#include <unwind.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker and libgcc chose these names
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _etext[] __attribute__((visibility("hidden")));

uint64_t unwind_generation;

static bool is_own_code(uintptr_t address) {
    return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)_etext;
}

#ifdef __x86_64__

/* libgcc's unwinder interprets a function's unwind table at every step, and libunwind deadlocks in children of fork.
 * So libgcc is asked once for each address, through its interface for old binaries, and the answer is kept. */
enum { RBP = 6, RSP = 7, RETURN_ADDRESS = 16, REGISTERS = 18, UNSAVED = 0, SAVED_AT_OFFSET = 1 };

struct frame_state {
    void* cfa;
    void* eh_ptr;
    long cfa_offset;
    long args_size;
    long reg_or_offset[REGISTERS];
    unsigned short cfa_reg;
    unsigned short retaddr_column;
    char saved[REGISTERS];
};
struct eh_bases {
    void* text;
    void* data;
    void* function;
};
struct frame_state* __frame_state_for(void* address, struct frame_state* state);
const void* _Unwind_Find_FDE(void* address, struct eh_bases* bases);
// NOLINTEND(bugprone-reserved-identifier)

enum frame_base { OUTERMOST, FROM_RSP, FROM_RBP };

/* One word, so that threads share the table without a lock. */
union rule {
    struct {
        uint64_t page : 35; /* The address's; with its place in the table, that gives the whole address. */
        uint64_t base : 2;
        uint64_t interprets_python : 1;
        uint64_t rbp_words : 8;    /* Below the caller's stack pointer; 0 if it is unchanged. */
        uint64_t frame_words : 18; /* From the base to the caller's stack pointer. */
    };
    uint64_t word;
};

enum { OFFSET_BITS = 12, MAX_FRAME_BYTES = 64 << 20 };
static uint64_t rules[1 << 16];

void forget_unwind_rules(void) {
    for (size_t index = 0; index < COUNT_OF(rules); ++index) {
        if (__atomic_load_n(&rules[index], __ATOMIC_RELAXED)) __atomic_store_n(&rules[index], 0, __ATOMIC_RELAXED);
    }
    __atomic_add_fetch(&unwind_generation, 1, __ATOMIC_RELEASE);
}

static __attribute__((noinline)) union rule learn_rule(uintptr_t address) {
    union rule rule = {.page = address >> OFFSET_BITS};
    struct eh_bases bases;
    struct frame_state state;
    if (!_Unwind_Find_FDE((void*)address, &bases)) return rule;
    rule.interprets_python = is_python_interpreter(bases.function);
    if (!__frame_state_for((void*)address, &state)) return rule;

    const long rbp_words = state.saved[RBP] == SAVED_AT_OFFSET ? -state.reg_or_offset[RBP] / 8 : 0;
    const bool is_plain = (state.cfa_reg == RSP || state.cfa_reg == RBP) && state.cfa_offset > 0 &&
                          state.cfa_offset < 8 << 18 && state.saved[RETURN_ADDRESS] == SAVED_AT_OFFSET &&
                          state.reg_or_offset[RETURN_ADDRESS] == -8 &&
                          (state.saved[RBP] == UNSAVED || (rbp_words > 0 && rbp_words < 1 << 8));
    if (!is_plain) return rule;
    rule.base = state.cfa_reg == RSP ? FROM_RSP : FROM_RBP;
    rule.rbp_words = (uint64_t)rbp_words;
    rule.frame_words = (uint64_t)state.cfa_offset / 8;
    return rule;
}

static inline union rule rule_at(uintptr_t address) {
    uint64_t* entry = &rules[(address ^ (address >> OFFSET_BITS)) % COUNT_OF(rules)];
    union rule rule = {.word = __atomic_load_n(entry, __ATOMIC_RELAXED)};
    if (rule.page != address >> OFFSET_BITS) {
        rule = learn_rule(address);
        __atomic_store_n(entry, rule.word, __ATOMIC_RELAXED);
    }
    return rule;
}

struct walker {
    uintptr_t next; /* As a return address: one past the instruction that the frame is at. */
    uintptr_t rsp;
    uintptr_t rbp;
    const uintptr_t* rbp_slot;
};

static inline READS_STACK struct walker at_caller_of(const uintptr_t* frame) {
    return (struct walker){.next = frame[1], .rsp = (uintptr_t)(frame + 2), .rbp = frame[0], .rbp_slot = frame};
}

static inline READS_STACK void add_clue(struct clues* clues, const uintptr_t* slot, bool is_shown) {
    if (!clues) return;
    const size_t place = (size_t)(slot - clues->frame);
    const union clue clue = {.place = place, .is_shown = is_shown, .value = *slot};
    if (clues->count < MAX_CLUES && clue.place == place && clue.value == *slot)
        clues->words[clues->count++] = clue.word;
    else
        clues->are_incomplete = true;
}

enum wanted { RETURN_ADDRESSES, THEIR_SLOTS };

/* `clues` may be null. */
static READS_STACK size_t walk_stack(struct walker* at, bool stops_at_python, enum wanted wanted, uintptr_t* addresses,
                                     size_t room, struct clues* clues) {
    size_t count = 0;
    while (count < room) {
        const bool is_code = at->next > 1 && at->next >> 47 == 0;
        const union rule rule = is_code ? rule_at(at->next - 1) : (union rule){.base = OUTERMOST};
        const bool stops = !is_code || (rule.interprets_python && stops_at_python);
        const bool is_shown = !stops && !is_own_code(at->next);
        add_clue(clues, (const uintptr_t*)at->rsp - 1, is_shown);
        if (is_shown) addresses[count++] = wanted == THEIR_SLOTS ? at->rsp - 8 : at->next;
        if (stops || rule.base == OUTERMOST || count == room) break;

        /* Such a frame may have another size each time, as with alloca. Elsewhere rbp holds anything at all. */
        if (rule.base == FROM_RBP) add_clue(clues, at->rbp_slot, false);
        const uintptr_t callers_rsp = (rule.base == FROM_RBP ? at->rbp : at->rsp) + (uintptr_t)rule.frame_words * 8;
        if (callers_rsp - at->rsp - 1 >= MAX_FRAME_BYTES) break;
        at->rsp = callers_rsp;
        at->next = ((const uintptr_t*)at->rsp)[-1];
        if (rule.rbp_words > 0) {
            at->rbp_slot = (const uintptr_t*)at->rsp - rule.rbp_words;
            at->rbp = *at->rbp_slot;
        }
    }
    return count;
}

__attribute__((noinline)) READS_STACK size_t unwind(const ucontext_t* interrupted, bool stops_at_python,
                                                    uintptr_t* addresses, size_t room) {
    struct walker at = at_caller_of(__builtin_frame_address(0));
    if (interrupted) {
        at.next = (uintptr_t)interrupted->uc_mcontext.gregs[REG_RIP] + 1;
        at.rsp = (uintptr_t)interrupted->uc_mcontext.gregs[REG_RSP];
        at.rbp = (uintptr_t)interrupted->uc_mcontext.gregs[REG_RBP];
        /* A call through a null pointer has pushed its return address, and nothing else. */
        if (at.next == 1) {
            at.next = *(const uintptr_t*)at.rsp;
            at.rsp += 8;
        }
    }
    return walk_stack(&at, stops_at_python, RETURN_ADDRESSES, addresses, room, NULL);
}

size_t unwind_with_clues(struct clues* clues, bool stops_at_python, uintptr_t* addresses) {
    struct walker at = at_caller_of(clues->frame);
    return walk_stack(&at, stops_at_python, RETURN_ADDRESSES, addresses, MAX_NATIVE_FRAMES, clues);
}

__attribute__((noinline)) size_t find_return_slots(uintptr_t* slots, size_t room) {
    struct walker at = at_caller_of(__builtin_frame_address(0));
    return walk_stack(&at, true, THEIR_SLOTS, slots, room, NULL);
}

#else

struct walk {
    uintptr_t* addresses;
    size_t room;
    size_t count;
    bool stops_at_python;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context* frame, void* context) {
    struct walk* walk = context;
    const uintptr_t address = _Unwind_GetIP(frame);
    if (address == 0 || (walk->stops_at_python && is_python_interpreter((void*)_Unwind_GetRegionStart(frame))))
        return _URC_END_OF_STACK;
    if (!is_own_code(address)) walk->addresses[walk->count++] = address;
    return walk->count < walk->room ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* libgcc walks through a signal's frame by itself. */
size_t unwind(const ucontext_t* interrupted, bool stops_at_python, uintptr_t* addresses, size_t room) {
    (void)interrupted;
    struct walk walk = {addresses, room, 0, stops_at_python};
    _Unwind_Backtrace(visit_frame, &walk);
    return walk.count;
}

size_t unwind_with_clues(struct clues* clues, bool stops_at_python, uintptr_t* addresses) {
    clues->are_incomplete = true;
    return unwind(NULL, stops_at_python, addresses, MAX_NATIVE_FRAMES);
}

size_t find_return_slots(uintptr_t* slots, size_t room) {
    (void)slots;
    (void)room;
    return 0;
}

void forget_unwind_rules(void) {}

#endif
