#include "core/capture/unwind.h"

#include "core/capture/python_frames.h"
#include "core/capture/system.h"

#include <unwind.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker and libgcc chose these names
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _etext[] __attribute__((visibility("hidden")));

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
        uint64_t page : 35; /* The address's; with its place in either table, that gives the whole address. */
        uint64_t base : 2;
        uint64_t interprets_python : 1;
        uint64_t rbp_words : 8;    /* Below the caller's stack pointer; 0 if it is unchanged. */
        uint64_t frame_words : 18; /* From the base to the caller's stack pointer. */
    };
    uint64_t word;
};

enum { OFFSET_BITS = 12, MAX_FRAME_BYTES = 64 << 20 };
/* Each step waits for its rule, so those in use are also kept close together, where they stay in the processor's cache.
 */
static uint64_t recent_rules[1 << OFFSET_BITS];
static uint64_t rules[1 << 16];

static void clear_rules(uint64_t* table, size_t count) {
    for (size_t index = 0; index < count; ++index) {
        if (__atomic_load_n(&table[index], __ATOMIC_RELAXED)) __atomic_store_n(&table[index], 0, __ATOMIC_RELAXED);
    }
}

void forget_unwind_rules(void) {
    clear_rules(rules, COUNT_OF(rules));
    clear_rules(recent_rules, COUNT_OF(recent_rules));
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

static inline union rule kept_rule(uint64_t* table, size_t count, uintptr_t address, union rule (*find)(uintptr_t)) {
    uint64_t* entry = &table[(address ^ (address >> OFFSET_BITS)) % count];
    union rule rule = {.word = __atomic_load_n(entry, __ATOMIC_RELAXED)};
    if (rule.page != address >> OFFSET_BITS) {
        rule = find(address);
        __atomic_store_n(entry, rule.word, __ATOMIC_RELAXED);
    }
    return rule;
}

static union rule known_rule(uintptr_t address) {
    return kept_rule(rules, COUNT_OF(rules), address, learn_rule);
}

static inline union rule rule_at(uintptr_t address) {
    return kept_rule(recent_rules, COUNT_OF(recent_rules), address, known_rule);
}

enum wanted { RETURN_ADDRESSES, THEIR_SLOTS };

static __attribute__((noinline, no_sanitize("address", "thread"))) size_t
walk_stack(const ucontext_t* interrupted, bool stops_at_python, enum wanted wanted, uintptr_t* addresses, size_t room) {
    uintptr_t next = 0; /* As a return address: one past the instruction that the frame is at. */
    uintptr_t rsp = 0;
    uintptr_t rbp = 0;
    __asm__ volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0" : "=a"(next), "=c"(rsp), "=d"(rbp));
    if (interrupted) {
        next = (uintptr_t)interrupted->uc_mcontext.gregs[REG_RIP] + 1;
        rsp = (uintptr_t)interrupted->uc_mcontext.gregs[REG_RSP];
        rbp = (uintptr_t)interrupted->uc_mcontext.gregs[REG_RBP];
        /* A call through a null pointer has pushed its return address, and nothing else. */
        if (next == 1) {
            next = *(const uintptr_t*)rsp;
            rsp += 8;
        }
    }
    size_t count = 0;
    while (count < room && next > 1 && next >> 47 == 0) {
        const union rule rule = rule_at(next - 1);
        if (rule.interprets_python && stops_at_python) break;
        if (!is_own_code(next)) addresses[count++] = wanted == THEIR_SLOTS ? rsp - 8 : next;
        const uintptr_t callers_rsp = (rule.base == FROM_RBP ? rbp : rsp) + (uintptr_t)rule.frame_words * 8;
        if (rule.base == OUTERMOST || callers_rsp - rsp - 1 >= MAX_FRAME_BYTES) break;
        rsp = callers_rsp;
        next = ((const uintptr_t*)rsp)[-1];
        if (rule.rbp_words > 0) rbp = *((const uintptr_t*)rsp - rule.rbp_words);
    }
    return count;
}

size_t unwind(const ucontext_t* interrupted, bool stops_at_python, uintptr_t* addresses, size_t room) {
    return walk_stack(interrupted, stops_at_python, RETURN_ADDRESSES, addresses, room);
}

size_t find_return_slots(uintptr_t* slots, size_t room) {
    return walk_stack(NULL, true, THEIR_SLOTS, slots, room);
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

size_t find_return_slots(uintptr_t* slots, size_t room) {
    (void)slots;
    (void)room;
    return 0;
}

void forget_unwind_rules(void) {}

#endif
