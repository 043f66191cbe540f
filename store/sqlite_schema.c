#include "store/sqlite_schema.h"

#include <stdio.h>

#include "store/store.h"

#define TABLES_1                                                            \
    "CREATE TABLE records (\n"                                              \
    "    kind TEXT NOT NULL,\n"                                             \
    "    key TEXT NOT NULL,\n"                                              \
    "    revision INTEGER NOT NULL,\n"                                      \
    "    body TEXT NOT NULL CHECK (json_valid(body)),\n"                    \
    "    PRIMARY KEY (kind, key)\n"                                         \
    ");\n" /* Apart from the records, because the newest may be deleted. */ \
    "CREATE TABLE head (revision INTEGER NOT NULL);\n"                      \
    "INSERT INTO head VALUES (0);\n"

/* For people with an SQL shell; jobfs reads none of them. They alone here know what the bodies
 * hold, and that a body leaves out what is zero or false. */
#define VIEWS_1                                                                                    \
    "CREATE VIEW jobs AS SELECT key AS id, body ->> 'name' AS name, body ->> 'owner' AS owner,\n"  \
    "    CASE WHEN body -> 'versions' NOTNULL\n"                                                   \
    "        THEN ifnull(body ->> '$.versions[#-1].number', 0) END AS version,\n"                  \
    "    ifnull(body ->> '$.paused.exists', 0) AS is_paused,\n"                                    \
    "    datetime((body ->> 'removed_at_ms') / 1000, 'unixepoch') AS removed_at\n"                 \
    "FROM records WHERE kind = 'job';\n"                                                           \
                                                                                                   \
    "CREATE VIEW task_groups AS SELECT r.key AS job_id, body ->> 'name' AS job,\n"                 \
    "    value ->> 'name' AS name, ifnull(value ->> 'count', 0) AS count\n"                        \
    "FROM records r, json_each(body, '$.groups') WHERE kind = 'job';\n"                            \
                                                                                                   \
    "CREATE VIEW deployments AS SELECT key AS job_id, jobs.name AS job,\n"                         \
    "    ifnull(body ->> 'version', 0) AS version, body ->> 'state' AS state,\n"                   \
    "    nullif(ifnull(body ->> 'stable_version', 0), -1) AS stable_version,\n"                    \
    "    body ->> 'failure' AS failure\n"                                                          \
    "FROM records LEFT JOIN jobs ON jobs.id = key WHERE kind = 'deployment';\n"                    \
                                                                                                   \
    "CREATE VIEW allocs AS SELECT a.key AS id, a.body ->> 'job_id' AS job_id, jobs.name AS job,\n" \
    "    a.body ->> 'group' AS task_group, ifnull(a.body ->> 'index', 0) AS slot,\n"               \
    "    a.body ->> 'node' AS node, ifnull(a.body ->> 'version', 0) AS version,\n"                 \
    "    a.body ->> 'desire' AS desired, ifnull(r.body ->> 'state', 'pending') AS state,\n"        \
    "    ifnull(r.body ->> 'healthy', 0) AS is_healthy, r.body ->> 'failure' AS failure,\n"        \
    "    datetime((a.body ->> 'created_at_ms') / 1000, 'unixepoch') AS created_at\n"               \
    "FROM records a LEFT JOIN jobs ON jobs.id = a.body ->> 'job_id'\n"                             \
    "    LEFT JOIN records r ON r.kind = 'report' AND r.key = a.key WHERE a.kind = 'alloc';\n"     \
                                                                                                   \
    "CREATE VIEW tasks AS SELECT r.key AS alloc_id, value ->> 'name' AS name,\n"                   \
    "    value ->> 'state' AS state, value ->> 'pid' AS pid,\n"                                    \
    "    ifnull(value ->> 'n_failures', 0) AS failures\n"                                          \
    "FROM records r, json_each(body, '$.tasks') WHERE kind = 'report';\n"                          \
                                                                                                   \
    "CREATE VIEW nodes AS SELECT key AS name, body ->> 'datacenter' AS datacenter,\n"              \
    "    body ->> 'pool' AS pool, body ->> '$.capacity.cpu_mhz' AS cpu_mhz,\n"                     \
    "    body ->> '$.capacity.memory_mb' AS memory_mb\n"                                           \
    "FROM records WHERE kind = 'node';\n"                                                          \
                                                                                                   \
    "CREATE VIEW events AS SELECT revision, body ->> 'job_id' AS job_id, jobs.name AS job,\n"      \
    "    rtrim(body ->> 'lines', char(10)) AS lines\n"                                             \
    "FROM records LEFT JOIN jobs ON jobs.id = body ->> 'job_id' WHERE kind = 'events'\n"           \
    "ORDER BY revision;\n"

/* Row N leads from format N to N + 1. A row that has been released never changes. */
static const char *const migrations[STORE_FORMAT] = {TABLES_1 VIEWS_1};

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
