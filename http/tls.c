#include "http/tls.h"

#include "http/libcurl.h"

void tls_apply(const struct tls_files *files, void *handle)
{
    curl.easy_setopt(handle, CURLOPT_PROXY, "");
    if (files->ca) {
        curl.easy_setopt(handle, CURLOPT_CAINFO, files->ca);
        curl.easy_setopt(handle, CURLOPT_CAPATH, NULL);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
        /* Or a renewed file would be ignored for a day. */
        curl.easy_setopt(handle, CURLOPT_CA_CACHE_TIMEOUT, 0L);
#endif
    }
    if (files->cert) {
        curl.easy_setopt(handle, CURLOPT_SSLCERT, files->cert);
        curl.easy_setopt(handle, CURLOPT_SSLKEY, files->key);
    }
}
