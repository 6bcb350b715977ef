/* How a recorded process hands its events to the recorder.
 *
 * The recorder makes a folder holding the id file and names it in the environment. Each process adds one log there: a
 * ls_log_header, then records as in records.h. Both files are written through shared mappings, so whatever is
 * committed survives a crash or SIGKILL. */
#ifndef LOADERSCOPE_WIRE_LOG_H
#define LOADERSCOPE_WIRE_LOG_H

#include "core/wire/records.h"

#define LS_LOG_FOLDER_VARIABLE "LOADERSCOPE_LOG_FOLDER"
/* One uint64_t, the last id taken. All processes count in it, so their ids never collide. */
#define LS_LOG_ID_FILE "ids"
#define LS_LOG_EXTENSION ".log"

enum {
    LS_LOG_HOST_SPACE = 1, /* Declared by the recorder. */
    LS_LOG_MAX_RECORD_BYTES = 16 << 20
};

struct ls_log_header {
    uint64_t record_bytes; /* Of the whole records after this header. Raised only once they are written. */
    uint64_t lost_records; /* That could not be written, as on a full disk. */
};

enum ls_log_record_kind {
    LS_LOG_MODULE = LS_FIRST_LOG_ONLY_KIND, /* path:text load_bias; before the first stack that enters it */
    LS_LOG_STACK                            /* return_addresses:[number], innermost first; of the next record */
};

#endif
