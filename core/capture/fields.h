/* Encodes the fields of one record, as core/base/wire/records.h describes. */
#ifndef LOADERSCOPE_CAPTURE_FIELDS_H
#define LOADERSCOPE_CAPTURE_FIELDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_VARINT_BYTES = 10 };

/* Starts zeroed, and uses the heap only once it outgrows `local`. */
struct fields {
    unsigned kind; /* Of the event, once one has been put in. */
    size_t size;
    size_t capacity; /* Of `room`. */
    unsigned char* room;
    bool is_borrowed;
    bool failed; /* Too large for its room or for a log. */
    unsigned char local[128];
};

/* Fields that never use the heap. */
struct fields fields_in(unsigned char* room, size_t bytes);

void put_number(struct fields* out, uint64_t value);
/* Their count, and then the bytes. */
void put_sized(struct fields* out, const void* bytes, size_t count);
void put_text(struct fields* out, const char* text);
void put_extent(struct fields* out, int64_t extent);
void put_shape(struct fields* out, const int64_t* extents, size_t rank);
/* Releases `group`. */
void put_group(struct fields* out, struct fields* group);

const unsigned char* fields_bytes(const struct fields* fields);
void release_fields(struct fields* fields);

/* Returns the end of what it wrote. */
static inline unsigned char* write_varint(unsigned char* out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) *out++ = (unsigned char)(value | 0x80);
    *out++ = (unsigned char)value;
    return out;
}

/* What the generated events.h is made of. */

struct optional {
    uint64_t coded;
};
static inline struct optional absent(void) {
    return (struct optional){0};
}
static inline struct optional present(uint64_t value) {
    return (struct optional){value + 1};
}
/* Absent if it is negative. */
static inline struct optional if_known(int64_t value) {
    return value < 0 ? absent() : present((uint64_t)value);
}

#define LIST_OF(Item)                                                                                                  \
    struct {                                                                                                           \
        const Item* items;                                                                                             \
        size_t count;                                                                                                  \
    }
#define PUT_LIST(out, list, put_item)                                                                                  \
    do {                                                                                                               \
        put_number(out, (list).count);                                                                                 \
        for (size_t at = 0; at < (list).count; ++at) put_item(out, (list).items[at]);                                  \
    } while (0)
#define PUT_GROUPS(out, list, put_item)                                                                                \
    do {                                                                                                               \
        put_number(out, (list).count);                                                                                 \
        for (size_t at = 0; at < (list).count && !(out)->failed; ++at) {                                               \
            struct fields group = {0};                                                                                 \
            put_item(&group, &(list).items[at]);                                                                       \
            put_group(out, &group);                                                                                    \
        }                                                                                                              \
    } while (0)

#include "generated/events.h"

/* Takes the event's name in snake case, and then initialisers for its fields. The others are zero or absent, whatever
 * default they have in C++. */
#define PUT_EVENT(out, name, ...) put_event_##name(out, &(struct event_##name){__VA_ARGS__})

#endif
