/* fs/watch/entry.h: one file of a listing, and what it means. Reads nothing but tzdata. */
#pragma once

#include "fs/watch/listing.h"

struct entry {
    const struct listed_file *file;
    const char *path; /* Printable. */
    const char *label; /* Of a file that is not valid, a guess, or NULL. */
    const char *json; /* Its job, if it is valid and had to be evaluated. */
    bool is_unchanged; /* It is what its job was last given. */
    bool is_heir; /* It waits to see whether the file that fed its job comes back. */
    bool is_marked; /* Its refusal has had its turn to be stored. */

    /* If it cannot be used, an errno and its fault: in whole lines with values, in one line
     * without, and in one that tells nothing of the contents. */
    int code;
    const char *details;
    const char *summary;
    const char *discreet;
};

/* May take some tenths of a second. Only guesses the label of a busy file. */
void entry_evaluate(struct arena *arena, struct entry *entry);

/* For a reason that quotes nothing private. */
void entry_refuse(struct arena *arena, struct entry *entry, int code, const char *reason);

/* Whether it is whole, and has no fault so far. */
bool entry_is_usable(const struct entry *entry);
