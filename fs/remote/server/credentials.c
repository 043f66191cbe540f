#include "fs/remote/server/credentials.h"

#include <errno.h>
#include <gnutls/x509.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sched/base/arena.h"

#define REFUSALS_KEPT 8

/* Those that were replaced are kept, since a session may use them for as long as it likes. */
struct generation {
    gnutls_certificate_credentials_t credentials;
    struct generation *previous;
};

static const struct tls_files *paths;
static struct generation *newest;
static uint64_t tried_mark;

static gnutls_typed_vdata_st purpose(const char *oid)
{
    return (gnutls_typed_vdata_st){GNUTLS_DT_KEY_PURPOSE_OID, (unsigned char *)oid, 0};
}

/* ---- Loading ---- */

static int file_check(const char *flag, const char *path, struct error *err)
{
    struct stat file;

    if (stat(path, &file) != 0 || access(path, R_OK) != 0)
        return error_from_errno(err, "%s: cannot read %s", flag, path);
    return S_ISREG(file.st_mode) ? 0 : error_set(err, EINVAL, "%s: %s is no file", flag, path);
}

static const char *flaw_of(unsigned status)
{
    if (status & (GNUTLS_CERT_EXPIRED | GNUTLS_CERT_NOT_ACTIVATED))
        return "it has expired, or is not valid yet";
    if (status & GNUTLS_CERT_PURPOSE_MISMATCH)
        return "its extended key usage lacks serverAuth";
    return "--tls-ca has not signed it";
}

static int own_chain_check(gnutls_certificate_credentials_t credentials, struct error *err)
{
    gnutls_typed_vdata_st as_server = purpose(GNUTLS_KP_TLS_WWW_SERVER);
    gnutls_x509_trust_list_t trusted = NULL;
    gnutls_x509_crt_t *chain = NULL;
    unsigned length = 0, status = GNUTLS_CERT_INVALID;

    gnutls_certificate_get_trust_list(credentials, &trusted);
    if (gnutls_certificate_get_x509_crt(credentials, 0, &chain, &length) == 0)
        gnutls_x509_trust_list_verify_crt2(trusted, chain, length, &as_server, 1, 0, &status, NULL);
    for (unsigned i = 0; i < length; i++)
        gnutls_x509_crt_deinit(chain[i]);
    gnutls_free(chain);
    if (status == 0)
        return 0;
    return error_set(err, EINVAL, "--tls-cert: no mount would take logs from a node with %s: %s",
                     paths->cert, flaw_of(status));
}

static int credentials_fill(gnutls_certificate_credentials_t credentials, struct error *err)
{
    int rc = file_check("--tls-ca", paths->ca, err);

    rc = rc < 0 ? rc : file_check("--tls-cert", paths->cert, err);
    rc = rc < 0 ? rc : file_check("--tls-key", paths->key, err);
    if (rc < 0)
        return rc;
    if (gnutls_certificate_set_x509_trust_file(credentials, paths->ca, GNUTLS_X509_FMT_PEM) <= 0)
        return error_set(err, EINVAL, "--tls-ca: %s holds no certificate in PEM form", paths->ca);
    rc = gnutls_certificate_set_x509_key_file(credentials, paths->cert, paths->key,
                                              GNUTLS_X509_FMT_PEM);
    if (rc < 0)
        return error_set(err, EINVAL,
                         "--tls-cert %s and --tls-key %s must be a certificate and its key, in PEM "
                         "form and without a passphrase: %s",
                         paths->cert, paths->key, gnutls_strerror(rc));
    return own_chain_check(credentials, err);
}

/* Changes with any of the files. */
static uint64_t files_mark(void)
{
    const char *files[] = {paths->ca, paths->cert, paths->key};
    uint64_t mark = 0;
    struct stat file;

    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (stat(files[i], &file) == 0)
            mark += file.st_ino + (uint64_t)file.st_size + (uint64_t)file.st_ctim.tv_sec +
                    (uint64_t)file.st_ctim.tv_nsec;
    return mark;
}

static int generation_add(struct error *err)
{
    gnutls_certificate_credentials_t credentials = NULL;

    tried_mark = files_mark();
    if (gnutls_certificate_allocate_credentials(&credentials) < 0)
        return error_set(err, ENOMEM, "cannot set up TLS");

    int rc = credentials_fill(credentials, err);

    if (rc < 0) {
        gnutls_certificate_free_credentials(credentials);
        return rc;
    }

    struct generation *generation = heap_alloc(1, sizeof *generation);

    *generation = (struct generation){credentials, newest};
    newest = generation;
    return 0;
}

int credentials_open(const struct tls_files *files, struct error *err)
{
    paths = files;
    return generation_add(err);
}

/* ---- Clients ---- */

/* Closing a socket with unread bytes resets it, and the client may meet that before the alert. So
 * the sockets of the latest refusals stay open here, after libmicrohttpd has let go of them. */
static void refusal_keep_open(gnutls_session_t session)
{
    static int kept[REFUSALS_KEPT]; /* 0 for none, since that is the socket to the daemon. */
    static size_t n_refusals;
    int *oldest = &kept[n_refusals++ % REFUSALS_KEPT];

    if (*oldest > 0)
        close(*oldest);
    *oldest = dup(gnutls_transport_get_int(session));
}

/* libmicrohttpd would just hang up, which a client cannot tell from a crash. */
static int client_verify(gnutls_session_t session)
{
    gnutls_typed_vdata_st as_client = purpose(GNUTLS_KP_TLS_WWW_CLIENT);
    unsigned status = GNUTLS_CERT_INVALID;

    if (gnutls_certificate_verify_peers(session, &as_client, 1, &status) == 0 && status == 0)
        return 0;
    gnutls_alert_send(session, GNUTLS_AL_FATAL,
                      status & GNUTLS_CERT_EXPIRED ? GNUTLS_A_CERTIFICATE_EXPIRED
                                                   : GNUTLS_A_BAD_CERTIFICATE);
    refusal_keep_open(session);
    return GNUTLS_E_CERTIFICATE_ERROR;
}

void credentials_guard(gnutls_session_t session)
{
    struct error ignored;

    if (files_mark() != tried_mark)
        generation_add(&ignored);
    gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, newest->credentials);
    gnutls_certificate_server_set_request(session, GNUTLS_CERT_REQUIRE);
    gnutls_session_set_verify_function(session, client_verify);
}

bool credentials_have_admitted(gnutls_session_t session)
{
    unsigned n_certificates = 0;

    /* Only a session that is guarded asks for one. */
    return gnutls_certificate_get_peers(session, &n_certificates) && n_certificates > 0;
}
