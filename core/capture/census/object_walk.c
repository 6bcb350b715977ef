/* The walk is breadth first through objects with few references, so that each is found by its shortest name. Those are
 * the nodes of a tree. The items of a large container are no nodes: they count for the container, once all nodes that
 * the same roots lead to are known. */

#include "core/capture/census/object_walk.h"

#include "core/base/wire/census.h"
#include "core/capture/census/claims.h"
#include "core/capture/log.h"
#include "core/capture/system.h"

#include <string.h>

enum {
    MOST_NODES = 100000,
    MOST_NAMELESS_NODES = 20000,
    MOST_NAMED_ITEMS = 16,
    MOST_NAMED_REFERENCES = 512,
    MOST_SEARCHED_OBJECT_BYTES = 512,
    LEAST_NOTABLE_BYTES = 64 << 10,
    LEAST_CARRIED_OBJECTS = 200000,
    UNKNOWN_LENGTH = 1 << 30, /* Of a set, say. Such a container is never carried. */
    OBJECTS_PER_CLOCK_READING = 4096
};

enum kind { KIND_PLAIN, KIND_SHOWN, KIND_ARRAY, KIND_MAPPED_FILE, KIND_CLOSED };

struct node {
    struct holder holder;
    uint64_t own_bytes;
    uint64_t items;  /* Above 0 if they are too many to be nodes. */
    uint32_t list;   /* Of the roots that it was reached from. */
    uint32_t number; /* Among the holders that are handed over; 0 if it is not. */
    bool is_shown;
};

static struct {
    struct walk_request* request;
    struct scratch nodes;
    struct scratch pending; /* Objects. */
    struct scratch known;   /* The numbers of the nodes that are roots of the known lists. */
    uint32_t nameless_nodes;
    uint64_t objects;
    struct {
        const struct type* type;
        enum kind kind;
    } kinds[512];
} walk;

/* The huge containers of earlier walks. */
static struct {
    const struct object* object;
    uint64_t items;
    uint64_t bytes;
} carried[16];
static size_t next_carried;

static uint32_t node_count(void) {
    return (uint32_t)(walk.nodes.bytes / sizeof(struct node));
}

/* The pointer is good until the next node is added. */
static struct node* node_at(uint32_t number) {
    return (struct node*)walk.nodes.start + number - 1;
}

static enum kind find_kind(const struct type* type) {
    const struct walk_request* request = walk.request;
    if ((type->flags & TYPE_IS_TYPE) || PyType_IsSubtype(type, &PyModule_Type)) return KIND_CLOSED;
    if (PyType_IsSubtype(type, request->array_type)) return KIND_ARRAY;
    if (PyType_IsSubtype(type, request->mapped_file_type)) return KIND_MAPPED_FILE;
    for (ssize_t index = 0; index < request->shown_types->size; ++index) {
        if (PyType_IsSubtype(type, (const struct type*)request->shown_types->items[index])) return KIND_SHOWN;
    }
    return KIND_PLAIN;
}

static enum kind kind_of(const struct object* object) {
    __typeof__(*walk.kinds)* slot = &walk.kinds[mix_hash(0, (uintptr_t)object->type) % COUNT_OF(walk.kinds)];
    if (slot->type != object->type) *slot = (__typeof__(*slot)){object->type, find_kind(object->type)};
    return slot->kind;
}

static bool is_out_of_time(void) {
    if (++walk.objects % OBJECTS_PER_CLOCK_READING == 0 && now_ns() > walk.request->deadline_ns)
        walk.request->is_cut_short = true;
    return walk.request->is_cut_short;
}

static uint64_t claim_words(const char* start, const char* end, uint32_t owner) {
    uint64_t bytes = 0;
    for (const uintptr_t* word = (const uintptr_t*)start; (const char*)(word + 1) <= end; ++word)
        bytes += claim_what_may_be_held(*word, owner);
    return bytes;
}

