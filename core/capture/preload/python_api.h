/* The part of Python's stable ABI that the hook's built-in functions use. It is declared here, so that one library
 * serves every version and builds without Python's headers. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_PYTHON_API_H
#define LOADERSCOPE_CAPTURE_PRELOAD_PYTHON_API_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

typedef struct python_object python_object;

/* PyMethodDef. */
struct python_method {
    const char* name;
    python_object* (*call)(python_object* self, python_object* const* arguments, ssize_t count);
    int flags;
    const char* documentation;
};
enum { METH_FASTCALL = 0x80 };

/* Each member's name, Python's name for it, and its result and parameters. */
#define EACH_PYTHON_FUNCTION(X)                                                                                        \
    X(add_reference, Py_IncRef, void, python_object*)                                                                  \
    X(drop_reference, Py_DecRef, void, python_object*)                                                                 \
    X(error_occurred, PyErr_Occurred, python_object*, void)                                                            \
    X(raise_bad_argument, PyErr_BadArgument, int, void)                                                                \
    X(raise_no_memory, PyErr_NoMemory, python_object*, void)                                                           \
    X(type_of, PyObject_Type, python_object*, python_object*)                                                          \
    X(is_true, PyObject_IsTrue, int, python_object*)                                                                   \
    X(as_number, PyLong_AsLongLong, long long, python_object*)                                                         \
    X(as_bits, PyLong_AsUnsignedLongLongMask, unsigned long long, python_object*)                                      \
    X(as_bytes, PyBytes_AsString, const char*, python_object*)                                                         \
    X(size_of_bytes, PyBytes_Size, ssize_t, python_object*)                                                            \
    X(as_tuple, PySequence_Tuple, python_object*, python_object*)                                                      \
    X(size_of_tuple, PyTuple_Size, ssize_t, python_object*)                                                            \
    X(item_of_tuple, PyTuple_GetItem, python_object*, python_object*, ssize_t)                                         \
    X(get_item, PyObject_GetItem, python_object*, python_object*, python_object* key)                                  \
    X(append, PyList_Append, int, python_object* list, python_object*)                                                 \
    X(encode_text, PyUnicode_AsEncodedString, python_object*, python_object*, const char* codec, const char* errors)   \
    X(make_flag, PyBool_FromLong, python_object*, long)                                                                \
    X(make_signed, PyLong_FromLongLong, python_object*, long long)                                                     \
    X(make_unsigned, PyLong_FromUnsignedLongLong, python_object*, unsigned long long)                                  \
    X(make_bytes, PyBytes_FromStringAndSize, python_object*, const void*, ssize_t)                                     \
    X(make_function, PyCFunction_NewEx, python_object*, struct python_method*, python_object* self, python_object*)

extern struct python_api {
    python_object* none;
    python_object* integer_type;
#define DECLARE_MEMBER(member, name, Result, ...) Result (*member)(__VA_ARGS__);
    EACH_PYTHON_FUNCTION(DECLARE_MEMBER)
#undef DECLARE_MEMBER
} python;

/* Fills in `python`. A program may load its Python long after this library. False if that lacks any of it. */
bool find_python_api(void);

static inline python_object* new_none(void) {
    python.add_reference(python.none);
    return python.none;
}

static inline python_object* refuse_arguments(void) {
    python.raise_bad_argument();
    return NULL;
}

#endif
