loaderscope_add_tests(findings_tests
  SOURCES advice_test.cpp block_owners_test.cpp causes_test.cpp coverage_test.cpp gpu_rules_test.cpp growing_memory_test.cpp
          job_rules_test.cpp load_profile_test.cpp loader_rules_test.cpp made_run.cpp
          pipeline_replay_test.cpp process_rules_test.cpp sample_rules_test.cpp stale_memory_test.cpp
          sure_findings_test.cpp
  LINKS loaderscope::findings)
