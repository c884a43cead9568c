#include "cli/front_end.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <csignal>
#include <functional>
#include <span>

#include "cli/info.hpp"
#include "host/core/log.hpp"
#include "host/core/text.hpp"
#include "host/run/merge.hpp"
#include "host/run/run.hpp"

namespace kiln {
namespace {

constexpr const char* exit_statuses =
    "Exit status: 0 done; 1 failed while running; 2 bad usage, config or input;\n"
    "3 written, but needs attention; 75 stopped by a signal, and the same command resumes.";

/// The command line, quoted so that a shell would run it again.
std::string quote_command(std::span<char*> arguments) {
  constexpr const char* plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%";
  std::vector<std::string> words;
  for (const std::string argument : arguments) {
    std::string quoted = "'";
    for (const char letter : argument)
      quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    const bool is_plain =
        !argument.empty() && argument.find_first_not_of(plain) == std::string::npos;
    words.push_back(is_plain ? argument : quoted + "'");
  }
  return join(words, " ");
}

int parse_and_run(CLI::App& app, int argc, char** argv, const std::function<ExitStatus()>& action) {
  log::set_program(app.get_name());
  // A file-size limit is then an error like a full disk, and not sudden death.
  (void)std::signal(SIGXFSZ, SIG_IGN);
  app.set_version_flag("--version", app.get_name() + " " KILN_VERSION);
  try {
    app.parse(argc, argv);
    return static_cast<int>(action());
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    log::error(fmt::format("{} (see --help)", error.what()));
    return static_cast<int>(ExitStatus::bad_input);
  } catch (const std::exception& error) {
    log::error(describe(error));
    return static_cast<int>(status_of(error));
  }
}

}  // namespace

int tool_main(const Tool& tool, int argc, char** argv) {
  RunOptions options{.command = quote_command({argv, argv + argc})};
  std::string config;
  std::string output;
  std::optional<std::string> shard;
  bool quiet = false;
  bool example = false;

  CLI::App app(tool.summary, tool.name);
  app.footer(exit_statuses);
  app.add_option("config", config, "The TOML config")->option_text("FILE");
  app.add_option("-o,--output", output, "The result (default: the config's name with .h5)")
      ->option_text("FILE");
  app.add_option("--set", options.sets, "Set a key; the value is TOML, or else a bare string")
      ->option_text("KEY=VALUE")
      ->allow_extra_args(false);
  app.add_option("--unset", options.unsets, "Remove a key, before any --set")
      ->option_text("KEY")
      ->allow_extra_args(false);
  app.add_option("--backend", options.backend, "auto (the GPU if there is one), cuda or cpu")
      ->transform(CLI::IsMember({"auto", "cuda", "cpu"}, CLI::ignore_case))
      ->option_text("NAME");
  app.add_option("--device", options.device, "Which GPU, as `kiln devices` numbers them")
      ->check(CLI::Range(0, 1023))
      ->option_text("N");
  app.add_option("--threads", options.threads,
                 "CPU threads (default: all that the process may use)")
      ->check(CLI::Range(1, 4096))
      ->option_text("N");
  app.add_option("--shard", shard, "Compute share I of N, from 0, for `kiln merge`")
      ->option_text("I/N");
  app.add_option("--checkpoint-every", options.checkpoint_seconds,
                 "Time between checkpoints (default: 600)")
      ->option_text("SECONDS");
  app.add_flag("--check", options.check,
               "Validate the config and inputs, print the plan, and write nothing");
  app.add_flag("--overwrite", options.overwrite, "Replace an existing result and its side files");
  app.add_flag("--quiet", quiet, "Print no progress or notes");
  app.add_flag("--example", example, "Print a commented config");

  return parse_and_run(app, argc, argv, [&] {
    if (example) {
      fmt::print("{}", tool.example);
      return ExitStatus::done;
    }
    if (config.empty())
      refuse("no config was given. `{} --example` prints one (see also --help)", tool.name);
    if (!(options.checkpoint_seconds > 0)) refuse("--checkpoint-every must be above 0");
    log::set_quiet(quiet);
    options.config = config;
    options.output = output;
    if (shard) options.shard = Shard::parse(*shard);
    return run(tool, options);
  });
}

int kiln_main(const std::vector<Tool>& tools, int argc, char** argv) {
  std::string result;
  std::vector<std::string> shards;
  std::vector<std::string> sets;
  bool overwrite = false;

  CLI::App app("Lists devices, describes results and merges shards.", "kiln");
  app.require_subcommand(0, 1);
  const CLI::App* devices =
      app.add_subcommand("devices", "List the GPUs and the CPU that the tools can use");
  CLI::App* info = app.add_subcommand("info", "Describe a result");
  info->add_option("file", result, "A Kiln result")->required();
  CLI::App* merging = app.add_subcommand("merge", "Join the shards of a job into its result");
  merging->add_option("shards", shards, "All the shards, in any order")->required();
  merging->add_option("-o,--output", result, "The result")->required();
  merging->add_option("--set", sets, "Write a side file elsewhere: --set output.segy=shots.sgy")
      ->option_text("KEY=PATH")
      ->allow_extra_args(false);
  merging->add_flag("--overwrite", overwrite, "Replace an existing result and its side files");
  app.allow_extras();

  return parse_and_run(app, argc, argv, [&] {
    if (app.get_subcommands().empty() || !app.remaining().empty()) {
      std::vector<std::string> names(tools.size());
      std::ranges::transform(tools, names.begin(), &Tool::name);
      refuse(
          "give devices, info FILE or merge (see --help). The tools are commands of their own: {}",
          join(names, ", "));
    }
    if (merging->parsed()) {
      return merge(tools, {{shards.begin(), shards.end()},
                           result,
                           sets,
                           overwrite,
                           quote_command({argv, argv + argc})});
    }
    if (devices->parsed()) print_devices();
    if (info->parsed()) print_info(result);
    return ExitStatus::done;
  });
}

}  // namespace kiln
