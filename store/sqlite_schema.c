#include "store/sqlite_schema.h"

#include <stdio.h>

#include "store/store.h"

static const char format_1[] =
    "CREATE TABLE records (\n"
    "    kind TEXT NOT NULL,\n"
    "    key TEXT NOT NULL,\n"
    "    revision INTEGER NOT NULL,\n"
    "    body TEXT NOT NULL CHECK (json_valid(body)),\n"
    /* What one commit writes tends to share a key, and so a page of this index. */
    "    PRIMARY KEY (key, kind)\n"
    ");\n"

    /* Kept apart from the records, because the newest of them may be deleted. */
    "CREATE TABLE head (revision INTEGER NOT NULL);\n"
    "INSERT INTO head VALUES (0);\n"

    /* The views are for people with an SQL shell; jobfs reads none of them. They alone here know
     * what the bodies hold, and that a body leaves out what is zero or false. */
    "CREATE VIEW jobs AS SELECT\n"
    "    key AS id,\n"
    "    json_extract(body, '$.name') AS name,\n"
    "    json_extract(body, '$.owner') AS owner,\n"
    "    CASE WHEN json_array_length(body, '$.versions') > 0\n"
    "        THEN ifnull(json_extract(body, '$.versions[#-1].number'), 0) END AS version,\n"
    "    ifnull(json_extract(body, '$.paused.exists'), 0) AS is_paused,\n"
    "    datetime(json_extract(body, '$.removed_at_ms') / 1000, 'unixepoch') AS removed_at\n"
    "FROM records WHERE kind = 'job';\n"

    "CREATE VIEW task_groups AS SELECT\n"
    "    records.key AS job_id,\n"
    "    json_extract(body, '$.name') AS job,\n"
    "    json_extract(value, '$.name') AS name,\n"
    "    ifnull(json_extract(value, '$.count'), 0) AS count\n"
    "FROM records, json_each(body, '$.groups') WHERE kind = 'job';\n"

    "CREATE VIEW runs AS SELECT\n"
    "    json_extract(body, '$.id') AS id,\n"
    "    jobs.id AS job_id,\n"
    "    jobs.name AS job,\n"
    "    json_extract(body, '$.name') AS name,\n"
    "    json_extract(body, '$.serial') AS serial,\n"
    "    ifnull(json_extract(body, '$.state'), 'queued') AS state,\n"
    "    json_extract(body, '$.author') AS author,\n"
    "    nullif(ifnull(json_extract(body, '$.version'), 0), -1) AS version,\n"
    "    nullif(ifnull(json_extract(body, '$.exit_code'), 0), -1) AS exit_code,\n"
    "    json_extract(body, '$.failure') AS failure,\n"
    "    datetime(json_extract(body, '$.created_at_ms') / 1000, 'unixepoch') AS created_at,\n"
    "    datetime(json_extract(body, '$.began_at_ms') / 1000, 'unixepoch') AS began_at,\n"
    "    datetime(json_extract(body, '$.ended_at_ms') / 1000, 'unixepoch') AS ended_at\n"
    "FROM records LEFT JOIN jobs ON jobs.id = substr(key, 1, instr(key, '.') - 1)\n"
    "WHERE kind = 'run';\n"

    "CREATE VIEW deployments AS SELECT\n"
    "    ifnull(runs.job_id, key) AS job_id,\n"
    "    ifnull(runs.job, jobs.name) AS job,\n"
    "    runs.name AS run,\n"
    "    ifnull(json_extract(body, '$.version'), 0) AS version,\n"
    "    json_extract(body, '$.state') AS state,\n"
    "    nullif(ifnull(json_extract(body, '$.stable_version'), 0), -1) AS stable_version,\n"
    "    json_extract(body, '$.failure') AS failure\n"
    "FROM records LEFT JOIN jobs ON jobs.id = key LEFT JOIN runs ON runs.id = key\n"
    "WHERE kind = 'deployment';\n"

    "CREATE VIEW allocs AS SELECT\n"
    "    a.key AS id,\n"
    "    ifnull(runs.job_id, json_extract(a.body, '$.job_id')) AS job_id,\n"
    "    ifnull(runs.job, jobs.name) AS job,\n"
    "    runs.name AS run,\n"
    "    json_extract(a.body, '$.group') AS task_group,\n"
    "    ifnull(json_extract(a.body, '$.index'), 0) AS slot,\n"
    "    json_extract(a.body, '$.node') AS node,\n"
    "    ifnull(json_extract(a.body, '$.version'), 0) AS version,\n"
    "    json_extract(a.body, '$.desire') AS desired,\n"
    "    ifnull(json_extract(r.body, '$.state'), 'pending') AS state,\n"
    "    ifnull(json_extract(r.body, '$.healthy'), 0) AS is_healthy,\n"
    "    json_extract(r.body, '$.failure') AS failure,\n"
    "    datetime(json_extract(a.body, '$.created_at_ms') / 1000, 'unixepoch') AS created_at\n"
    "FROM records a LEFT JOIN jobs ON jobs.id = json_extract(a.body, '$.job_id')\n"
    "    LEFT JOIN runs ON runs.id = json_extract(a.body, '$.job_id')\n"
    "    LEFT JOIN records r ON r.kind = 'report' AND r.key = a.key\n"
    "WHERE a.kind = 'alloc';\n"

    "CREATE VIEW tasks AS SELECT\n"
    "    records.key AS alloc_id,\n"
    "    json_extract(value, '$.name') AS name,\n"
    "    json_extract(value, '$.state') AS state,\n"
    "    json_extract(value, '$.pid') AS pid,\n"
    "    ifnull(json_extract(value, '$.n_failures'), 0) AS failures\n"
    "FROM records, json_each(body, '$.tasks') WHERE kind = 'report';\n"

    "CREATE VIEW nodes AS SELECT\n"
    "    key AS name,\n"
    "    json_extract(body, '$.datacenter') AS datacenter,\n"
    "    json_extract(body, '$.pool') AS pool,\n"
    "    json_extract(body, '$.capacity.cpu_mhz') AS cpu_mhz,\n"
    "    json_extract(body, '$.capacity.memory_mb') AS memory_mb\n"
    "FROM records WHERE kind = 'node';\n"

    "CREATE VIEW events AS SELECT\n"
    "    revision,\n"
    "    json_extract(body, '$.job_id') AS job_id,\n"
    "    jobs.name AS job,\n"
    "    rtrim(json_extract(body, '$.lines'), char(10)) AS lines\n"
    "FROM records LEFT JOIN jobs ON jobs.id = json_extract(body, '$.job_id')\n"
    "WHERE kind = 'events' ORDER BY revision;\n";

/* Row N leads from format N to N + 1. A row that has been released never changes. */
static const char *const migrations[STORE_FORMAT] = {format_1};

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
