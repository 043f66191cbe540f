set(WORLD_SOURCES assertions.c blueprint.c facts.c invariants.c invariants_order.c
                  invariants_plans.c invariants_runs.c invariants_services.c invariants_store.c
                  laggard.c machines.c script.c store.c world.c)

# The scenarios and a few seeds run on the libraries as they are built, sanitizers included.
add_library(sim_world STATIC ${WORLD_SOURCES})
target_link_libraries(sim_world PUBLIC jobfs_core)
unit_test(scenarios
  SOURCES scenarios.c scenarios/batch.c scenarios/dispatch.c scenarios/nodes.c scenarios/order.c
          scenarios/owners.c scenarios/pause.c scenarios/periodic.c scenarios/placement.c
          scenarios/ports.c scenarios/refresh.c scenarios/registry.c scenarios/rollout.c
          scenarios/service.c
  LIBRARIES sim_world)
add_executable(simulate-checked simulate.c)
target_link_libraries(simulate-checked PRIVATE sim_world)
add_test(NAME sim/checked COMMAND simulate-checked 1000001 38)

# Thousands of seeds need the same sources once more, without sanitizers. They run as fast at -O1,
# and without debug information or warnings that compiles in little more than half the time.
function(build_for_speed target)
  target_compile_options(${target} PRIVATE -fno-sanitize=all -O1 -g0 -w)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

set(FAST_SOURCES simulate.c ${WORLD_SOURCES})
foreach(library jobfs_base jobfs_calendar jobfs_regexp jobfs_template jobfs_spec jobfs_core)
  get_target_property(folder ${library} SOURCE_DIR)
  get_target_property(sources ${library} SOURCES)
  list(TRANSFORM sources PREPEND ${folder}/)
  list(APPEND FAST_SOURCES ${sources})
endforeach()
add_library(sim_fast STATIC ${FAST_SOURCES})
target_link_libraries(sim_fast
  PUBLIC PkgConfig::JANSSON PkgConfig::MD PkgConfig::PCRE2 PkgConfig::YAML Threads::Threads m)
build_for_speed(sim_fast)

add_executable(simulate simulate.c)
target_link_libraries(simulate PRIVATE sim_fast)
build_for_speed(simulate)
add_test(NAME sim/seeds-a COMMAND simulate 1 950)
add_test(NAME sim/seeds-b COMMAND simulate 951 950)

# planted_fault(NAME FILE TEXT REPLACEMENT EXPECTED [FIRST_SEED]): a simulator whose sched/core/FILE has TEXT
# replaced, and a test that it then fails with a message that matches EXPECTED. The linker takes the
# altered file ahead of the library's. FIRST_SEED only saves time on a fault that few seeds show.
function(planted_fault name file text replacement expected)
  set(original ${PROJECT_SOURCE_DIR}/sched/core/${file})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
  file(READ ${original} source)
  string(REPLACE "${text}" "${replacement}" altered "${source}")
  if(altered STREQUAL source)
    message(SEND_ERROR "The planted fault ${name} no longer applies to ${file}")
  endif()
  file(CONFIGURE OUTPUT ${name}.c CONTENT "@altered@" @ONLY)
  add_executable(simulate-${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  target_link_libraries(simulate-${name} PRIVATE sim_fast)
  build_for_speed(simulate-${name})
  list(APPEND ARGN 1)
  list(GET ARGN 0 first_seed)
  add_test(NAME sim/catches-${name} COMMAND simulate-${name} ${first_seed} 3000)
  set_tests_properties(sim/catches-${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "seed [0-9]+ fails: [^\n]*${expected}")
endfunction()

planted_fault(gradual-batch plan/fill.c "n_lanes <= 0" "n_lanes < 0" "lanes")
planted_fault(start-after-failure plan/fill.c "worst == SLOT_FAILED" "false" "after a slot has failed")
planted_fault(overlapping-runs reconcile.c "!roster_has_older_run(&planner->roster)" "true"
              "two runs of")
planted_fault(killed-run rollout.c "run_must_end_first(rollout)" "false" "a new version ends a run")
planted_fault(scale-past-canaries slot.c ": crew->progress->base_version" ": deployment->version"
              "before promotion")
planted_fault(lost-update commands/edit.c "changes_guard(changes, RECORD_INTENT" "(void)(changes, 0"
              "(older one back|revision does not)")
planted_fault(start-while-paused plan/tend.c "if (!intent->paused.exists) {"
              "if (desire == DESIRE_FREEZE) plan_instruct(planner, alloc)->desire = DESIRE_RUN;
               else if (!intent->paused.exists) {" "while it is paused")
planted_fault(paused-too-soon query.c "&& !is_held" "&& alloc->want->desire == DESIRE_RUN"
              "still executes")
planted_fault(system-job-late agenda.c "? LINE_SYSTEM :" "? LINE_OTHERS :" "ahead of the system job")
planted_fault(preempted-canary plan/judge.c "alloc_was_taken_away(alloc)" "false" "a preemption fails"
              590)
planted_fault(port-too-soon plan/planner.c "!ports_are_free(&host->ports, alloc->want)" "false"
              "held twice")
planted_fault(bad-file-spreads plan/refresh.c "slot_is_down_for_refresh(slot)" "false"
              "down for changed files")
planted_fault(crowded-queue plan/launch.c "begun.count >= (size_t)limit" "begun.count > (size_t)limit"
              "too many runs at once")
planted_fault(outdated-run plan/run.c "record->version != intent->goal.version" "false" "old version")
planted_fault(open-gate reconcile.c "!planner->is_behind_dependency" "true" "before its dependencies")
planted_fault(skipped-state apply/allocs.c "alloc->want = record_replace("
              "if (alloc->want->desire != DESIRE_RESERVE || want->desire != DESIRE_STOP)
               alloc->want = record_replace(" "has missed commits" 80)
