/* The files of this process's log, as core/base/wire/log.h describes. The caller keeps other threads out. */
#ifndef LOADERSCOPE_CAPTURE_LOG_FILE_H
#define LOADERSCOPE_CAPTURE_LOG_FILE_H

#include "core/base/wire/log.h"

#include <stdbool.h>
#include <stddef.h>

/* Null if there is no recorder in that folder. */
struct ls_log_control* attach_to_recorder(const char* folder);

/* The recorder's lock goes with it, however it dies. */
bool is_recorder_gone(void);

/* For any other file in the recorder's folder. Null if there is no room. */
void* map_new_file(const char* name, size_t bytes);
/* Gives it its final name, or removes it if that is null. */
void finish_new_file(const char* name, const char* final_name);

void create_log_file(uint64_t id);
/* False in another PID namespace than the recorder's. */
bool shares_recorders_numbers(void);
/* For the child of a fork, which must leave its parent's file alone. */
void forget_log_file(void);

/* False, and counted as lost, if there is no room. */
bool append_record(unsigned kind, uint32_t stack_slot, const void* fields, size_t bytes);
/* Of all processes. Any thread may ask. */
uint64_t backlog_bytes(void);

int64_t now_ns(void);

#endif
