#pragma once

#include <string>
#include <string_view>

// Messages on standard error, each led by the program's name.
namespace kiln::log {

void set_program(std::string name);
void set_quiet(bool quiet);

void note(std::string_view message);
/// Printed even when quiet.
void error(std::string_view message);

bool on_terminal();
/// On a terminal, shows a line that the next message replaces. An empty one removes it.
void status(std::string_view line);

}  // namespace kiln::log
