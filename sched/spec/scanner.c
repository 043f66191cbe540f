/* Follows a job file that arrives in pieces, and tells when it is worth parsing. */
#include <stdlib.h>

#include "sched/spec/hcl/json.h"
#include "sched/spec/reading.h"

#define SCAN_ALLOWANCE_BYTES ((size_t)256 * 1024)

struct spec_scanner {
    size_t n_blanks; /* At the start, before what tells JSON from HCL. */
    struct json_reader json;
    struct hcl_parser *parser;
    /* What the caller has been told of. */
    size_t n_items;
    size_t n_jobs;
    bool was_whole; /* Since the latest item. */
    bool was_hopeless;
    size_t parsed_bytes;
};

struct spec_scanner *spec_scanner_new(void)
{
    struct spec_scanner *scanner = heap_alloc(1, sizeof *scanner);

    scanner->parser = hcl_parser_new("job");
    return scanner;
}

void spec_scanner_free(struct spec_scanner *scanner)
{
    if (scanner)
        hcl_parser_free(scanner->parser);
    free(scanner);
}

static bool json_scan(struct spec_scanner *scanner, struct bytes text)
{
    enum hcl_state state = json_reader_advance(&scanner->json, text);
    bool became_whole = state == HCL_WHOLE && !scanner->was_whole;

    scanner->was_whole |= became_whole;
    scanner->was_hopeless = state == HCL_BROKEN;
    return became_whole || scanner->was_hopeless;
}

/* Any item may be the one that completes or spoils the text, but there can be thousands. So all
 * but the job itself are told of only while parsing has cost a few times the text. */
static bool hcl_scan(struct spec_scanner *scanner, struct bytes text)
{
    struct hcl_progress progress = hcl_parser_advance(scanner->parser, text);
    bool is_whole = progress.n_items > 0 && progress.state == HCL_WHOLE;
    bool has_new_item = progress.n_items > scanner->n_items;
    bool has_new_job = progress.n_watched > scanner->n_jobs;
    bool is_affordable = scanner->parsed_bytes <= SCAN_ALLOWANCE_BYTES + 2 * text.length;
    bool is_news = has_new_item || (is_whole && !scanner->was_whole);

    scanner->n_items = progress.n_items;
    scanner->n_jobs = progress.n_watched;
    scanner->was_whole = is_whole || (scanner->was_whole && !has_new_item);
    scanner->was_hopeless = progress.state == HCL_BROKEN || !begun_is_hopeful(text, &progress) ||
                            progress.n_watched > 1;
    if (is_news && is_affordable)
        scanner->parsed_bytes += text.length;
    return (is_news && is_affordable) || has_new_job || scanner->was_hopeless;
}

bool spec_scanner_advance(struct spec_scanner *scanner, struct bytes text)
{
    if (text.length > SPEC_MAX_BYTES)
        return true;
    if (scanner->was_hopeless)
        return false;
    scanner->n_blanks = text_skip_blanks(text, scanner->n_blanks);
    return (text_is_json(text, scanner->n_blanks) ? json_scan : hcl_scan)(scanner, text);
}
