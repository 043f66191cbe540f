#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "sched/spec/functions/call.h"

#define ADDRESS_COST 1024

struct network {
    unsigned char bytes[16];
    int n_bits; /* Of an address: 32 or 128. */
    int length; /* Of the prefix. */
};

static bool bit_get(const struct network *network, int bit)
{
    return network->bytes[bit / 8] >> (7 - bit % 8) & 1;
}

static void bit_set(struct network *network, int bit, bool is_set)
{
    network->bytes[bit / 8] ^= (unsigned char)((bit_get(network, bit) != is_set) << (7 - bit % 8));
}

/* Writes a number into the bits from `first` up to `end`; a negative one counts from the top. */
static bool bits_set(struct network *network, int first, int end, int64_t number)
{
    for (int bit = end; bit-- > first; number >>= 1)
        bit_set(network, bit, number & 1);
    return number == 0 || number == -1;
}

static bool network_read(struct call *call, struct network *network)
{
    char *length = arena_strdup(call->arena, call->args[0].text);
    const char *address = strsep(&length, "/");
    bool is_v6 = strchr(address, ':') != NULL;
    size_t n_digits = length ? strspn(length, "0123456789") : 0;

    *network = (struct network){.n_bits = is_v6 ? 128 : 32};
    if (n_digits == 0 || length[n_digits] || strtol(length, NULL, 10) > network->n_bits ||
        inet_pton(is_v6 ? AF_INET6 : AF_INET, address, network->bytes) != 1) {
        call_fail(call, "needs a prefix such as \"10.0.0.0/16\"");
        return false;
    }
    network->length = (int)strtol(length, NULL, 10);
    return bits_set(network, network->length, network->n_bits, 0);
}

static struct value network_print(struct call *call, const struct network *network, bool has_length)
{
    char address[INET6_ADDRSTRLEN];

    call_spend(call, ADDRESS_COST);
    inet_ntop(network->n_bits == 32 ? AF_INET : AF_INET6, network->bytes, address, sizeof address);
    return call_string(
        call, bytes_of(has_length ? arena_printf(call->arena, "%s/%d", address, network->length)
                                  : address));
}

static struct value cidrhost_run(struct call *call)
{
    struct network network;

    if (!network_read(call, &network))
        return value_failed(call->at);
    if (!bits_set(&network, network.length, network.n_bits, call_integer(call, 1)))
        return call_fail(call, "has no room for that host in the prefix");
    return network_print(call, &network, false);
}

static struct value cidrnetmask_run(struct call *call)
{
    struct network network;

    if (!network_read(call, &network))
        return value_failed(call->at);
    bits_set(&network, 0, network.length, -1);
    return network_print(call, &network, false);
}

static struct value cidrsubnet_run(struct call *call)
{
    int64_t n_new = call_integer(call, 1);
    int64_t number = call_integer(call, 2);
    struct network network;

    if (!network_read(call, &network))
        return value_failed(call->at);
    if (n_new < 0 || n_new > network.n_bits - network.length || number < 0 ||
        !bits_set(&network, network.length, network.length + (int)n_new, number))
        return call_fail(call, "has no room for that subnet in the prefix");
    network.length += (int)n_new;
    return network_print(call, &network, true);
}

/* Moves to the first subnet of this length behind the current one. False if that leaves `floor`. */
static bool subnet_advance(struct network *subnet, int floor, int length)
{
    int bit = subnet->length < length ? subnet->length : length;

    while (bit > floor && bit_get(subnet, bit - 1))
        bit--;
    if (bit == floor)
        return false;
    bit_set(subnet, bit - 1, true);
    return bits_set(subnet, bit, subnet->n_bits, 0);
}

static struct value cidrsubnets_run(struct call *call)
{
    struct values subnets = {0};
    struct network subnet;

    if (!network_read(call, &subnet))
        return value_failed(call->at);

    int floor = subnet.length;
    for (size_t i = 1; i < call->n_args; i++) {
        int64_t n_new = call_integer(call, i);

        if (n_new < 1 || n_new > subnet.n_bits - floor ||
            (i > 1 && !subnet_advance(&subnet, floor, floor + (int)n_new)))
            return call_fail(call, "has no room for these subnets in the prefix");
        subnet.length = floor + (int)n_new;
        values_add(call->arena, &subnets, network_print(call, &subnet, true));
    }
    return call_list(call, subnets, SHAPE_UNIFORM);
}

const struct function network_functions[] = {
    {"cidrhost", "si", cidrhost_run, PURE},
    {"cidrnetmask", "s", cidrnetmask_run, PURE},
    {"cidrsubnet", "sii", cidrsubnet_run, PURE},
    {"cidrsubnets", "si*", cidrsubnets_run, PURE},
    {0},
};
