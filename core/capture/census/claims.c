#include "core/capture/census/claims.h"

#include "core/base/wire/census.h"
#include "core/capture/preload/heap.h"
#include "core/capture/preload/shadow.h"
#include "core/capture/system.h"

#include <fcntl.h>
#include <string.h>

enum {
    GRAINS_PER_PAGE = PAGE_BYTES / SHADOW_GRAIN_BYTES,
    PAGES_PER_REGION = (1 << SHADOW_REGION_BITS) / PAGE_BYTES,
    MOST_BYTES_BEFORE_OBJECT = 32,
    /* A tensor leads to its TensorImpl, that to its storage, and that to its values. Pillow's pictures are as deep. */
    MOST_POINTERS_FOLLOWED = 3,
    MOST_SEARCHED_BYTES = 512
};

/* The head of one of Python's pools, each of which holds blocks of one size. It is the same from 3.9 to 3.14. */
struct pool {
    uint32_t blocks_in_use;
    const void* links[3];
    uint32_t arena;
    uint32_t size_class;
    uint32_t next_offset;
    uint32_t last_offset;
};

struct page {
    uint8_t visited[GRAINS_PER_PAGE / 8];
    uint8_t claimed[GRAINS_PER_PAGE / 8];
    uint32_t claim;       /* The newest for small blocks on this page, counted from 1. */
    uint16_t block_bytes; /* 0 unless it is in a pool. */
    uint16_t pool_bytes;
};

static struct {
    struct scratch* out;
    struct page** regions;
    struct scratch mapped_regions;
    long memory; /* A descriptor through which a read fails, where a plain one would crash. */
} heap_view;

static struct page* page_if_known(uintptr_t address) {
    const uintptr_t region = address >> SHADOW_REGION_BITS;
    struct page* pages = region < SHADOW_REGIONS ? heap_view.regions[region] : NULL;
    return pages ? pages + address / PAGE_BYTES % PAGES_PER_REGION : NULL;
}

/* Null if there is no memory for it. */
static struct page* page_of(uintptr_t address) {
    struct page* page = page_if_known(address);
    if (page || address >> SHADOW_REGION_BITS >= SHADOW_REGIONS) return page;
    struct page** listed = extend_scratch(&heap_view.mapped_regions, sizeof(struct page*));
    if (listed) *listed = heap_view.regions[address >> SHADOW_REGION_BITS] = map_zeros(PAGES_PER_REGION * sizeof *page);
    return page_if_known(address);
}

static bool has_mark(const uint8_t* marks, uintptr_t address) {
    const size_t grain = address % PAGE_BYTES / SHADOW_GRAIN_BYTES;
    return marks[grain / 8] & (1U << grain % 8);
}

/* False if it was there already. */
static bool set_mark(uint8_t* marks, uintptr_t address) {
    const size_t grain = address % PAGE_BYTES / SHADOW_GRAIN_BYTES;
    const bool was_set = has_mark(marks, address);
    marks[grain / 8] |= (uint8_t)(1U << grain % 8);
    return !was_set;
}

bool is_first_visit(const void* object) {
    struct page* page = page_of((uintptr_t)object);
    return page && set_mark(page->visited, (uintptr_t)object);
}

bool was_visited(const void* object) {
    const struct page* page = page_if_known((uintptr_t)object);
    return page && has_mark(page->visited, (uintptr_t)object);
}

static uint32_t claim_count(void) {
    return (uint32_t)(heap_view.out->bytes / sizeof(struct ls_claim));
}

static bool add_claim(struct ls_claim claim) {
    struct ls_claim* room = extend_scratch(heap_view.out, sizeof claim);
    if (room) *room = claim;
    return room != NULL;
}

void claim_span(const void* address, uint64_t bytes, uint32_t owner) {
    add_claim((struct ls_claim){(uintptr_t)address, bytes, bytes, owner, LS_CLAIM_BUFFER});
}

/* Small blocks are added up by the page that they start on. */
static uint64_t claim_block(uintptr_t start, uint64_t bytes, uint32_t owner) {
    struct page* page = page_of(start);
    if (!page || !set_mark(page->claimed, start)) return 0;
    struct ls_claim* newest = page->claim ? (struct ls_claim*)heap_view.out->start + page->claim - 1 : NULL;
    if (bytes >= PAGE_BYTES || bytes == 0)
        claim_span((const void*)start, bytes, owner);
    else if (newest && newest->owner == owner)
        newest->bytes += bytes;
    else if (add_claim((struct ls_claim){start - start % PAGE_BYTES, PAGE_BYTES, bytes, owner, LS_CLAIM_OBJECTS}))
        page->claim = claim_count();
    return bytes;
}

