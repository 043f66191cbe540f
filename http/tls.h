/* http/tls.h: how the hosts of a cluster know each other, and etcd. */
#pragma once

/* Paths of PEM files. Each may be NULL; `cert` and `key` only together. */
struct tls_files {
    const char *ca; /* The only authority that is trusted. Without it, the system's are. */
    const char *cert;
    const char *key;
};

/* Sets up one of libcurl's handles as a client that shows the certificate and uses no proxy. */
void tls_apply(const struct tls_files *files, void *handle);
