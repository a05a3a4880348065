#include "cli/cli.hpp"

int main(int argc, char** argv) { return tapibench::cli::run(argc, argv); }
