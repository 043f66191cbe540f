/* store/sqlite_schema.h: the tables and views of each format. Private to store/. */
#pragma once

#include <sqlite3.h>

/* "jobf", in the file's header. The format is the header's user_version. */
#define SCHEMA_APPLICATION_ID 0x6a6f6266

/* Brings a database of `format`, 0 for an empty one, up to STORE_FORMAT in one transaction.
 * Returns an SQLite result code; after a failure the caller closes the connection. */
int schema_migrate(sqlite3 *connection, int format);
