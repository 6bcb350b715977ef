/* A user's C program. It frees a block twice, which only a recorded run survives. */

#include <loaderscope/annotate.h>
#include <stdio.h>

int main(void) {
    const ls_id owner = ls_create(LS_ROLE_OWNER, "Table", NULL, LS_ORIGIN_NEW, 0);
    int* value = ls_malloc(8192);
    const int written = 7;
    int read = 0;
    ls_write(value, &written, sizeof written, owner);
    ls_read(&read, value, sizeof read, owner);
    ls_free(value, owner);
    if (ls_is_recording()) ls_free(value, owner);  // [again]
    printf("%d %d\n", read, owner != 0);
    return 0;
}
