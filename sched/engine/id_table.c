#include "sched/engine/id_table.h"

#include <errno.h>
#include <string.h>

#include "sched/core/record.h"

struct id_entry {
    enum id_kind kind;
    bool is_task_user; /* Then it has no numbers. */
    struct principal who; /* These three never change. */
    bool is_guess; /* That its number has no name. Not in `who`, which a review reads meanwhile. */
    bool is_present;
    uint32_t number; /* While it is present. */
    uint32_t stand_in; /* 0 until it has needed one. */
};

struct id_question {
    struct id_entry *entry;
    enum id_verdict verdict;
    uint32_t number;
};

/* ---- Entries ---- */

static struct id_entry *entry_by_number(const struct id_table *table, enum id_kind kind,
                                        uint32_t number)
{
    for (size_t i = 0; i < table->n_entries; i++) {
        struct id_entry *entry = table->entries[i];

        if (entry->kind == kind && !entry->is_task_user &&
            (entry->stand_in == number || (entry->is_present && entry->number == number)))
            return entry;
    }
    return NULL;
}

static struct id_entry *entry_find(const struct id_table *table, struct id_entry like)
{
    for (size_t i = 0; i < table->n_entries; i++) {
        struct id_entry *entry = table->entries[i];

        if (entry->kind == like.kind && entry->is_task_user == like.is_task_user &&
            string_equal(entry->who.name, like.who.name) &&
            (like.who.name || entry->who.number == like.who.number))
            return entry;
    }
    return NULL;
}

static struct id_entry *entry_add(struct id_table *table, struct id_entry like)
{
    struct id_entry *entry = arena_copy(&table->arena, &like, 1, sizeof like);

    entry->who.name = arena_strdup(&table->arena, like.who.name);
    *ARENA_PUSH(&table->arena, table->entries, table->n_entries) = entry;
    return entry;
}

static struct id_query entry_query(const struct id_entry *entry)
{
    return (struct id_query){entry->kind, entry->is_task_user, entry->who};
}

/* What goes unanswered is left to a review. */
static enum id_verdict table_ask(struct id_table *table, struct id_query query, uint32_t *number)
{
    enum id_verdict verdict = table->patience ? id_patience_ask(table->patience, query, number)
                                              : id_lookup(query, number);

    table->has_doubts |= verdict == ID_UNKNOWN;
    return verdict;
}

/* Made from the name, so that it is as a rule the same on each host and after a restart. */
static uint32_t stand_in_choose(struct id_table *table, const struct id_entry *entry)
{
    uint32_t hash = entry->who.name ? 0 : entry->who.number;

    for (const char *c = entry->who.name; c && *c; c++)
        hash = hash * 131 + (unsigned char)*c;
    for (;; hash++) {
        uint32_t number = STAND_IN_FIRST + hash % STAND_IN_COUNT;
        struct id_query nameless = {entry->kind, .who.number = number};
        uint32_t same = 0;

        if (!entry_by_number(table, entry->kind, number) &&
            table_ask(table, nameless, &same) != ID_ABSENT)
            return number;
    }
}

static uint32_t entry_number(struct id_table *table, struct id_entry *entry)
{
    if (!entry->is_present && !entry->stand_in)
        entry->stand_in = stand_in_choose(table, entry);
    return entry->is_present ? entry->number : entry->stand_in;
}

/* ---- Translating ---- */

static void table_note_use(const struct id_table *table)
{
    if (table->on_use)
        table->on_use(table->context);
}

static struct id_entry *number_learn(struct id_table *table, enum id_kind kind, uint32_t number)
{
    SCOPED_ARENA arena = {0};
    struct principal who = id_lookup_number(&arena, kind, number);
    struct id_entry like = {kind, .who = {.name = who.name, .number = number}, .is_present = true,
                            .number = number};
    struct id_entry *entry = entry_find(table, like);

    table->has_doubts |= entry != NULL;
    if (!entry)
        entry = entry_add(table, like);
    entry->is_guess = who.is_guess;
    return entry;
}

static struct principal table_identify(struct translator *translator, enum id_kind kind,
                                       uint32_t number)
{
    struct id_table *table = (struct id_table *)translator;
    struct id_entry *entry = entry_by_number(table, kind, number);

    if (!entry)
        entry = number_learn(table, kind, number);

    struct principal who = entry->who;
    who.is_guess = entry->is_guess && number != entry->stand_in;
    if (who.is_guess) {
        table->has_doubts = true;
        table->guessed = entry;
    }
    table_note_use(table);
    return who;
}

static struct id_entry *principal_learn(struct id_table *table, struct id_entry like)
{
    like.is_present = table_ask(table, entry_query(&like), &like.number) == ID_PRESENT;
    if (like.is_present && !like.is_task_user && entry_by_number(table, like.kind, like.number)) {
        like.is_present = false;
        table->has_doubts = true;
    }
    return entry_add(table, like);
}

static uint32_t table_localize(struct translator *translator, enum id_kind kind,
                               struct principal who)
{
    struct id_table *table = (struct id_table *)translator;
    struct id_entry like = {kind, .who = who};
    struct id_entry *entry = entry_find(table, like);