/* The object's own block, and what it has allocated for itself. */
static uint64_t claim_parts(struct object* object, uint32_t owner) {
    const unsigned long flags = object->type->flags;
    const char* start = NULL;
    uint64_t bytes = claim_object(object, owner, &start);
    if (!start || (flags & (TYPE_IS_INT | TYPE_IS_TUPLE | TYPE_IS_BYTES | TYPE_IS_STR | TYPE_IS_TYPE))) return bytes;
    if (flags & TYPE_IS_LIST) return bytes + claim_own_block(((struct list*)object)->items, owner);
    if (flags & TYPE_IS_DICT)
        return bytes + claim_own_block(((struct dict*)object)->keys, owner) +
               claim_own_block(((struct dict*)object)->values, owner);
    if (kind_of(object) == KIND_ARRAY) {
        const struct array* array = (struct array*)object;
        if (array->flags & ARRAY_OWNS_DATA) bytes += claim_own_block(array->data, owner);
        return bytes + claim_own_block(array->shape, owner);
    }
    if (kind_of(object) == KIND_MAPPED_FILE) {
        const struct python_mmap* file = (struct python_mmap*)object;
        if (file->data) claim_span(file->data, (uint64_t)file->bytes, owner);
        return bytes + (file->data ? LEAST_NOTABLE_BYTES : 0);
    }
    /* From Python 3.11, the pointer to an instance's attributes comes before the collector's header. */
    if (flags & TYPE_IS_COLLECTED) bytes += claim_words(start, (char*)object - COLLECTOR_HEADER_BYTES, owner);
    const ssize_t searched_bytes =
        object->type->basic_bytes < MOST_SEARCHED_OBJECT_BYTES ? object->type->basic_bytes : MOST_SEARCHED_OBJECT_BYTES;
    return bytes + claim_words((char*)(object + 1), (char*)object + searched_bytes, owner);
}

/* 0 unless it is an array that owns Python objects. */
static uint64_t objects_in(const struct object* object) {
    const struct array* array = (const struct array*)object;
    if (kind_of(object) != KIND_ARRAY || array->element->kind != 'O' || !(array->flags & ARRAY_OWNS_DATA) ||
        !(array->flags & (ARRAY_IS_IN_C_ORDER | ARRAY_IS_IN_FORTRAN_ORDER)))
        return 0;
    uint64_t count = 1;
    for (int axis = 0; axis < array->rank; ++axis) count *= (uint64_t)array->shape[axis];
    return count;
}

static int visit_items(struct object* const* items, uint64_t count, object_visitor visit, void* context) {
    for (uint64_t index = 0; index < count; ++index) {
        if (items[index] && visit(items[index], context) != 0) return 1;
    }
    return 0;
}

/* It stops, and gives 1, as soon as `visit` does. */
static int visit_references(struct object* object, object_visitor visit, void* context) {
    if (kind_of(object) == KIND_ARRAY) {
        const struct array* array = (struct array*)object;
        if (visit_items(&array->base, 1, visit, context) != 0 ||
            visit_items((struct object* const*)array->data, objects_in(object), visit, context) != 0)
            return 1;
    }
    if (object->type->flags & TYPE_IS_DICT) {
        /* The collector is not shown keys that are all strings. */
        struct object* key = NULL;
        for (ssize_t position = 0; PyDict_Next(object, &position, &key, NULL);) {
            if (visit(key, context) != 0) return 1;
        }
    }
    const bool has_references = (object->type->flags & TYPE_IS_COLLECTED) && object->type->traverse;
    return has_references && PyObject_IS_GC(object) && object->type->traverse(object, visit, context) != 0;
}

/* 0 if there is no memory for it. */
static uint32_t add_node(struct object* object, uint32_t parent, uint32_t list) {
    struct node* node = extend_scratch(&walk.nodes, sizeof *node);
    if (!node) return 0;
    *node = (struct node){
        .holder = {.object = object, .parent = parent}, .list = list, .is_shown = kind_of(object) == KIND_SHOWN};
    return node_count();
}

/* The items of large containers. */

static int note_pending(struct object* object, void* unused) {
    (void)unused;
    if (!is_first_visit(object)) return 0;
    struct object** room = extend_scratch(&walk.pending, sizeof(struct object*));
    if (room) *room = object;
    return 0;
}

/* Takes one item at a time, so that what is pending stays small and in the processor's cache. */
static int claim_item(struct object* item, void* context) {
    const uint32_t owner = *(const uint32_t*)context;
    note_pending(item, NULL);
    while (walk.pending.bytes > 0 && !is_out_of_time()) {
        walk.pending.bytes -= sizeof(struct object*);
        struct object* object = *(struct object**)((char*)walk.pending.start + walk.pending.bytes);
        const enum kind kind = kind_of(object);
        if (kind == KIND_CLOSED) continue;
        if (kind == KIND_SHOWN && walk.nameless_nodes++ < MOST_NAMELESS_NODES &&
            add_node(object, owner, node_at(owner)->list))
            node_at(node_count())->holder.flags = HOLDER_IS_NAMELESS;
        node_at(owner)->own_bytes += claim_parts(object, owner);
        visit_references(object, note_pending, NULL);
    }
    return walk.request->is_cut_short;
}

