#include "http/libcurl.h"

#include <dlfcn.h>

#define LIBRARY_NAME "libcurl.so.4"

struct libcurl curl;

#define LIBCURL_FIND(name)                     \
    curl.name = dlsym(library, "curl_" #name); \
    is_whole &= curl.name != NULL;

bool libcurl_load(void)
{
    void *library = dlopen(LIBRARY_NAME, RTLD_LAZY);
    bool is_whole = true;

    if (!library)
        return false;
    LIBCURL_FUNCTIONS(LIBCURL_FIND)
    return is_whole;
}
