/* The public API, as the recorder's libraries define it. Programs reach it through loaderscope_find_annotation. */
#ifndef LOADERSCOPE_CAPTURE_ANNOTATIONS_H
#define LOADERSCOPE_CAPTURE_ANNOTATIONS_H

#define LS_IS_RECORDER
#define LS_API
#include "core/base/wire/records.h"
#include "include/loaderscope/annotate.h"

#endif
