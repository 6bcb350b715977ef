/* The enumerations of annotate.h. Traces store these values, so they never change. Each is passed as an int. */
#ifndef LOADERSCOPE_CONSTANTS_H
#define LOADERSCOPE_CONSTANTS_H

enum ls_role { LS_ROLE_OWNER, LS_ROLE_TENSOR, LS_ROLE_VIEW };
enum ls_origin { LS_ORIGIN_NEW, LS_ORIGIN_COPY, LS_ORIGIN_MOVE };
/* All but LS_BORROWS keep their target alive. LS_ALIASES is for a sample that is a slice of its own batch's buffer. */
enum ls_relation { LS_OWNS, LS_SHARES, LS_BORROWS, LS_ALIASES };
enum ls_collation { LS_COLLATION_NONE, LS_COLLATION_STACK, LS_COLLATION_PAD, LS_COLLATION_LIST };
/* How often an epoch means to take each sample. LS_REPETITION_CUSTOM promises nothing. */
enum ls_repetition { LS_REPETITION_AT_MOST_ONCE, LS_REPETITION_WITH_REPLACEMENT, LS_REPETITION_CUSTOM };
enum ls_dtype {
    LS_DTYPE_NONE,
    LS_BOOL,
    LS_INT8,
    LS_INT16,
    LS_INT32,
    LS_INT64,
    LS_UINT8,
    LS_UINT16,
    LS_UINT32,
    LS_UINT64,
    LS_FLOAT16,
    LS_FLOAT32,
    LS_FLOAT64,
    LS_COMPLEX64,
    LS_COMPLEX128,
    LS_BYTES,
    LS_STRING,
    LS_BFLOAT16,
    LS_FLOAT8_E4M3FN,
    LS_FLOAT8_E4M3FNUZ,
    LS_FLOAT8_E5M2,
    LS_FLOAT8_E5M2FNUZ,
    LS_FLOAT8_E8M0FNU
};

#endif
