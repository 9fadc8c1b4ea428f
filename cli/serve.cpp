#include "av/input/input.hpp"
#include "av/input/subtitle_file.hpp"
#include "cli/commands.hpp"
#include "config/config_file.hpp"
#include "core/machine.hpp"
#include "daemon/supervisor/daemon.hpp"
#include "daemon/supervisor/this_process.hpp"
#include "daemon/workers/builder.hpp"
#include "daemon/workers/worker.hpp"
#include "filter/check/trial.hpp"
#include "filter/check/validation.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/parse/shell_words.hpp"
#include "filter/preset.hpp"

#include <spdlog/pattern_formatter.h>
#include <spdlog/spdlog.h>
#include <systemd/sd-daemon.h>

#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <iostream>
#include <string>
#include <vector>

namespace pixelmill {
namespace {

struct ServeOptions {
    std::string config; ///< Empty to serve a test pattern.
    std::vector<std::string> only;
    // Each replaces the config's key, unless it is empty.
    std::string control;
    std::string state_dir;
    std::string http;
};

class JournalPriority final : public spdlog::custom_flag_formatter {
public:
    void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
                spdlog::memory_buf_t& line) override {
        constexpr std::array<std::string_view, spdlog::level::n_levels> prefixes{
            SD_DEBUG, SD_DEBUG, SD_INFO, SD_WARNING, SD_ERR, SD_CRIT, SD_CRIT};
        line.append(prefixes.at(message.level));
    }

    [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override {
        return std::make_unique<JournalPriority>();
    }
};

bool logs_to_journal() {
    const char* journal = std::getenv("JOURNAL_STREAM");
    struct stat errors {};
    return journal && fstat(STDERR_FILENO, &errors) == 0 &&
           journal == fmt::format("{}:{}", errors.st_dev, errors.st_ino);
}

/// Gives log lines a priority if they go to systemd's journal.
void format_log_for_service() {
    if (!logs_to_journal())
        return;
    auto formatter = std::make_unique<spdlog::pattern_formatter>();
    formatter->add_flag<JournalPriority>('*').set_pattern("%*%v");
    spdlog::set_formatter(std::move(formatter));
}

using FilterCheck = decltype(ConfigChecks::filter);

Settings test_pattern_settings() {
    Settings settings{.folder = std::filesystem::current_path(), .http = HttpSettings{}};
    settings.streams["test"] = {
        .input = {.location = "test:"},
        .filters = {"adjust"},
        .outputs = {{.target = default_runtime_folder() / "test.sock"},
                    {.target = default_runtime_folder() / "test-video.sock", .format = "nut"}}};
    return settings;
}

Settings settings_for(const ServeOptions& options, const FilterCheck& check_filter) {
    Settings settings =
        options.config.empty()
            ? test_pattern_settings()
            : load_config(options.config, {.filter = check_filter, .output = require_usable}, options.only);
    if (!options.config.empty())
        settings.file = std::filesystem::absolute(options.config);
    if (!options.control.empty())
        settings.control = std::filesystem::absolute(options.control);
    if (!options.state_dir.empty())
        settings.state_dir = std::filesystem::absolute(options.state_dir);
    if (!options.http.empty() && !settings.http)
        throw UsageError("--http needs an [http] table in the config, which names the token");
    if (!options.http.empty())
        settings.http->listen = Address::parse(options.http, std::filesystem::current_path()).text();
    return settings;
}

/// A kernel or preset is not part of the config: if it is broken or gone, that stops its own stream and no
/// other.
void check_built_in_filter(const FilterEntry& entry, const Settings& settings) {
    std::string_view words = entry.text;
    if (!is_preset(words) && !is_filter_file_name(take_shell_word(words)))
        std::ignore = Filter::parse(entry.text, settings.folder);
}

void print_directions(const Settings& settings, const std::string& token) {
    const auto& outputs = settings.streams.at("test").outputs;
    fmt::print("No config was given, so this serves a test pattern. Ctrl-C stops it.\n\n"
               "  Console:     http://{}/#token={}\n"
               "  Watch:       ffplay {}\n"
               "  Raw frames:  {}\n"
               "  Status:      pixelmill ctl status\n\n",
               settings.http->listen, token, shell_quoted("unix:" + outputs[1].target), outputs[0].target);
    std::fflush(stdout);
}

/// Every reader takes a descriptor, and the usual soft limit is 1024.
void allow_many_descriptors() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
    setrlimit(RLIMIT_NOFILE, &limit);
}

/// Threads come and go, and each of malloc's arenas (by default eight a core) keeps what it once needed.
void limit_malloc_arenas() {
    mallopt(M_ARENA_MAX, usable_cores());
}

/// Runs the daemon until a signal stops it. No other thread may have started yet.
void serve(const ServeOptions& options) {
    limit_malloc_arenas();
    Signals signals(Signals::Role::daemon);
    format_log_for_service();
    allow_many_descriptors();
    const Settings settings = settings_for(options, check_built_in_filter);
    const std::string token = options.config.empty() ? random_token() : "";
    Daemon daemon(
        settings, [&] { return settings_for(options, check_built_in_filter); }, token);
    if (options.config.empty())
        print_directions(settings, token);
    daemon.run(signals);
}

/// Reads the config and tries its kernels. Throws UsageError.
void check_config(const ServeOptions& options) {
    std::optional<Engine> engine; // Only users' kernels need the device.
    std::optional<ChainValidator> validator;
    const SubtitleLoader without_input = [](const SubtitleChoice& choice) { // A folder has none yet.
        return choice.file.empty() ? std::make_shared<const Subtitles>() : load_subtitles(choice);
    };
    settings_for(options, [&](const FilterEntry& entry, const Settings& settings) {
        if (entry.starts_chain)
            validator.emplace(load_picture, entry.in_folder ? without_input : load_subtitles);
        for (const Filter& filter : parse_chain({entry.text}, settings.folder)) {
            validator->add(filter);
            if (!filter.file().built_in)
                validate_kernels(engine ? *engine
                                        : engine.emplace(settings.device, load_picture, own_trial_command()),
                                 {filter});
        }
    });
}

} // namespace

