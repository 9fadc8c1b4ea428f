#include "av/libav_log.hpp"
#include "av/url.hpp"
#include "cli/commands.hpp"
#include "compute/device_choice.hpp"
#include "core/error.hpp"

#include <CLI/CLI.hpp>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <unistd.h>

#include <csignal>
#include <span>

namespace pixelmill {
namespace {

constexpr int status_failed = 1;
constexpr int status_wrong_usage = 2;

void start_logging() {
    spdlog::set_default_logger(spdlog::stderr_color_mt("pixelmill"));
    // On a terminal, a message first wipes the progress bar from its line.
    spdlog::set_pattern(isatty(STDERR_FILENO) ? "\r\033[K%^%l%$: %v" : "%Y-%m-%d %T.%e %l: %v");
    route_libav_log();
}

/// Errors quote the argument that is wrong, and a URL with its secrets may have been given as any argument.
std::string without_url_arguments(std::string message, std::span<char*> arguments) {
    for (const std::string_view argument : arguments) {
        // In --option=VALUE, errors quote the value alone.
        const std::string_view value =
            argument.substr(argument.starts_with("--") ? argument.find('=') + 1 : 0);
        const std::string shown = shown_location(value);
        for (std::size_t at = 0; shown != value && (at = message.find(value, at)) != std::string::npos;
             at += shown.size())
            message.replace(at, value.size(), shown);
    }
    return message;
}

/// Runs the command that the arguments name, reports its failure, and returns the exit status.
int run_command_line(int argc, char** argv) {
    setenv(pocl_specialization_variable, "0", 0);
    start_logging();
    for (const int signal : {SIGPIPE, SIGXFSZ}) // Both are reported where the write fails.
        static_cast<void>(std::signal(signal, SIG_IGN));
    // If it was inherited as ignored, the exit status of child processes would be lost.
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));

    CLI::App app("Runs OpenCL kernels and mpv shaders over video.", "pixelmill");
    app.set_version_flag("--version", "pixelmill " PIXELMILL_VERSION);
    const std::span arguments(argv, argc);
    app.failure_message([&](const CLI::App* failed, const CLI::Error& error) {
        return without_url_arguments(CLI::FailureMessage::simple(failed, error), arguments);
    });
    app.fallthrough()->require_subcommand(0, 1);
    app.add_flag_callback(
        "-v,--verbose", [] { spdlog::set_level(spdlog::level::debug); }, "Log details too");
    app.add_flag_callback(
        "-q,--quiet", [] { spdlog::set_level(spdlog::level::warn); }, "Log only warnings and errors");
    const std::array commands{add_run_command(app),     add_preview_command(app), add_serve_command(app),
                              add_ctl_command(app),     add_check_command(app),   add_filters_command(app),
                              add_devices_command(app), add_trial_command(app),   add_build_command(app),
                              add_job_command(app),     add_worker_command(app)};

    try {
        app.parse(argc, argv);
        for (const Command& command : commands)
            if (command.parser->parsed())
                return command.run();
        fmt::print(stderr, "{}", app.help());
        return status_wrong_usage;
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : status_wrong_usage;
    } catch (const std::exception& error) {
        spdlog::error("{}", without_url_arguments(error.what(), arguments));
        return dynamic_cast<const UsageError*>(&error) ? status_wrong_usage : status_failed;
    }
}

} // namespace
} // namespace pixelmill

int main(int argc, char** argv) try {
    return pixelmill::run_command_line(argc, argv);
} catch (const std::exception& error) { // From setting up the log or the parser.
    std::fputs(error.what(), stderr);
    return pixelmill::status_failed;
}
