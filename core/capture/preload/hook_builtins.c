/* Makes built-in Python functions of the hook's calls. Through ctypes, most would take longer to reach than to run. */

#include "core/capture/log.h"
#include "core/capture/preload/hook_calls.h"
#include "core/capture/preload/hook_encoding.h"
#include "core/capture/preload/python_api.h"
#include "core/capture/preload/thread_table.h"
#include "core/capture/system.h"

#include <string.h>

enum { MAX_PARAMETERS = 7 };

/* Every parameter and result that the hook uses travels as a whole register or slot of the stack. */
typedef uint64_t any_call(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

/* A C function, and a letter for each of its types. See Library.function() in the hook's native.py. */
struct wrapped_function {
    any_call* call;
    char result;
    char parameters[MAX_PARAMETERS + 1];
};

static const char* text_in(python_object* bytes_or_none) {
    return bytes_or_none == python.none ? NULL : python.as_bytes(bytes_or_none);
}

/* `self` is bytes that hold a wrapped_function. */
static python_object* call_wrapped(python_object* self, python_object* const* arguments, ssize_t count) {
    const struct wrapped_function* function = (const void*)python.as_bytes(self);
    if ((size_t)count != strlen(function->parameters)) return refuse_arguments();
    uint64_t words[MAX_PARAMETERS] = {0};
    for (ssize_t at = 0; at < count; ++at) {
        words[at] = function->parameters[at] == 'b' ? (uintptr_t)text_in(arguments[at]) : python.as_bits(arguments[at]);
        if (python.error_occurred()) return NULL;
    }
    const uint64_t result = function->call(words[0], words[1], words[2], words[3], words[4], words[5], words[6]);
    if (python.error_occurred()) return NULL;
    switch (function->result) {
    case 'f': return python.make_flag((uint8_t)result);
    case 'i': return python.make_signed((int32_t)result);
    case 's': return python.make_signed((int64_t)result);
    case 'n': return python.make_unsigned(result);
    default: return new_none();
    }
}

/* Takes a function's address, and bytes with the letter of its result and those of its parameters. */
static python_object* wrap(python_object* self, python_object* const* arguments, ssize_t count) {
    static struct python_method method = {"call", call_wrapped, METH_FASTCALL, NULL};
    (void)self;
    const ssize_t letters = count == 2 ? python.size_of_bytes(arguments[1]) : 0;
    if (letters < 1 || letters > MAX_PARAMETERS + 1) return refuse_arguments();
    const char* types = python.as_bytes(arguments[1]);
    struct wrapped_function function = {.call = (any_call*)(uintptr_t)python.as_bits(arguments[0]), .result = types[0]};
    memcpy(function.parameters, types + 1, (size_t)letters - 1);
    python_object* stored = python.error_occurred() ? NULL : python.make_bytes(&function, sizeof function);
    python_object* wrapped = stored ? python.make_function(&method, stored, NULL) : NULL;
    python.drop_reference(stored);
    return wrapped;
}

/* An event is a tuple of its kind and its encoded fields. */
static python_object* log_event(python_object* const* arguments, ssize_t count, const struct stack* stack) {
    if (count != 1 || python.size_of_tuple(arguments[0]) != 2) return refuse_arguments();
    python_object* fields = python.item_of_tuple(arguments[0], 1);
    const unsigned kind = (unsigned)python.as_bits(python.item_of_tuple(arguments[0], 0));
    const char* bytes = python.as_bytes(fields);
    if (python.error_occurred()) return NULL;
    log_bytes(kind, bytes, (size_t)python.size_of_bytes(fields), stack);
    return new_none();
}

static python_object* write_event(python_object* self, python_object* const* arguments, ssize_t count) {
    (void)self;
    return log_event(arguments, count, NULL);
}

static python_object* write_event_here(python_object* self, python_object* const* arguments, ssize_t count) {
    (void)self;
    struct stack callers;
    list_thread();
    return log_event(arguments, count, capture_python_stack(&callers));
}

/* Gives its second argument back, so that map() can call it between two transforms. */
static python_object* begin_transform(python_object* self, python_object* const* arguments, ssize_t count) {
    (void)self;
    if (count != 2) return refuse_arguments();
    const char* name = text_in(arguments[0]);
    if (!name && python.error_occurred()) return NULL;
    pass_to_transform(name);
    python.add_reference(arguments[1]);
    return arguments[1];
}

/* Takes a dataset, a list and an index. The index is added to the list once its sample is loaded, even as None. */
static python_object* load_sample(python_object* self, python_object* const* arguments, ssize_t count) {
    (void)self;
    if (count != 3) return refuse_arguments();
    const int64_t sample = python.as_number(arguments[2]);
    ls_hook_pass_to_stage("Read", sample);
    python_object* value = python.get_item(arguments[0], arguments[2]);
    if (!value) return NULL;
    if (value == python.none)
        ls_hook_pass_to_stage(NULL, LS_UNKNOWN);
    else
        ls_hook_end_sample((uint64_t)sample, LS_UNKNOWN, LS_UNKNOWN, NULL);
    if (python.append(arguments[1], arguments[2]) == 0) return value;
    python.drop_reference(value);
    return NULL;
}

/* A subclass of int, or anything else that could stand for one, may run the program's code when it is read. */
static bool is_plain_integer(python_object* value) {
    python_object* type = python.type_of(value);
    python.drop_reference(type);
    return type == python.integer_type;
}

/* Takes a list, such as a sample's token ids. Gives None unless it holds only plain integers. */
static python_object* hash_integers(python_object* self, python_object* const* arguments, ssize_t count) {
    (void)self;
    if (count != 1) return refuse_arguments();
    /* Without the interpreter's lock, another thread could change the list itself meanwhile. */
    python_object* items = python.as_tuple(arguments[0]);
    if (!items) return NULL;
    const ssize_t length = python.size_of_tuple(items);
    uint64_t hash = mix_hash(UINT64_MAX, (uint64_t)length);
    ssize_t at = 0;
    for (; at < length; ++at) {
        python_object* item = python.item_of_tuple(items, at);
        if (!is_plain_integer(item)) break;
        hash = mix_hash(hash, python.as_bits(item));
    }
    python.drop_reference(items);
    return at == length ? python.make_unsigned(hash) : new_none();
}

/* Null if there is none of that name, or this Python lacks what it needs. */
EXPORTED python_object* ls_hook_builtin(const char* name) {
    static struct python_method methods[] = {{"wrap", wrap, METH_FASTCALL, NULL},
                                             {"encode", encode_fields, METH_FASTCALL, NULL},
                                             {"write", write_event, METH_FASTCALL, NULL},
                                             {"write_here", write_event_here, METH_FASTCALL, NULL},
                                             {"begin_transform", begin_transform, METH_FASTCALL, NULL},
                                             {"load_sample", load_sample, METH_FASTCALL, NULL},
                                             {"hash_integers", hash_integers, METH_FASTCALL, NULL}};
    if (!find_python_api()) return NULL;
    for (size_t index = 0; index < COUNT_OF(methods); ++index) {
        if (strcmp(methods[index].name, name) == 0) return python.make_function(&methods[index], NULL, NULL);
    }
    return NULL;
}
