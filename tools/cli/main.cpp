#include <iostream>

#include "tools/cli/cli.hpp"

int main(int argc, char** argv) { return collsim::run_cli({argv + 1, argv + argc}, std::cout, std::cerr); }
