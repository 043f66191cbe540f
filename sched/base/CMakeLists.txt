add_library(jobfs_base STATIC arena.c error.c random.c signals.c suggest.c text.c times.c)
