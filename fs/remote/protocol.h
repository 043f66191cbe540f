/* fs/remote/protocol.h: how a mount asks a node for a log. Daemons of two releases may meet here.
 *
 *   GET /v1/log?node=NAME&alloc=ID&task=NAME&stream=stdout|stderr   and at most one of
 *       &offset=N&size=N    bytes from there on, or from the oldest there are
 *       &lines=N            the last lines
 *       &after=N            no bytes, and not before the log's end differs from N or a time is up
 *
 * A 200 has the line "BEGIN END MTIME_NS OFFSET", which is the log's extent and the place of the
 * bytes that follow it. A log that does not exist is empty. Any other status has a sentence. */
#pragma once

#define LOG_PATH "/v1/log"
#define LOG_HEAD_MAX_BYTES 96
#define LOG_FETCH_MAX_BYTES (1 << 20)
#define LOG_FETCH_MAX_LINES 1000
#define LOG_HOLD_MS 10000 /* The longest that `after` waits. */

#define LOG_SERVER_PROGRAM "jobfs-logs"
/* Its one packet to the daemon, unless that says what is wrong. */
#define LOG_SERVER_READY "ready"
