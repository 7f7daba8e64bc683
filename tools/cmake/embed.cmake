# Writes OUTPUT, a source file that defines builtin_files() over every YAML file below FOLDER.
file(GLOB_RECURSE names RELATIVE "${FOLDER}" "${FOLDER}/*.yaml")
set(entries "")
foreach(name IN LISTS names)
  file(READ "${FOLDER}/${name}" text)
  string(APPEND entries "    {\"${name}\", R\"collsim(${text})collsim\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"model/input/builtin.hpp\"

std::span<const collsim::BuiltinFile> collsim::builtin_files() {
  static constexpr BuiltinFile files[] = {
${entries}  };
  return files;
}
")
