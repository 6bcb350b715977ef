/* The little of CPython's and NumPy's layouts that a census reads. It is the same from Python 3.9 to 3.14, and from
 * NumPy 1.19 to 2. */
#ifndef LOADERSCOPE_CAPTURE_CENSUS_PYTHON_OBJECTS_H
#define LOADERSCOPE_CAPTURE_CENSUS_PYTHON_OBJECTS_H

#include <stdint.h>
#include <sys/types.h>

struct object {
    ssize_t references;
    const struct type* type;
};

typedef int (*object_visitor)(struct object*, void*);

struct type {
    struct object head;
    ssize_t size;
    const char* name;
    ssize_t basic_bytes;
    const void* slots_before_flags[16];
    unsigned long flags;
    const char* documentation;
    int (*traverse)(struct object*, object_visitor, void*);
};

enum {
    TYPE_IS_COLLECTED = 1 << 14,
    TYPE_IS_INT = 1 << 24,
    TYPE_IS_LIST = 1 << 25,
    TYPE_IS_TUPLE = 1 << 26,
    TYPE_IS_BYTES = 1 << 27,
    TYPE_IS_STR = 1 << 28,
    TYPE_IS_DICT = 1 << 29,
    COLLECTOR_HEADER_BYTES = 16
};
#define TYPE_IS_TYPE (1UL << 31)

struct list {
    struct object head;
    ssize_t size; /* A tuple and a dict have theirs here too. */
    struct object** items;
};

struct dict {
    struct object head;
    ssize_t size;
    uint64_t version;
    const void* keys;
    const void* values;
};

struct python_module {
    struct object head;
    struct object* globals;
};

/* An mmap.mmap. */
struct python_mmap {
    struct object head;
    const char* data;
    ssize_t bytes;
};

struct element_type {
    struct object head;
    const struct type* scalar;
    char kind;
};

struct array {
    struct object head;
    const char* data;
    int rank;
    const ssize_t* shape;
    const ssize_t* strides;
    struct object* base;
    const struct element_type* element;
    int flags;
};
enum { ARRAY_IS_IN_C_ORDER = 1, ARRAY_IS_IN_FORTRAN_ORDER = 2, ARRAY_OWNS_DATA = 4 };

/* Null in a process without Python. */
#define FROM_PYTHON __attribute__((weak, visibility("default")))
FROM_PYTHON int PyObject_IS_GC(struct object*);
FROM_PYTHON int PyType_IsSubtype(const struct type*, const struct type*);
FROM_PYTHON int PyDict_Next(struct object*, ssize_t* position, struct object** key, struct object** value);
FROM_PYTHON int PyList_Append(struct object* list, struct object* item);
FROM_PYTHON extern const struct type PyModule_Type;

#endif
