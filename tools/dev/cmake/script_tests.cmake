# The tests that are scripts. One that lacks what it needs exits with 77, which ctest shows as skipped.

find_package(Python3 QUIET COMPONENTS Interpreter)

function(collsim_script_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 400)
endfunction()

# Takes the first Python that has the given modules. apt installs them for /usr/bin/python3 alone.
function(collsim_python_test name modules)
  foreach(python IN ITEMS "${Python3_EXECUTABLE}" /usr/bin/python3)
    execute_process(COMMAND "${python}" -c "import ${modules}" RESULT_VARIABLE status ERROR_QUIET)
    if(status EQUAL 0)
      collsim_script_test(${name} "${python}" -B "${CMAKE_CURRENT_SOURCE_DIR}/tests/${name}.py" $<TARGET_FILE:sim>)
      return()
    endif()
  endforeach()
  collsim_script_test(${name} bash -c "echo 'skipped: needs Python with ${modules}' && exit 77")
endfunction()
