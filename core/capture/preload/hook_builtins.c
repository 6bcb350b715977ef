/* Makes built-in Python functions of the hook's most frequent calls. It uses only Python's stable ABI, and declares
 * that itself, so that one library serves every version and builds without Python's headers. */

#include "core/capture/log.h"
#include "core/capture/preload/hook_calls.h"
#include "core/capture/system.h"

#include <dlfcn.h>
#include <string.h>

typedef struct python_object python_object;

/* PyMethodDef. */
struct python_method {
    const char* name;
    python_object* (*call)(python_object* self, python_object* const* arguments, ssize_t count);
    int flags;
    const char* documentation;
};
enum { METH_FASTCALL = 0x80 };

static struct {
    python_object* none;
    void (*add_reference)(python_object*);
    long long (*as_number)(python_object*);
    const char* (*as_bytes)(python_object*);
    python_object* (*get_item)(python_object*, python_object* key);
    int (*append)(python_object* list, python_object*);
    void (*drop_reference)(python_object*);
    python_object* (*error_occurred)(void);
    int (*raise_bad_argument)(void);
    python_object* (*make_function)(struct python_method*, python_object* self, python_object* module);
} python;

static const char* text_in(python_object* bytes_or_none) {
    return bytes_or_none == python.none ? NULL : python.as_bytes(bytes_or_none);
}

static python_object* new_none(void) {
    python.add_reference(python.none);
    return python.none;
}

static python_object* refuse_arguments(void) {
    python.raise_bad_argument();
    return NULL;
}

static python_object* call_stage(python_object* self, python_object* const* arguments, ssize_t count) {
    (void)self;
    if (count != 2) return refuse_arguments();
    const char* name = text_in(arguments[0]);
    const int64_t sample = python.as_number(arguments[1]);
    if (python.error_occurred()) return NULL;
    pass_to_stage(name, sample);
    return new_none();
}

/* Gives its second argument back, so that map() can call it between two transforms. */
static python_object* call_transform(python_object* self, python_object* const* arguments, ssize_t count) {
    (void)self;
    if (count != 2) return refuse_arguments();
    const char* name = text_in(arguments[0]);
    if (!name && python.error_occurred()) return NULL;
    pass_to_transform(name);
    python.add_reference(arguments[1]);
    return arguments[1];
}

static python_object* call_sample_read(python_object* self, python_object* const* arguments, ssize_t count) {
    (void)self;
    if (count != 4) return refuse_arguments();
    const int64_t sample = python.as_number(arguments[0]);
    const int64_t asked = python.as_number(arguments[1]);
    const int64_t content_hash = python.as_number(arguments[2]);
    const char* key = text_in(arguments[3]);
    if (python.error_occurred()) return NULL;
    end_sample((uint64_t)sample, asked, content_hash, key);
    return new_none();
}

/* Takes a dataset, a list and an index. The index is added to the list once its sample is loaded, even as None. */
static python_object* call_load_sample(python_object* self, python_object* const* arguments, ssize_t count) {
    (void)self;
    if (count != 3) return refuse_arguments();
    const int64_t sample = python.as_number(arguments[2]);
    pass_to_stage("Read", sample);
    python_object* value = python.get_item(arguments[0], arguments[2]);
    if (!value) return NULL;
    if (value == python.none)
        pass_to_stage(NULL, LS_UNKNOWN);
    else
        end_sample((uint64_t)sample, LS_UNKNOWN, LS_UNKNOWN, NULL);
    if (python.append(arguments[1], arguments[2]) == 0) return value;
    python.drop_reference(value);
    return NULL;
}

/* A program may load its Python long after this library. */
#define FIND(member, name) (python.member = __extension__(__typeof__(python.member)) dlsym(RTLD_DEFAULT, name))

/* Null if there is none of that name, or this Python lacks what it needs. */
EXPORTED python_object* ls_hook_builtin(const char* name) {
    static struct python_method methods[] = {{"stage", call_stage, METH_FASTCALL, NULL},
                                             {"transform", call_transform, METH_FASTCALL, NULL},
                                             {"sample_read", call_sample_read, METH_FASTCALL, NULL},
                                             {"load_sample", call_load_sample, METH_FASTCALL, NULL}};
    if (!FIND(none, "_Py_NoneStruct") || !FIND(add_reference, "Py_IncRef") || !FIND(as_number, "PyLong_AsLongLong") ||
        !FIND(as_bytes, "PyBytes_AsString") || !FIND(error_occurred, "PyErr_Occurred") ||
        !FIND(get_item, "PyObject_GetItem") || !FIND(append, "PyList_Append") || !FIND(drop_reference, "Py_DecRef") ||
        !FIND(raise_bad_argument, "PyErr_BadArgument") || !FIND(make_function, "PyCFunction_NewEx"))
        return NULL;
    for (size_t index = 0; index < COUNT_OF(methods); ++index) {
        if (strcmp(methods[index].name, name) == 0) return python.make_function(&methods[index], NULL, NULL);
    }
    return NULL;
}
