/* libloaderscope-annotate.so: the functions of annotate.h as symbols, for languages that cannot include it. */
#define LS_API __attribute__((visibility("default")))
#include "loaderscope/annotate.h"
