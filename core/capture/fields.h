/* Encodes the fields of one record, as core/wire/records.h describes. */
#ifndef LOADERSCOPE_CAPTURE_FIELDS_H
#define LOADERSCOPE_CAPTURE_FIELDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_VARINT_BYTES = 10 };

/* Starts zeroed, and uses the heap only once it outgrows `local`. */
struct fields {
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
/* A negative value is absent. */
void put_optional(struct fields* out, int64_t value);
void put_text(struct fields* out, const char* text);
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

#endif
