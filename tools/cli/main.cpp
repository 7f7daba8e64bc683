#include <iostream>

#include "tools/cli/cli.hpp"
#include "tools/cli/process.hpp"

int main(int argc, char** argv) {
  collsim::cli::prepare_process();
  return collsim::cli::run_cli({argv + 1, argv + argc}, std::cout, std::cerr);
}
