/* http/libcurl.h: libcurl, loaded when the daemon first needs it.
 *
 * It brings some thirty libraries, which would add 6 MiB to every daemon, and milliseconds to every
 * command, whether or not it uses etcd or any job has a check. */
#pragma once

#include <curl/curl.h>
#include <stdbool.h>

/* clang-format off */
#define LIBCURL_FUNCTIONS(each)                                                                  \
    each(global_init) each(global_cleanup) each(slist_append) each(slist_free_all)               \
    each(easy_init) each(easy_cleanup) each(easy_setopt) each(easy_getinfo) each(easy_strerror)  \
    each(multi_init) each(multi_cleanup) each(multi_setopt) each(multi_assign)                   \
    each(multi_add_handle) each(multi_remove_handle) each(multi_socket_action)                   \
    each(multi_info_read)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare. */
#define LIBCURL_MEMBER(name) __typeof__(curl_##name) *name;

/* `curl.easy_init()` is curl_easy_init(), once libcurl_load() has succeeded. */
extern struct libcurl {
    LIBCURL_FUNCTIONS(LIBCURL_MEMBER)
} curl;

bool libcurl_load(void);
