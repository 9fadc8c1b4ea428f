#include "daemon/supervisor/serve.hpp"

#include "av/input/input.hpp"
#include "av/input/subtitle_file.hpp"
#include "config/config_file.hpp"
#include "core/machine.hpp"
#include "daemon/supervisor/daemon.hpp"
#include "daemon/supervisor/systemd.hpp"
#include "daemon/supervisor/this_process.hpp"
#include "filter/check/trial.hpp"
#include "filter/check/validation.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/parse/shell_words.hpp"

#include <malloc.h>
#include <sys/resource.h>

namespace pixelmill {
namespace {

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

/// A kernel file is not part of the config: if it is broken or gone, that stops its own stream and no other.
void check_built_in_filter(const std::string& text, const Settings& settings) {
    std::string_view words = text;
    if (!take_shell_word(words).ends_with(".cl"))
        std::ignore = Filter::parse(text, settings.folder);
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

/// Every reader takes one, and the usual soft limit is 1024.
void allow_many_descriptors() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
    setrlimit(RLIMIT_NOFILE, &limit);
}

} // namespace

void serve(const ServeOptions& options) {
    // Threads come and go, and each of malloc's arenas (by default eight a core) keeps what it once needed.
    mallopt(M_ARENA_MAX, usable_cores());
    Signals signals(Signals::Role::daemon);
    format_log_for_service();
    allow_many_descriptors();
    const Settings settings = settings_for(options, check_built_in_filter);
    const std::string token = options.config.empty() ? fresh_token() : "";
    Daemon daemon(
        settings, [&] { return settings_for(options, check_built_in_filter); }, token);
    if (options.config.empty())
        print_directions(settings, token);
    daemon.run(signals);
}

void check_config(const ServeOptions& options) {
    std::optional<Engine> engine; // Only users' kernels need the device.
    const Settings config = settings_for(options, [&](const std::string& text, const Settings& settings) {
        const Filter filter = Filter::parse(text, settings.folder);
        validate_chain({filter}, load_picture);
        if (!filter.file().built_in)
            validate_kernels(engine ? *engine
                                    : engine.emplace(settings.device, load_picture, own_trial_command()),
                             {filter});
    });

    const auto validate_chains = [&](const auto& tables, std::string_view kind,
                                     const SubtitleLoader& subtitle_loader) {
        for (const auto& [name, table] : tables) {
            Chain chain;
            for (const std::string& text : table.filters)
                chain.push_back(Filter::parse(text, config.folder));
            try {
                validate_chain(chain, load_picture, subtitle_loader);
            } catch (const UsageError& error) {
                throw UsageError("{}: {}.{}.filters: {}", options.config, kind, name, error.what());
            }
        }
    };
    validate_chains(config.streams, "streams", load_subtitles);
    validate_chains(config.folders, "folders", [](const SubtitleChoice& choice) {
        return choice.file.empty() ? std::make_shared<const Subtitles>()
                                   : load_subtitles(choice); // No input yet.
    });
}

} // namespace pixelmill
