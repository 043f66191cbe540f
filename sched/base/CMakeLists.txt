add_library(jobfs_base STATIC arena.c encoding.c error.c random.c signals.c suggest.c text.c times.c
  unicode.c)

# Apart, so that only those who match patterns load PCRE2.
add_library(jobfs_regexp STATIC regexp.c)
target_link_libraries(jobfs_regexp PUBLIC jobfs_base PRIVATE PkgConfig::PCRE2)
