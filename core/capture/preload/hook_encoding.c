#include "core/capture/preload/hook_encoding.h"

#include "core/capture/fields.h"

/* Each may leave Python with an error. */
typedef void put_function(struct fields* out, python_object* value);

static void put_python_number(struct fields* out, python_object* value) {
    put_number(out, python.as_bits(value));
}

static void put_python_extent(struct fields* out, python_object* value) {
    put_extent(out, python.as_number(value));
}

static void put_python_bytes(struct fields* out, python_object* value) {
    const char* bytes = python.as_bytes(value);
    if (bytes) put_sized(out, bytes, (size_t)python.size_of_bytes(value));
}

static void put_python_text(struct fields* out, python_object* value) {
    python_object* bytes = python.encode_text(value, NULL, "replace");
    if (!bytes) return;
    put_python_bytes(out, bytes);
    python.drop_reference(bytes);
}

static void put_each(struct fields* out, python_object* iterable, put_function* put_item) {
    python_object* items = python.as_tuple(iterable);
    if (!items) return;
    const ssize_t count = python.size_of_tuple(items);
    put_number(out, (uint64_t)count);
    for (ssize_t at = 0; at < count && !python.error_occurred(); ++at) put_item(out, python.item_of_tuple(items, at));
    python.drop_reference(items);
}

static void put_field(struct fields* out, char type, python_object* value) {
    switch (type) {
    case 'n': put_python_number(out, value); break;
    case 'f': put_number(out, python.is_true(value) > 0); break;
    case 'o': put_number(out, (value == python.none ? absent() : present(python.as_bits(value))).coded); break;
    case 't': put_python_text(out, value); break;
    case 's': put_each(out, value, put_python_extent); break;
    case 'N': put_each(out, value, put_python_number); break;
    case 'T': put_each(out, value, put_python_text); break;
    case 'G': put_each(out, value, put_python_bytes); break;
    default: refuse_arguments();
    }
}

python_object* encode_fields(python_object* self, python_object* const* arguments, ssize_t count) {
    (void)self;
    if (count == 0 || python.size_of_bytes(arguments[0]) != count - 1) return refuse_arguments();
    const char* types = python.as_bytes(arguments[0]);
    struct fields fields = {0};
    for (ssize_t at = 1; at < count && !python.error_occurred(); ++at) put_field(&fields, types[at - 1], arguments[at]);
    python_object* coded = python.error_occurred() ? NULL
                           : fields.failed         ? python.raise_no_memory()
                                                   : python.make_bytes(fields_bytes(&fields), (ssize_t)fields.size);
    release_fields(&fields);
    return coded;
}
