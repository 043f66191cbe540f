/* jobfs-logs ADDR:PORT NODE STATE_DIR CA CERT KEY: serves a node's logs to the other mounts.
 *
 * It is a program of its own so that the daemon neither loads a TLS server nor parses what
 * strangers send. Its standard input is a socket to the daemon, with which it ends. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/remote/protocol.h"
#include "fs/remote/server/credentials.h"
#include "fs/remote/server/holds.h"
#include "fs/remote/server/port.h"
#include "sched/node/common/descriptor.h"

#define EXIT_USAGE 2
#define CONNECTIONS_MAX 1000U
#define CONNECTIONS_MAX_FROM_ONE 250U
#define CONNECTION_BYTES ((size_t)16 * 1024) /* Which bounds a request. */
#define STRANGER_IDLE_S 5U
#define CLIENT_IDLE_S 60U
#define PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

enum argument { ARG_ADDRESS = 1, ARG_NODE, ARG_STATE_DIR, ARG_CA, ARG_CERT, ARG_KEY, N_ARGS };

struct request {
    struct question question;
    bool was_held;
};

static char **arguments;

/* ---- Requests ---- */

static gnutls_session_t session_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
}

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status,
                               struct bytes body)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(body.length, (void *)body.data, MHD_RESPMEM_MUST_COPY);

    if (!response)
        return MHD_NO;

    enum MHD_Result result = MHD_queue_response(connection, status, response);

    MHD_destroy_response(response);
    return result;
}

/* libmicrohttpd closes a connection that is answered at this stage, and takes no body from it. */
static enum MHD_Result request_begin(struct MHD_Connection *connection, const char *path,
                                     const char *method, void **state)
{
    struct question question;
    struct error err;

    if (!credentials_have_admitted(session_of(connection)))
        return MHD_NO;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0)
        return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, bytes_of("only GET is served"));
    if (strcmp(path, LOG_PATH) != 0)
        return respond(connection, MHD_HTTP_NOT_FOUND, bytes_of("only " LOG_PATH " is served"));
    if (question_parse(connection, &question, &err) < 0)
        return respond(connection, MHD_HTTP_BAD_REQUEST, bytes_of(err.message));
    /* Or a node that has taken over an address would give the other's logs as empty. */
    if (!string_equal(question.node, arguments[ARG_NODE]))
        return respond(connection, MHD_HTTP_MISDIRECTED_REQUEST, bytes_of("this is another node"));

    struct request *request = heap_alloc(1, sizeof *request);

    request->question = question;
    request->question.log.state_dir = arguments[ARG_STATE_DIR];
    *state = request;
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, CLIENT_IDLE_S);
    return MHD_YES;
}

/* NOLINTBEGIN(readability-non-const-parameter): the type is libmicrohttpd's. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *n_uploaded, void **state)
{
    SCOPED_TEXT body = {0};
    struct request *request = *state;
    struct error err;

    (void)context;
    (void)version;
    (void)upload;
    if (!request)
        return request_begin(connection, path, method, state);
    if (*n_uploaded > 0)
        return MHD_NO;
    if (request->question.after >= 0 && !request->was_held) {
        request->was_held = true;
        if (holds_add(connection, &request->question))
            return MHD_YES;
    }
    if (question_answer(&request->question, &body, &err) < 0)
        return respond(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, bytes_of(err.message));
    return respond(connection, MHD_HTTP_OK, text_bytes(&body));
}
/* NOLINTEND(readability-non-const-parameter) */

static void on_request_ended(void *context, struct MHD_Connection *connection, void **state,
                             enum MHD_RequestTerminationCode code)
{
    (void)context;
    (void)connection;
    (void)code;
    free(*state);
    *state = NULL;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode code)
{
    (void)context;
    (void)state;
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        credentials_guard(session_of(connection));
}

/* ---- Its life ---- */

/* libmicrohttpd insists on a source of certificates, though credentials_guard() replaces it. */
static int no_certificate(void)
{
    return -1;
}

static int server_open(const struct tls_files *files, struct MHD_Daemon **server, struct error *err)
{
    int rc = credentials_open(files, err);
    int port = rc < 0 ? rc : port_open(arguments[ARG_ADDRESS], err);

    if (port < 0)
        return port;
    /* clang-format off */
    *server = MHD_start_daemon(
        MHD_USE_TLS | MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, NULL,
        MHD_OPTION_LISTEN_SOCKET, port,
        MHD_OPTION_HTTPS_CERT_CALLBACK, no_certificate,
        MHD_OPTION_HTTPS_PRIORITIES, PRIORITIES,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_ended, NULL,
        MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX,
        MHD_OPTION_PER_IP_CONNECTION_LIMIT, CONNECTIONS_MAX_FROM_ONE,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES,
        MHD_OPTION_CONNECTION_TIMEOUT, STRANGER_IDLE_S,
        MHD_OPTION_END);
    /* clang-format on */
    return *server ? 0 : error_set(err, EIO, "--listen: libmicrohttpd cannot serve TLS");
}

static void serve(struct MHD_Daemon *server)
{
    struct pollfd sources[] = {
        {.fd = STDIN_FILENO, .events = POLLIN},
        {.fd = MHD_get_daemon_info(server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, .events = POLLIN},
        {.fd = holds_open(), .events = POLLIN},
    };

    while (sources[0].revents == 0 && MHD_run(server) == MHD_YES) {
        MHD_UNSIGNED_LONG_LONG server_ms = 0;
        int wait_ms = holds_review();

        if (MHD_get_timeout(server, &server_ms) == MHD_YES)
            wait_ms = (int)MIN(server_ms, (unsigned)(wait_ms < 0 ? LOG_HOLD_MS : wait_ms));
        poll(sources, COUNT_OF(sources), wait_ms);
    }
}

int main(int argc, char **argv)
{
    struct MHD_Daemon *server = NULL;
    struct stat input;
    struct error err;

    if (argc != N_ARGS || fstat(STDIN_FILENO, &input) != 0 || !S_ISSOCK(input.st_mode)) {
        fprintf(stderr,
                LOG_SERVER_PROGRAM " " JOBFS_VERSION ": `jobfs mount --listen` starts it to "
                                   "serve logs to other hosts. It is not run by hand.\n");
        return EXIT_USAGE;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_IGN);
    descriptors_close_from(STDERR_FILENO + 1);
    arguments = argv;

    struct tls_files files = {argv[ARG_CA], argv[ARG_CERT], argv[ARG_KEY]};
    const char *word = server_open(&files, &server, &err) < 0 ? err.message : LOG_SERVER_READY;

    send(STDIN_FILENO, word, strlen(word), MSG_NOSIGNAL);
    if (server)
        serve(server);
    _exit(server ? EXIT_SUCCESS : EXIT_FAILURE); /* Suspended connections cannot be closed. */
}
