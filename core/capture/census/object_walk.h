/* Follows references from a Python program's variables, and claims the memory that they lead to.
 *
 * It only reads. Python code would write each object's count of references, and in a process that has forked, that
 * copies the object's page. */
#ifndef LOADERSCOPE_CAPTURE_CENSUS_OBJECT_WALK_H
#define LOADERSCOPE_CAPTURE_CENSUS_OBJECT_WALK_H

#include "core/capture/census/python_objects.h"
#include "core/capture/census/scratch.h"

#include <stdbool.h>

/* python/loaderscope/hook/census/walk.py declares these two structs as well. */

struct walk_request {
    /* Lists of objects. All that one list leads to is claimed before the next is begun. The first `known_lists` hold
     * what the hook knows without a variable, such as a loader's dataset, for which a holder is looked for. */
    const struct list* root_lists;
    uint64_t known_lists;
    struct object* modules;         /* sys.modules. No walk goes into a module, or through its globals. */
    const struct list* shown_types; /* Their instances are handed over however small they look. */
    const struct type* array_type;  /* These two are None if the program has not imported them. */
    const struct type* mapped_file_type;
    struct object* found; /* A list, which gets the object of each holder. */
    int64_t deadline_ns;
    bool may_carry;    /* A huge container of unchanged length need not be walked again. */
    bool is_cut_short; /* Set by the walk. */
};

enum { HOLDER_IS_NAMELESS = 1, HOLDER_IS_CARRIED = 2, HOLDER_IS_NOTABLE = 4 /* Only a root may not be. */ };

/* An object that holds enough to deserve a name, or that leads to one. */
struct holder {
    struct object* object;
    uint64_t bytes;   /* With those of all that it leads to. */
    uint64_t address; /* Of its items, if it is an array of objects or one row of that. */
    uint32_t parent;  /* Counted from 1, like the owners of the claims; 0 for a root. */
    uint32_t flags;
};

/* Appends ls_claim after ls_claim to `claims`, and holder after holder to `holders`. False if there is no memory. */
bool walk_objects(struct walk_request* request, struct scratch* claims, struct scratch* holders);

#endif
