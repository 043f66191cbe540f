add_library(jobfs_spec STATIC
  build.c constraint.c convert.c decode.c diff.c fingerprint.c job.c load.c schema.c source.c spec.c
  validate.c validate_placement.c validate_policy.c version.c view.c
  hcl/eval.c hcl/expression.c hcl/faults.c hcl/lexer.c hcl/literal.c hcl/parser.c hcl/structure.c
  hcl/template.c)
target_link_libraries(jobfs_spec PUBLIC jobfs_base PRIVATE PkgConfig::JANSSON PkgConfig::PCRE2)
