#include "core/capture/preload/python_api.h"

#include <dlfcn.h>

struct python_api python;

bool find_python_api(void) {
    bool is_whole = true;
#define FIND_MEMBER(member, name, ...)                                                                                 \
    python.member = __extension__(__typeof__(python.member)) dlsym(RTLD_DEFAULT, #name);                               \
    is_whole &= python.member != NULL;
    FIND_MEMBER(none, _Py_NoneStruct, )
    FIND_MEMBER(integer_type, PyLong_Type, )
    EACH_PYTHON_FUNCTION(FIND_MEMBER)
    return is_whole;
}
