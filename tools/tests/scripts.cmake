# The tests that are scripts. One that lacks what it needs exits with 77, which ctest shows as skipped.

function(collsim_script_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 400)
endfunction()

# Takes the first Python that has the given modules. apt installs them for /usr/bin/python3 alone.
function(collsim_python_test name modules)
  foreach(python IN ITEMS "${Python3_EXECUTABLE}" /usr/bin/python3)
    execute_process(COMMAND "${python}" -c "import ${modules}" RESULT_VARIABLE status ERROR_QUIET)
    if(status EQUAL 0)
      collsim_script_test(${name} "${python}" -B tools/tests/${name}.py $<TARGET_FILE:sim>)
      return()
    endif()
  endforeach()
  collsim_script_test(${name} bash -c "echo 'skipped: needs Python with ${modules}' && exit 77")
endfunction()

collsim_script_test(socket_namespaces bash "${CMAKE_CURRENT_LIST_DIR}/socket_namespaces.sh" $<TARGET_FILE:sim>)
collsim_script_test(sweep_mpi bash tools/tests/sweep_mpi.sh $<TARGET_FILE:sim>)
collsim_script_test(packages bash tools/tests/packages.sh "${PROJECT_BINARY_DIR}")

find_package(Python3 QUIET COMPONENTS Interpreter)
collsim_python_test(accuracy statistics)
collsim_python_test(planner statistics)
collsim_python_test(pages unittest)
collsim_python_test(manual difflib)
collsim_python_test(promise yaml)
collsim_python_test(schemas "yaml, jsonschema")
