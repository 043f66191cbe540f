/* sched/template/scanner.h: the words of a template. It stands at work->at. */
#pragma once

#include "sched/template/datum.h"

struct scanner {
    struct work *work;
    struct bytes left;
    struct bytes right;
    size_t opened_at; /* The latest action's delimiter. */
    bool trims_next; /* The latest action ended in -}} */
};

/* The text up to the next action or the end, without the blanks that its neighbours trim. */
struct bytes scanner_text(struct scanner *scanner);
/* Enters the action that follows a text. False at the end. */
bool scanner_open(struct scanner *scanner);
/* If the action is a comment, leaves it. */
bool scanner_comment(struct scanner *scanner);

/* Skips blanks, but not the one of a trim marker. */
void scanner_blanks(struct scanner *scanner);
bool scanner_is_closing(const struct scanner *scanner);
/* Leaves the action, or fails. */
bool scanner_close(struct scanner *scanner);

char scanner_peek(const struct scanner *scanner, size_t ahead); /* NUL beyond the end. */
/* These two move on if that comes next. */
bool scanner_skip(struct scanner *scanner, const char *symbol);
bool scanner_keyword(struct scanner *scanner, const char *keyword);
/* Letters, digits and underscores; perhaps none. */
struct bytes scanner_word(struct scanner *scanner);
/* A string, character or number. False if none begins here, or after a failure. */
bool scanner_literal(struct scanner *scanner, struct datum *literal);

/* Fails, naming what was `expected` here. */
bool scanner_refuse(struct scanner *scanner, const char *expected);
