add_library(jobfs_spec STATIC
    build.c build_files.c build_network.c build_placement.c build_runs.c build_services.c
    complete.c constraint.c convert.c decode.c decode_json.c diff.c fingerprint.c job.c
    json_values.c load.c reading.c scanner.c schema.c schema_docker.c schema_drivers.c
    schema_mesh.c schema_services.c schema_tasks.c settings.c source.c spec.c validate.c
    validate_docker.c validate_files.c validate_network.c validate_placement.c validate_policy.c
    validate_runs.c validate_services.c validate_totals.c version.c view.c
    functions/call.c functions/collections.c functions/digests.c functions/encodings.c
    functions/files.c functions/format.c functions/networks.c functions/numbers.c
    functions/patterns.c functions/strings.c functions/times.c functions/yaml.c
    hcl/body.c hcl/eval.c hcl/evaluator.c hcl/expression.c hcl/faults.c hcl/json.c hcl/lexer.c
    hcl/literal.c hcl/number.c hcl/operators.c hcl/parser.c hcl/references.c hcl/structure.c
    hcl/template.c hcl/types.c hcl/value.c hcl/variables.c)
target_link_libraries(jobfs_spec PUBLIC jobfs_base jobfs_calendar
  PRIVATE jobfs_regexp jobfs_template PkgConfig::JANSSON PkgConfig::MD
  PkgConfig::YAML Threads::Threads m)
