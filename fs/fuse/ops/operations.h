/* fs/fuse/ops/operations.h: the requests of the kernel, as fuse_lowlevel_ops describes them. */
#pragma once

#include "fs/fuse/session.h"

/* lookup.c */
void on_lookup(fuse_req_t req, fuse_ino_t parent, const char *name);
void on_forget(fuse_req_t req, fuse_ino_t id, uint64_t n_lookups);
void on_getattr(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info);
void on_readlink(fuse_req_t req, fuse_ino_t id);
void on_opendir(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info);
void on_readdir(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
                struct fuse_file_info *info);

/* open.c */
void on_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info);
void on_read(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *info);

/* locks.c */
void on_flock(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info, int operation);

/* create.c */
void on_create(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode,
               struct fuse_file_info *info);
void on_mkdir(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode);
void on_mknod(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode, dev_t device);
void on_symlink(fuse_req_t req, const char *target, fuse_ino_t parent, const char *name);
void on_link(fuse_req_t req, fuse_ino_t id, fuse_ino_t parent, const char *name);

/* write.c */
void on_write(fuse_req_t req, fuse_ino_t id, const char *data, size_t size, off_t offset,
              struct fuse_file_info *info);
void on_flush(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info);
void on_fsync(fuse_req_t req, fuse_ino_t id, int is_data_only, struct fuse_file_info *info);
void on_release(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info);

/* setattr.c */
void on_setattr(fuse_req_t req, fuse_ino_t id, struct stat *wanted, int fields,
                struct fuse_file_info *info);

/* remove.c */
void on_remove(fuse_req_t req, fuse_ino_t parent, const char *name); /* unlink and rmdir */

/* rename.c */
void on_rename(fuse_req_t req, fuse_ino_t parent, const char *name, fuse_ino_t new_parent,
               const char *new_name, unsigned flags);
