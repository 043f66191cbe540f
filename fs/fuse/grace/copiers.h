/* fs/fuse/grace/copiers.h: lets `cp -r`, `mv` and `tar -x` bring a whole job into jobs/.
 *
 * cp and mv take a directory that they have just made to be empty, and fail on each name that is
 * there, so those are hidden from them. As root, all three give the directory its owner last, so
 * its starts are held until then. Neither would suit `mkdir` and a write from one script, which
 * sends the same requests: only the program's name tells them apart.
 *
 * Each call is aimed at the place. */
#pragma once

#include "fs/fuse/call.h"

/* For a command that creates a job. */
void copier_hold_starts(struct call *call);

/* The place, which may be a job's directory, has been given the command's attributes. */
void copier_release_starts(struct call *call);

/* For a command that sets a folder's attributes. tar leaves out a mode that the folder seems to
 * have, but which only follows the job's directory. */
void copier_keep_mode(struct call *call, const struct place *place);

/* The directory has been made. */
void copier_hide_names(const struct call *call, const struct place *place);