Command add_serve_command(CLI::App& app) {
    const auto options = std::make_shared<ServeOptions>();
    CLI::App* parser = app.add_subcommand("serve", "Run live streams and watched folders as a daemon");
    CLI::Option* config = parser
                              ->add_option("-c,--config", options->config,
                                           "The TOML config; without one, a test pattern is served")
                              ->type_name("FILE");
    const CLI::Option* check =
        parser->add_flag("--check")->description("Read the config, try its kernels, and exit")->needs(config);
    parser->add_option("--only", options->only, "Run only these streams and folders of the config")
        ->delimiter(',')
        ->type_name("NAME,...")
        ->needs(config);
    parser->add_option("--control", options->control, "Instead of the config's control")->type_name("SOCKET");
    parser->add_option("--state-dir", options->state_dir, "Instead of the config's state_dir")
        ->type_name("FOLDER");
    parser->add_option("--http", options->http, "Instead of the config's http.listen")->type_name("ADDRESS");
    return {parser, [options, check] {
                if (check->empty()) {
                    serve(*options);
                } else {
                    check_config(*options);
                    std::cout << options->config << " is valid\n";
                }
                return 0;
            }};
}

Command add_worker_command(CLI::App& app) {
    return {app.add_subcommand("worker")->group(""), []() -> int {
                limit_malloc_arenas();
                format_log_for_service();
                run_worker();
            }};
}

Command add_build_command(CLI::App& app) {
    CLI::App* parser = app.add_subcommand("build")->group("");
    const CLI::Option* device = parser->add_option("DEVICE")->required();
    const CLI::Option* source = parser->add_option("SOURCE")->required();
    return {parser, [device, source] {
                build_program(device->as<std::string>(), source->as<std::string>());
                return 0;
            }};
}

} // namespace pixelmill
