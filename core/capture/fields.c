#include "core/capture/fields.h"

#include "core/capture/log.h"

#include <stdlib.h>
#include <string.h>

struct fields fields_in(unsigned char* room, size_t bytes) {
    return (struct fields){.capacity = bytes, .room = room, .is_borrowed = true};
}

static bool grow(struct fields* out, size_t needed) {
    if (out->is_borrowed || needed > LS_LOG_MAX_RECORD_BYTES) return false;
    ++own_work_depth;
    unsigned char* grown = realloc(out->room, 2 * needed);
    --own_work_depth;
    if (!grown) return false;
    if (!out->room) memcpy(grown, out->local, out->size);
    out->room = grown;
    out->capacity = 2 * needed;
    return true;
}

static void put_bytes(struct fields* out, const void* bytes, size_t count) {
    if (out->failed || count == 0) return;
    const size_t needed = out->size + count;
    out->failed = needed > (out->room ? out->capacity : sizeof out->local) && !grow(out, needed);
    if (out->failed) return;
    memcpy((out->room ? out->room : out->local) + out->size, bytes, count);
    out->size = needed;
}

void put_number(struct fields* out, uint64_t value) {
    if (!out->room && out->size + MAX_VARINT_BYTES <= sizeof out->local) {
        out->size = (size_t)(write_varint(out->local + out->size, value) - out->local);
        return;
    }
    unsigned char varint[MAX_VARINT_BYTES];
    put_bytes(out, varint, (size_t)(write_varint(varint, value) - varint));
}

void put_sized(struct fields* out, const void* bytes, size_t count) {
    put_number(out, count);
    put_bytes(out, bytes, count);
}

void put_text(struct fields* out, const char* text) {
    put_sized(out, text, text ? strlen(text) : 0);
}

void put_extent(struct fields* out, int64_t extent) {
    const uint64_t doubled = (uint64_t)extent << 1;
    put_number(out, extent < 0 ? ~doubled : doubled);
}

void put_shape(struct fields* out, const int64_t* extents, size_t rank) {
    put_number(out, rank);
    for (size_t axis = 0; axis < rank; ++axis) put_extent(out, extents[axis]);
}

void put_group(struct fields* out, struct fields* group) {
    out->failed |= group->failed;
    put_sized(out, fields_bytes(group), group->size);
    release_fields(group);
}

const unsigned char* fields_bytes(const struct fields* fields) {
    return fields->room ? fields->room : fields->local;
}

void release_fields(struct fields* fields) {
    if (fields->room && !fields->is_borrowed) free(fields->room);
}
