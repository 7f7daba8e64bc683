# Compiles text files into a program. Included, it defines collsim_embed; run with -P, it writes the source.

# Adds to a target a definition of FUNCTION, which HEADER declares, over the files below FOLDER that match PATTERNS.
function(collsim_embed target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FUNCTION;HEADER;FOLDER" "PATTERNS")
  list(TRANSFORM arg_PATTERNS PREPEND "${arg_FOLDER}/")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${arg_PATTERNS})
  set(source "${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp")
  add_custom_command(OUTPUT "${source}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DFUNCTION=${arg_FUNCTION}" "-DHEADER=${arg_HEADER}" "-DFOLDER=${arg_FOLDER}"
      "-DFILES=${files}" "-DOUTPUT=${source}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${files} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}")
  target_sources(${target} PRIVATE "${source}")
endfunction()

if(NOT CMAKE_SCRIPT_MODE_FILE)
  return()
endif()

list(SORT FILES)
set(entries "")
foreach(path IN LISTS FILES)
  file(READ "${path}" text)
  file(RELATIVE_PATH name "${FOLDER}" "${path}")
  string(APPEND entries "    {\"${name}\", R\"collsim(${text})collsim\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"${HEADER}\"

std::span<const collsim::BuiltinFile> collsim::${FUNCTION}() {
  static constexpr BuiltinFile files[] = {
${entries}  };
  return files;
}
")
