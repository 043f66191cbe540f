/* store/etcd/layout.h: the keys under the prefix.
 *
 *   format              "jobfs FORMAT ID". The random ID tells this store from its successor.
 *   records/KIND/KEY    The body; or "@NAME LENGTH" for one that is in pieces.
 *   pieces/NAME/OFFSET  Part of a body. NAME is LEASE-SEQUENCE-INDEX: who wrote it, for which
 *                       transaction and for which of its records.
 *   writers/LEASE       Leased, one for each open store: its last "SEQUENCE OUTCOME".
 *   history             Empty. Its revision is the one to compact to next time.
 *
 * A transaction holds only while its writer's key is there and below its own sequence number, and
 * raises the key whether or not the guards hold. So a repeated one does nothing, a late one cannot
 * follow its successor, and the watch brings each outcome in its place among the records. TURN_MARK
 * after an outcome asks the other writers to wait. Numbers other than FORMAT are hexadecimal, of a
 * fixed width where etcd compares them. */
#pragma once

#include <inttypes.h>

#define KEY_FORMAT "format"
#define KEY_HISTORY "history"
#define FOLDER_RECORDS "records/"
#define FOLDER_PIECES "pieces/"
#define FOLDER_WRITERS "writers/"

#define FORMAT_LEAD "jobfs "
#define REFERENCE_LEAD '@'
#define TURN_MARK "!"
#define HEX64 "%016" PRIx64

#define TRANSACTION_BYTES_MAX (32U << 20)

enum outcome {
    OUTCOME_APPLIED = '+',
    OUTCOME_REFUSED = '-', /* A guard did not hold. */
    OUTCOME_BARRIER = '.', /* It did nothing but shut out those before it. */
};
