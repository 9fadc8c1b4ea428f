#include "cli/command_line.hpp"

int main(int argc, char** argv) {
    return pixelmill::run_command_line(argc, argv, PIXELMILL_VERSION);
}
