/* Tells when a thread is inside the import of an installed Python package. Importing PyTorch allocates from ten
 * thousand stacks, which would be most of a short trace and of the work for it, and which tell a user nothing. */
#ifndef LOADERSCOPE_CAPTURE_LIBRARY_IMPORTS_H
#define LOADERSCOPE_CAPTURE_LIBRARY_IMPORTS_H

/* The frame of the package that the user's code imported. Null unless only libraries have run since that import. */
const void* frame_of_imported_library(void);

#endif
