add_library(jobfs_template STATIC
    builtin.c datum.c env.c map.c print.c render.c scanner.c spelling.c syntax.c work.c
    functions/choices.c functions/encodings.c functions/environment.c functions/go.c
    functions/groups.c functions/json.c functions/lists.c functions/maps.c functions/numbers.c
    functions/patterns.c functions/services.c functions/strings.c functions/times.c
    functions/variables.c)
target_link_libraries(jobfs_template PUBLIC jobfs_base
  PRIVATE jobfs_regexp PkgConfig::JANSSON PkgConfig::MD m)