    if (!entry)
        entry = principal_learn(table, like);
    table_note_use(table);
    return entry_number(table, entry);
}

void id_table_init(struct id_table *table)
{
    *table = (struct id_table){.translator = {table_identify, table_localize}};
}

void id_table_release(struct id_table *table)
{
    arena_release(&table->arena);
}

bool id_table_has(struct id_table *table, enum id_kind kind, uint32_t number)
{
    const struct id_entry *entry = number ? entry_by_number(table, kind, number) : NULL;

    return !entry || entry->stand_in != number;
}

bool id_table_has_task_user(struct id_table *table, const char *user)
{
    struct id_entry like = {ID_USER, .is_task_user = true, .who.name = user};
    const struct id_entry *entry = entry_find(table, like);

    if (!entry) {
        entry = principal_learn(table, like);
        table_note_use(table);
    }
    return entry->is_present;
}

/* ---- Looking again ---- */

struct id_review id_review_open(struct id_table *table, struct arena *arena, bool is_full)
{
    struct id_review review = {0};

    table->has_doubts &= !is_full;
    for (size_t i = 0; i < table->n_entries; i++)
        if (is_full || !table->entries[i]->is_present)
            *ARENA_PUSH(arena, review.questions, review.n_questions) =
                (struct id_question){.entry = table->entries[i]};
    return review;
}

void id_review_run(struct id_review *review)
{
    for (size_t i = 0; i < review->n_questions; i++) {
        struct id_question *question = &review->questions[i];

        question->verdict = id_lookup(entry_query(question->entry), &question->number);
    }
}

static bool question_has_news(const struct id_question *question)
{
    const struct id_entry *entry = question->entry;

    if (question->verdict == ID_PRESENT)
        return !entry->is_present || entry->number != question->number || entry->is_guess;
    return question->verdict == ID_ABSENT && entry->is_present;
}

bool id_review_has_news(const struct id_review *review)
{
    for (size_t i = 0; i < review->n_questions; i++)
        if (question_has_news(&review->questions[i]))
            return true;
    return false;
}

/* The newer answer takes a number from whoever had it, but nobody gets another's stand-in. */
static void question_apply(struct id_table *table, const struct id_question *question)
{
    struct id_entry *entry = question->entry;
    bool is_present = question->verdict == ID_PRESENT;
    struct id_entry *holder = is_present && !entry->is_task_user
                                  ? entry_by_number(table, entry->kind, question->number)
                                  : NULL;

    if (holder && holder->stand_in == question->number) {
        is_present = false;
    } else if (holder && holder != entry) {
        holder->is_present = false;
        table->has_doubts = true;
    }
    entry->is_guess = false;
    entry->is_present = is_present;
    entry->number = question->number;
}

void id_review_apply(struct id_table *table, const struct id_review *review)
{
    for (size_t i = 0; i < review->n_questions; i++)
        if (question_has_news(&review->questions[i]))
            question_apply(table, &review->questions[i]);
}

/* ---- Moving records ---- */

static bool kind_has_ids(enum record_kind kind)
{
    return kind == RECORD_INTENT || kind == RECORD_ASSIGNMENT || kind == RECORD_NODE_INTENT ||
           kind == RECORD_NODE_FACTS || kind == RECORD_WATCH_NOTE;
}

int id_table_name_body(struct id_table *table, struct arena *arena, enum record_kind kind,
                       const char **body, struct error *err)
{
    void *record = NULL;

    if (!kind_has_ids(kind) || record_body_has_names(*body))
        return 0;

    int rc = record_decode(arena, kind, *body, &record, err);
    if (rc < 0)
        return rc;
    table->guessed = NULL;
    *body = record_encode_named(arena, kind, record, &table->translator);

    const struct id_entry *guessed = table->guessed;
    return guessed ? id_require(&table->translator, guessed->kind, guessed->who.number, err) : 0;
}

static int owner_require(struct id_table *table, uint32_t uid, const char *owner, struct error *err)
{
    SCOPED_ARENA arena = {0};

    if (id_table_has(table, ID_USER, uid))
        return 0;
    return error_set(err, ENOENT, "its owner, %s, does not exist on this host",
                     printable(&arena, bytes_of(owner), NAME_MAX_BYTES));
}

int id_table_number_body(struct id_table *table, struct arena *arena, enum record_kind kind,
                         const char **body, struct error *err)
{
    void *record = NULL;

    if (!kind_has_ids(kind) || !record_body_has_names(*body))
        return 0;

    int rc = record_decode_named(arena, kind, *body, &table->translator, &record, err);
    const struct intent *intent = record;
    const struct assignment *want = record;
    if (rc == 0 && kind == RECORD_INTENT)
        rc = owner_require(table, intent->directory.uid, intent->owner, err);
    if (rc == 0 && kind == RECORD_ASSIGNMENT)
        rc = owner_require(table, want->uid, want->owner, err);
    if (rc == 0)
        *body = record_encode(arena, kind, record);
    return rc;
}