static void claim_items(uint32_t number) {
    const struct node node = *node_at(number);
    /* Rows of one array share their object. */
    const struct object* identity = node.holder.address ? (const void*)node.holder.address : node.holder.object;
    size_t slot = 0;
    while (slot < COUNT_OF(carried) && carried[slot].object != identity) ++slot;
    if (slot < COUNT_OF(carried) && carried[slot].items == node.items && walk.request->may_carry) {
        node_at(number)->holder.flags |= HOLDER_IS_CARRIED;
        node_at(number)->own_bytes += carried[slot].bytes;
        return;
    }
    const uint64_t objects_before = walk.objects;
    if (node.holder.address)
        visit_items((struct object* const*)node.holder.address, node.items, claim_item, &number);
    else
        visit_references(node.holder.object, claim_item, &number);
    if (walk.objects - objects_before < LEAST_CARRIED_OBJECTS || walk.request->is_cut_short ||
        node.items == UNKNOWN_LENGTH)
        return;
    if (slot == COUNT_OF(carried)) slot = next_carried++ % COUNT_OF(carried);
    carried[slot] = (__typeof__(*carried)){identity, node.items, node_at(number)->own_bytes - node.own_bytes};
}

/* Smaller containers come first, so that a walk which runs out of time has most of them. */
static void claim_all_items(uint32_t first) {
    const uint32_t last = node_count();
    for (uint64_t least = 1; least < UINT64_C(1) << 40; least <<= 4) {
        for (uint32_t number = first; number <= last && !walk.request->is_cut_short; ++number) {
            if (node_at(number)->items >= least && node_at(number)->items < least << 4) claim_items(number);
        }
    }
}

/* The tree. */

static bool leads_to(uint32_t ancestor, uint32_t number) {
    while (number != 0 && number != ancestor) number = node_at(number)->holder.parent;
    return number != 0;
}

/* A variable's way to a known object is better than another known object's. */
static void offer_parent(const struct object* object, uint32_t parent) {
    const uint32_t* known = walk.known.start;
    const uint64_t known_lists = walk.request->known_lists;
    for (size_t index = 0; index < walk.known.bytes / sizeof *known; ++index) {
        struct holder* holder = &node_at(known[index])->holder;
        if (holder->object != object || leads_to(known[index], parent)) continue;
        if (holder->parent == 0 ||
            (node_at(holder->parent)->list < known_lists && node_at(parent)->list >= known_lists))
            holder->parent = parent;
    }
}

static bool has_length(const struct object* object) {
    return object->type->flags & (TYPE_IS_LIST | TYPE_IS_TUPLE | TYPE_IS_DICT);
}

static bool deserves_node(const struct object* object) {
    const unsigned long flags = object->type->flags;
    const ssize_t length =
        has_length(object) || (flags & (TYPE_IS_BYTES | TYPE_IS_STR)) ? ((const struct list*)object)->size : -1;
    if (flags & (TYPE_IS_BYTES | TYPE_IS_STR)) return length >= LEAST_NOTABLE_BYTES;
    return length != 0 && !(flags & TYPE_IS_INT);
}

static int add_child(struct object* object, void* context) {
    const uint32_t parent = *(const uint32_t*)context;
    if (kind_of(object) == KIND_CLOSED) return 0;
    if (was_visited(object)) {
        offer_parent(object, parent);
    } else if (!deserves_node(object)) {
        claim_item(object, context);
    } else if (is_first_visit(object) && add_node(object, parent, node_at(parent)->list)) {
        node_at(node_count())->own_bytes = claim_parts(object, node_count());
    }
    return 0;
}

static int count_reference(struct object* object, void* count) {
    (void)object;
    return ++*(uint64_t*)count > MOST_NAMED_REFERENCES;
}

/* pandas keeps a table's columns of objects as the rows of one array. */
static void add_rows(uint32_t number, uint64_t objects) {
    const struct node node = *node_at(number);
    const struct array* array = (struct array*)node.holder.object;
    const bool has_rows = array->rank == 2 && (array->flags & ARRAY_IS_IN_C_ORDER) &&
                          array->shape[0] <= MOST_NAMED_REFERENCES && array->shape[0] < array->shape[1];
    const uint64_t rows = has_rows ? (uint64_t)array->shape[0] : 1;
    for (uint64_t row = 0; row < rows && add_node(node.holder.object, number, node.list); ++row) {
        struct node* added = node_at(node_count());
        added->items = objects / rows;
        added->holder.address = (uintptr_t)array->data + row * added->items * sizeof(struct object*);
        added->holder.flags = HOLDER_IS_NAMELESS;
    }
}

