#include "store/sqlite_schema.h"

#include <stdio.h>

#include "store/store.h"

/* Row N leads from format N to N + 1. A row that has been released never changes. */
static const char *const migrations[STORE_FORMAT] = {
    "CREATE TABLE records (\n"
    "    kind TEXT NOT NULL,\n"
    "    key TEXT NOT NULL,\n"
    "    revision INTEGER NOT NULL,\n"
    "    body TEXT NOT NULL CHECK (json_valid(body)),\n"
    "    PRIMARY KEY (kind, key)\n"
    ");\n"
    /* Kept apart from the records, because the newest of them may be deleted. */
    "CREATE TABLE head (revision INTEGER NOT NULL);\n"
    "INSERT INTO head VALUES (0);\n",
};

int schema_migrate(sqlite3 *connection, int format)
{
    char stamp[128];

    if (format == STORE_FORMAT)
        return SQLITE_OK;
    (void)snprintf(stamp, sizeof stamp,
                   "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                   SCHEMA_APPLICATION_ID, STORE_FORMAT);

    int rc = sqlite3_exec(connection, "BEGIN IMMEDIATE", NULL, NULL, NULL);
    for (int from = format; rc == SQLITE_OK && from < STORE_FORMAT; from++)
        rc = sqlite3_exec(connection, migrations[from], NULL, NULL, NULL);
    return rc == SQLITE_OK ? sqlite3_exec(connection, stamp, NULL, NULL, NULL) : rc;
}
