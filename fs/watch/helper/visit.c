#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "fs/watch/helper/helper.h"

int visit_main(void)
{
    char *path = NULL;
    size_t size = 0;
    struct stat unused;

    while (getdelim(&path, &size, '\0', stdin) > 0)
        (void)lstat(path, &unused);
    free(path);
    return EXIT_SUCCESS;
}