static bool starts_heap_block(uintptr_t address) {
    const uintptr_t region = address >> SHADOW_REGION_BITS;
    return address % SHADOW_GRAIN_BYTES == 0 && region < SHADOW_REGIONS && shadow_regions[region] &&
           is_live(*shadow_of((const void*)address));
}

/* 0 unless the address is in a block of a pool. */
static uintptr_t start_in_pool(const struct page* page, uintptr_t address) {
    if (!page || page->block_bytes == 0) return 0;
    const uint32_t offset = (uint32_t)address & (page->pool_bytes - 1U);
    return offset < sizeof(struct pool) ? 0 : address - (offset - (uint32_t)sizeof(struct pool)) % page->block_bytes;
}

uint64_t claim_own_block(const void* pointer, uint32_t owner) {
    const struct page* page = page_if_known((uintptr_t)pointer);
    const uintptr_t start = start_in_pool(page, (uintptr_t)pointer);
    if (start) return claim_block(start, page->block_bytes, owner);
    return starts_heap_block((uintptr_t)pointer) ? claim_block((uintptr_t)pointer, usable_bytes(pointer), owner) : 0;
}

uint64_t claim_object(const void* object, uint32_t owner, const char** start) {
    uintptr_t found = start_in_pool(page_if_known((uintptr_t)object), (uintptr_t)object);
    for (size_t before = 0; !found && before <= MOST_BYTES_BEFORE_OBJECT; before += SHADOW_GRAIN_BYTES) {
        if (starts_heap_block((uintptr_t)object - before)) found = (uintptr_t)object - before;
    }
    *start = (const char*)found;
    return found ? claim_own_block(*start, owner) : 0;
}

static long read_safely(uintptr_t address, void* room, size_t bytes) {
    return syscall(SYS_pread64, heap_view.memory, room, bytes, address);
}

/* A thread without the interpreter's lock may free such a block at any moment. */
// NOLINTNEXTLINE(misc-no-recursion): MOST_POINTERS_FOLLOWED deep
static uint64_t follow_pointer(uintptr_t word, uint32_t owner, int depth) {
    if (!starts_heap_block(word)) return 0;
    const struct page* page = page_if_known(word);
    if (page && has_mark(page->claimed, word)) return 0;
    /* The C library keeps a block's size in the word before it. The recorder knows that of another allocator's. */
    if (!is_plain_heap()) return claim_block(word, 0, owner);
    uintptr_t words[1 + MOST_SEARCHED_BYTES / sizeof word];
    const long read_bytes = read_safely(word - sizeof word, words, sizeof words);
    if (read_bytes < (long)sizeof word || words[0] < 4 * sizeof word || !starts_heap_block(word)) return 0;
    const uint64_t block_bytes = (words[0] & ~(uintptr_t)7) - 2 * sizeof word;
    uint64_t bytes = claim_block(word, block_bytes, owner);
    if (depth == MOST_POINTERS_FOLLOWED || block_bytes + sizeof word > (uint64_t)read_bytes) return bytes;
    for (size_t index = 1; index <= block_bytes / sizeof word; ++index)
        bytes += follow_pointer(words[index], owner, depth + 1);
    return bytes;
}

uint64_t claim_what_may_be_held(uintptr_t word, uint32_t owner) {
    const struct page* page = page_if_known(word);
    const uintptr_t start = start_in_pool(page, word);
    return start ? claim_block(start, page->block_bytes, owner) : follow_pointer(word, owner, 1);
}

/* 0 unless it is the head of a pool of that size. */
static uint32_t block_bytes_in(const struct pool* pool, uint32_t pool_bytes) {
    enum { SIZE_CLASSES = 32 };
    const uint32_t bytes = (pool->size_class + 1) * SHADOW_GRAIN_BYTES;
    return pool->size_class < SIZE_CLASSES && pool->last_offset == pool_bytes - bytes &&
                   pool->blocks_in_use <= pool_bytes / bytes
               ? bytes
               : 0;
}

