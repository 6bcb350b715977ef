#include "core/capture/annotations.h"

#include "core/capture/system.h"

#include <string.h>

#define DOING(name, ...) {#name, (void (*)(void))(name)},
#define GIVING(result, ...) DOING(__VA_ARGS__)

/* The one name that is exported, since a preloaded `ls_read` would take the place of any other library's. */
EXPORTED void* loaderscope_find_annotation(const char* name) {
    static const struct {
        const char* name;
        void (*function)(void);
    } known[] = {LS_EACH_FUNCTION(GIVING, DOING)};
    for (size_t at = 0; at < COUNT_OF(known); ++at) {
        if (strcmp(known[at].name, name) == 0) return __extension__(void*) known[at].function;
    }
    return NULL;
}
