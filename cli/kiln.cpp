#include "cli/front_end.hpp"
#include "host/wave/tool.hpp"

int main(int argc, char** argv) { return kiln::kiln_main({kiln::wave::tool()}, argc, argv); }
