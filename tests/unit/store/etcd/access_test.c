/* tests/unit/store/etcd/access_test.c: certificates, and endpoints that will not do. */
#include "store/etcd/gateway.h"
#include "tests/unit/store/etcd/owners.h"
#include "tests/unit/store/etcd/relay.h"

#define KEY "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"

static const char *flags_for(const char *name)
{
    return arena_printf(
        &members.arena,
        "--client-cert-auth --trusted-ca-file ca.pem --cert-file %s.pem --key-file %s.key", name,
        name);
}

static void certificate_make(const char *name, const char *authority, const char *usage)
{
    shell("openssl req -x509 " KEY
          " -subj /CN=%s -keyout %s.key -out %s.pem -CA %s.pem -CAkey %s.key"
          " -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1"
          " -addext extendedKeyUsage=%s",
          name, name, name, authority, authority, usage);
}

static void certificates_make(void)
{
    shell("for n in ca alien; do openssl req -x509 " KEY
          " -subj /CN=$n -keyout $n.key -out $n.pem; done");
    certificate_make("member", "ca", "serverAuth,clientAuth");
    certificate_make("server", "ca", "serverAuth");
    certificate_make("root", "ca", "clientAuth");
    certificate_make("stranger", "alien", "clientAuth");
    members.flags = flags_for("member");
    members.client_flags = "--cacert ca.pem --cert root.pem --key root.key";
}

static struct tls_files files_of(const char *authority, const char *name)
{
    return (struct tls_files){
        .ca = authority ? arena_printf(&scratch, "%s/%s.pem", members.folder, authority) : NULL,
        .cert = name ? arena_printf(&scratch, "%s/%s.pem", members.folder, name) : NULL,
        .key = name ? arena_printf(&scratch, "%s/%s.key", members.folder, name) : NULL,
    };
}

static void on_answer(void *context, const struct answer *answer)
{
    *(const char **)context = arena_strdup(&scratch, answer->cause);
}

/* One call shows the cause. An open would try for seconds before it gave the same. */
static const char *cause_of(const char *url, struct tls_files files)
{
    struct gateway *gateway = gateway_open(&loop, &files);
    struct call *call = NULL;
    const char *cause = NULL;
    SCOPED_TEXT body = {0};

    text_puts(&body, "{\"key\":\"eA==\"}");
    call_start(gateway, &call,
               (struct call_request){url, "kv/range", &body, 20000, on_answer, &cause});
    AWAIT(cause);
    gateway_close(gateway);
    return cause;
}

static void a_store_works_with_certificates_on_both_sides(void **state)
{
    (void)state;
    alice.config.tls = bob.config.tls = files_of("ca", "root");
    owner_open(&alice);
    owner_open(&bob);
    assert_string_equal(owner_commit(&alice, "a~1"), "[a~1] ok");
    owner_expect(&bob, "[a~1]");
}

static void an_open_that_fails_names_each_endpoint_and_its_cause(void **state)
{
    (void)state;
    alice.config.tls = files_of("ca", "stranger");
    alice.endpoints[1] = arena_printf(&scratch, "https://127.0.0.1:%d", port_free());
    alice.config.n_endpoints = 2;
    assert_int_equal(owner_try_open(&alice), -EROFS);
    assert_string_equal(
        alice.err.message,
        arena_printf(&scratch,
                     "etcd is out of reach (%s: it rejects this host's certificate, "
                     "or the lack of one (--tls-cert); %s: connection refused)",
                     alice.endpoints[0], alice.endpoints[1]));
}

static void each_mistake_with_certificates_has_its_words(void **state)
{
    const char *url = members.each[0].url;
    struct tls_files good = files_of("ca", "root");

    (void)state;
    assert_string_equal(cause_of(url, good), "");
    assert_contains(cause_of(url, files_of("alien", "root")), "TLS verification failed");
    assert_contains(cause_of(url, files_of(NULL, "root")), "TLS verification failed");
    assert_contains(
        cause_of(arena_printf(&scratch, "https://localhost:%d", members.each[0].port), good),
        "host name 'localhost'");
    assert_contains(cause_of(url, files_of("ca", NULL)), "rejects this host's certificate");
    assert_contains(
        cause_of(url, (struct tls_files){good.ca, good.cert, files_of(NULL, "stranger").key}),
        "--tls-key is not the key of --tls-cert");
    assert_contains(cause_of(url, files_of("ca", "absent")), "absent.pem");
    assert_contains(cause_of(url, files_of("absent", "root")), "absent.pem");
    assert_contains(
        cause_of(arena_printf(&scratch, "http://127.0.0.1:%d", members.each[0].port), good),
        "https://");
    assert_contains(
        cause_of(arena_printf(&scratch, "https://127.0.0.1:%d", members.each[0].peer_port), good),
        "does not speak TLS");
}

static void what_is_not_etcd_is_called_so(void **state)
{
    const char *url = relay_start();
    struct tls_files none = {0};

    (void)state;
    relay.canned = "HTTP/1.0 200 OK\r\n\r\n<html>";
    assert_string_equal(cause_of(url, none), "its answer (HTTP 200) is not etcd's");
    relay.canned = "HTTP/1.0 200 OK\r\n\r\n{}";
    assert_string_equal(cause_of(url, none), "its answer (HTTP 200) is not etcd's");
    relay.canned = "HTTP/1.0 502 Bad Gateway\r\n\r\n";
    assert_string_equal(cause_of(url, none), "its answer (HTTP 502) is not etcd's");
    relay.canned = "SSH-2.0-OpenSSH\r\n";
    assert_contains(cause_of(url, none), "not HTTP");
}

static const char *cause_with(const char *flags)
{
    const char *usual = members.flags;

    members_kill();
    members.flags = flags;
    members_start();
    members.flags = usual;

    const char *cause = cause_of(members.each[0].url, files_of("ca", "root"));
    members_wipe();
    return cause;
}

static void each_mistake_in_setting_up_etcd_has_its_words(void **state)
{
    (void)state;
    etcdctl("user add root --no-password");
    etcdctl("auth enable");
    assert_contains(cause_with(members.flags), "refuses a certificate that has a CN");
    assert_contains(cause_with(flags_for("server")), "does not allow clientAuth");
    assert_contains(
        cause_with(arena_printf(&scratch, "%s --enable-grpc-gateway=false", members.flags)),
        "its gateway is off");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        OWNERS_TEST(a_store_works_with_certificates_on_both_sides),
        OWNERS_TEST(an_open_that_fails_names_each_endpoint_and_its_cause),
        OWNERS_TEST(each_mistake_with_certificates_has_its_words),
        OWNERS_TEST(what_is_not_etcd_is_called_so),
        OWNERS_TEST(each_mistake_in_setting_up_etcd_has_its_words),
    };

    members_prepare(1, "https");
    certificates_make();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