static void expand(uint32_t number) {
    struct object* object = node_at(number)->holder.object;
    if (node_at(number)->holder.flags & HOLDER_IS_NAMELESS) return;
    const uint64_t objects = objects_in(object);
    if (objects > 0) {
        add_rows(number, objects);
        return;
    }
    uint64_t count = 0;
    const bool is_large = (object->type->flags & TYPE_IS_LIST) ? ((struct list*)object)->size > MOST_NAMED_ITEMS
                                                               : visit_references(object, count_reference, &count);
    if (!is_large && node_count() < MOST_NODES)
        visit_references(object, add_child, &number);
    else
        node_at(number)->items = has_length(object) ? (uint64_t)((struct list*)object)->size : UNKNOWN_LENGTH;
}

static void walk_from(uint32_t list) {
    const uint32_t first = node_count() + 1;
    const struct list* roots = (const struct list*)walk.request->root_lists->items[list];
    for (ssize_t index = 0; index < roots->size; ++index) {
        struct object* root = roots->items[index];
        if (!is_first_visit(root) || !add_node(root, 0, list)) continue;
        node_at(node_count())->own_bytes = claim_parts(root, node_count());
        uint32_t* known = list < walk.request->known_lists ? extend_scratch(&walk.known, sizeof *known) : NULL;
        if (known) *known = node_count();
    }
    for (uint32_t number = first; number <= node_count() && !is_out_of_time(); ++number) expand(number);
    claim_all_items(first);
}

static void close_modules(void) {
    struct object* module = NULL;
    is_first_visit(walk.request->modules);
    for (ssize_t position = 0; PyDict_Next(walk.request->modules, &position, NULL, &module);) {
        if (PyType_IsSubtype(module->type, &PyModule_Type)) is_first_visit(((struct python_module*)module)->globals);
    }
}

/* Numbers the nodes that are worth handing over, and gives each other node the number of its nearest such ancestor. */
static bool hand_over(struct scratch* holders) {
    for (uint32_t number = 1; number <= node_count(); ++number) {
        const struct node node = *node_at(number);
        for (uint32_t above = number; above != 0; above = node_at(above)->holder.parent) {
            node_at(above)->holder.bytes += node.own_bytes;
            node_at(above)->is_shown |= node.is_shown;
        }
    }
    uint32_t count = 0;
    for (uint32_t number = 1; number <= node_count(); ++number) {
        struct node* node = node_at(number);
        if (node->is_shown || node->holder.bytes >= LEAST_NOTABLE_BYTES) node->holder.flags |= HOLDER_IS_NOTABLE;
        if ((node->holder.flags & HOLDER_IS_NOTABLE) || node->holder.parent == 0) node->number = ++count;
    }
    for (uint32_t number = 1; number <= node_count(); ++number) {
        const struct node* node = node_at(number);
        if (node->number == 0) continue;
        struct holder* holder = extend_scratch(holders, sizeof *holder);
        if (!holder || PyList_Append(walk.request->found, node->holder.object) != 0) return false;
        *holder = node->holder;
        if (holder->parent != 0) holder->parent = node_at(holder->parent)->number;
    }
    return true;
}

static void renumber_owners(const struct scratch* claims) {
    struct ls_claim* claim = claims->start;
    for (size_t left = claims->bytes / sizeof *claim; left > 0; --left, ++claim) {
        if (claim->owner == 0) continue;
        const struct node* node = node_at(claim->owner);
        while (node->number == 0) node = node_at(node->holder.parent);
        claim->owner = node->number;
    }
}

bool walk_objects(struct walk_request* request, struct scratch* claims, struct scratch* holders) {
    if (!begin_claims(claims)) return false;
    memset(&walk, 0, sizeof walk);
    walk.request = request;
    close_modules();
    for (uint32_t list = 0; list < request->root_lists->size; ++list) walk_from(list);
    end_claims();
    const bool is_whole = hand_over(holders);
    renumber_owners(claims);
    release_scratch(&walk.nodes);
    release_scratch(&walk.pending);
    release_scratch(&walk.known);
    return is_whole;
}
