#include "core/capture/fields.h"

#include "core/wire/log.h"

#include <stdlib.h>
#include <string.h>

static void put_bytes(struct fields* out, const void* bytes, size_t count) {
    if (count > LS_LOG_MAX_RECORD_BYTES - sizeof(struct ls_record_header) - out->size) out->failed = true;
    if (out->failed || count == 0) return;
    const size_t needed = out->size + count;
    if (needed > sizeof out->local && needed > out->heap_capacity) {
        unsigned char* grown = realloc(out->heap, 2 * needed);
        if (!grown) {
            out->failed = true;
            return;
        }
        if (!out->heap) memcpy(grown, out->local, out->size);
        out->heap = grown;
        out->heap_capacity = 2 * needed;
    }
    memcpy((out->heap ? out->heap : out->local) + out->size, bytes, count);
    out->size = needed;
}

void put_number(struct fields* out, uint64_t value) {
    unsigned char varint[10];
    size_t length = 0;
    for (; value >= 0x80; value >>= 7) varint[length++] = (unsigned char)(value | 0x80);
    varint[length++] = (unsigned char)value;
    put_bytes(out, varint, length);
}

void put_optional(struct fields* out, int64_t value) {
    put_number(out, value < 0 ? 0 : (uint64_t)value + 1);
}

void put_text(struct fields* out, const char* text) {
    const size_t length = text ? strlen(text) : 0;
    put_number(out, length);
    put_bytes(out, text, length);
}

void put_shape(struct fields* out, const int64_t* extents, size_t rank) {
    put_number(out, rank);
    for (size_t axis = 0; axis < rank; ++axis) {
        const uint64_t doubled = (uint64_t)extents[axis] << 1;
        put_number(out, extents[axis] < 0 ? ~doubled : doubled);
    }
}

void put_group(struct fields* out, struct fields* group) {
    out->failed |= group->failed;
    put_number(out, group->size);
    put_bytes(out, fields_bytes(group), group->size);
    release_fields(group);
}

const unsigned char* fields_bytes(const struct fields* fields) {
    return fields->heap ? fields->heap : fields->local;
}

void release_fields(struct fields* fields) {
    free(fields->heap);
}
