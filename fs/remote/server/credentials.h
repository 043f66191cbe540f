/* fs/remote/server/credentials.h: what the server shows, and whom it lets in. */
#pragma once

#include <gnutls/gnutls.h>
#include <stdbool.h>

#include "http/tls.h"
#include "sched/base/error.h"

/* Fails unless the files are ones with which a mount that trusts the same authority would accept
 * this server. Borrows them for good. */
int credentials_open(const struct tls_files *files, struct error *err);

/* Before the handshake: makes it fail for a client without a certificate from the authority. Takes
 * up files that have been renewed, once they fit together. */
void credentials_guard(gnutls_session_t session);

/* Whether the session has passed that test. */
bool credentials_have_admitted(gnutls_session_t session);