static void note_arena(uintptr_t arena, uint32_t arena_bytes) {
    const uint32_t pool_bytes = arena_bytes / 64;
    const uintptr_t first = (arena + pool_bytes - 1) / pool_bytes * pool_bytes;
    /* Anyone may have mapped that many bytes. Only Python's are sure to stay while its lock is held. */
    struct pool head;
    if (read_safely(first, &head, sizeof head) != sizeof head || block_bytes_in(&head, pool_bytes) == 0) return;
    for (uintptr_t pool = first; pool + pool_bytes <= arena + arena_bytes; pool += pool_bytes) {
        const uint32_t block_bytes = block_bytes_in((const struct pool*)pool, pool_bytes);
        if (block_bytes == 0) return; /* Pools are first used in order. */
        const uint32_t free_bytes = pool_bytes - ((const struct pool*)pool)->blocks_in_use * block_bytes;
        if (free_bytes > pool_bytes / 32)
            add_claim((struct ls_claim){pool, pool_bytes, free_bytes, 0, LS_CLAIM_FREE_IN_POOLS});
        for (uintptr_t address = pool; address < pool + pool_bytes; address += PAGE_BYTES) {
            struct page* page = page_of(address);
            if (!page) return;
            page->block_bytes = (uint16_t)block_bytes;
            page->pool_bytes = (uint16_t)pool_bytes;
        }
    }
}

static bool has_live_start(const uint8_t* shadow) {
    const uint64_t lowest_bits = UINT64_C(0x0101010101010101);
    for (size_t grain = 0; grain < GRAINS_PER_PAGE; grain += sizeof lowest_bits) {
        uint64_t states = 0;
        memcpy(&states, shadow + grain, sizeof states);
        /* is_live() for eight at once. */
        if ((states | states >> 1 | states >> 2) & ~(states >> 3) & lowest_bits) return true;
    }
    return false;
}

static void note_page_in_use(uintptr_t address) {
    struct ls_claim* last = claim_count() > 0 ? (struct ls_claim*)heap_view.out->start + claim_count() - 1 : NULL;
    if (last && last->kind == LS_CLAIM_SMALL_BLOCKS && last->address + last->span_bytes == address)
        last->bytes = last->span_bytes += PAGE_BYTES;
    else
        add_claim((struct ls_claim){address, PAGE_BYTES, PAGE_BYTES, 0, LS_CLAIM_SMALL_BLOCKS});
}

static void survey_region(size_t region) {
    uint8_t* shadow = shadow_regions[region];
    unsigned char is_resident[SHADOW_REGION_BYTES / PAGE_BYTES];
    if (!shadow || mincore(shadow, SHADOW_REGION_BYTES, is_resident) != 0) return;
    const size_t kernel_page_bytes = (size_t)getpagesize();
    for (size_t offset = 0; offset < SHADOW_REGION_BYTES; offset += GRAINS_PER_PAGE) {
        if (!(is_resident[offset / kernel_page_bytes] & 1)) continue;
        const uintptr_t address = (region << SHADOW_REGION_BITS) + offset * SHADOW_GRAIN_BYTES;
        if (shadow[offset] == SHADOW_ARENA) note_arena(address, ARENA_BYTES);
        if (shadow[offset] == SHADOW_OLD_ARENA) note_arena(address, OLD_ARENA_BYTES);
        if (has_live_start(shadow + offset)) note_page_in_use(address);
    }
}

bool begin_claims(struct scratch* out) {
    heap_view.out = out;
    heap_view.regions = map_zeros(SHADOW_REGIONS * sizeof(struct page*));
    if (!heap_view.regions) return false;
    heap_view.memory = syscall(SYS_openat, AT_FDCWD, "/proc/self/mem", O_RDONLY | O_CLOEXEC);
    visit_shadow_regions(survey_region);
    return true;
}

void end_claims(void) {
    struct page** regions = heap_view.mapped_regions.start;
    for (size_t index = 0; index < heap_view.mapped_regions.bytes / sizeof(struct page*); ++index)
        unmap_pages(regions[index], PAGES_PER_REGION * sizeof **regions);
    release_scratch(&heap_view.mapped_regions);
    unmap_pages((void*)heap_view.regions, SHADOW_REGIONS * sizeof(struct page*));
    if (heap_view.memory >= 0) syscall(SYS_close, heap_view.memory);
}
