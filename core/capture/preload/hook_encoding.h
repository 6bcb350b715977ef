#ifndef LOADERSCOPE_CAPTURE_PRELOAD_HOOK_ENCODING_H
#define LOADERSCOPE_CAPTURE_PRELOAD_HOOK_ENCODING_H

#include "core/capture/preload/python_api.h"

/* The built-in function that the hook's generated writers call. It takes bytes with a letter for each field's type, and
 * then the fields, and gives them encoded.
 *
 *   n a number    f a flag      o a number or None    t a text
 *   s a shape     N numbers     T texts               G groups, each of which this function has encoded
 */
python_object* encode_fields(python_object* self, python_object* const* arguments, ssize_t count);

#endif
