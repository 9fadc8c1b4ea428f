#include "daemon/supervisor/daemon.hpp"

#include "config/config_file.hpp"
#include "daemon/http/api/api.hpp"
#include "filter/dependencies.hpp"

#include <spdlog/spdlog.h>
#include <systemd/sd-daemon.h>

#include <malloc.h>

namespace pixelmill {
namespace {

/// Refreshes a stream when a kernel, LUT or picture of its chain has been saved. It polls, which works
/// however an editor replaces a file, and on any file system.
class FileWatch {
public:
    /// Relative paths start at `folder`.
    FileWatch(Supervisor& supervisor, std::filesystem::path folder)
        : supervisor_(supervisor), folder_(std::move(folder)) {}

    /// A changed file is read once it is the same at two calls in a row, so that it is not half written.
    void poll() {
        // A fault may also go away by itself: a port is freed, or a trial had timed out on a busy machine.
        const bool retry = Clock::now() >= retry_at_;
        if (retry)
            retry_at_ = Clock::now() + retry_interval;
        std::map<std::string, Seen> seen;
        for (const auto& [name, stream] : supervisor_.streams()) {
            const Seen before = seen_[name];
            Seen now{.state = state_of_files(stream->loaded()->files(folder_)), .read = before.read};
            const bool saved = now.state == before.state && std::exchange(now.read, now.state) != now.state;
            if (saved || (retry && !stream->loaded()->fault.empty()))
                supervisor_.refresh(name);
            seen[name] = now;
        }
        seen_ = std::move(seen);
    }

private:
    static constexpr Time retry_interval = std::chrono::seconds(30);

    struct Seen {
        std::string state;
        std::string read; ///< The state at the last refresh.
    };

    Supervisor& supervisor_;
    const std::filesystem::path folder_;
    std::map<std::string, Seen> seen_;
    Clock::time_point retry_at_ = Clock::now() + retry_interval;
};

constexpr Time housekeeping_interval = std::chrono::milliseconds(100);
constexpr unsigned rounds_between_trims = 50;

/// See sd_notify(3). Outside a systemd service it has no effect.
void notify_systemd(const std::string& state) {
    sd_notify(0, state.c_str());
}

/// The files that hold tokens, passwords, keys or stored pictures.
std::vector<std::filesystem::path> secret_files_of(const Settings& settings) {
    std::vector<std::filesystem::path> files;
    const auto add = [&](const std::filesystem::path& file) {
        if (!file.empty())
            files.push_back(settings.folder / file);
    };
    add(settings.file);
    for (const char* folder : {"streams", "keys", "events"})
        add(settings.state_folder() / folder);
    if (settings.http) {
        add(settings.http->token_file);
        add(settings.http->view_token_file);
    }
    if (settings.mqtt)
        add(settings.mqtt->password_file);
    const auto add_tls_key = [&](const Options& options) {
        if (options.contains("key_file"))
            add(options.at("key_file"));
    };
    for (const auto& [name, stream] : settings.streams) {
        add(stream.input.password_file);
        add_tls_key(stream.input.options);
        for (const OutputSettings& output : stream.outputs)
            add_tls_key(output.options);
    }
    return files;
}

auto keys_needing_restart(const Settings& settings) {
    return std::tuple(settings.control, settings.state_dir, settings.device.device, settings.device.storage,
                      settings.http ? settings.http->listen : "");
}

} // namespace

Daemon::Daemon(const Settings& settings, ConfigReader read_config, std::string token)
    : started_with_(settings), read_config_(std::move(read_config)), token_(std::move(token)),
      control_listener_(network_.listen(Address::parse(settings.control, settings.folder))),
      http_listener_(settings.http ? network_.listen(Address::parse(settings.http->listen, settings.folder))
                                   : nullptr),
      crash_log_(settings.state_folder() / "crashes"),
      workers_({settings.device, settings.worker_megabytes, secret_files_of(settings)}),
      supervisor_(workers_, network_, events_, crash_log_, settings),
      event_pictures_(events_,
                      [this](const std::string& name, PreviewOptions options) {
                          const auto stream = supervisor_.find(name);
                          return EventPictures::StreamView{stream->preview(options), stream->hidden()};
                      }),
      watchdog_(network_, workers_), folders_(settings) {
    read_tokens(settings);
    http_.serve(control_listener_, [this](const HttpRequest& request) {
        return dispatch_request(*this, request, {Access::control});
    });
    if (http_listener_)
        http_.serve(http_listener_, [this](const HttpRequest& request) {
            return dispatch_request(*this, request, grant_for(request, tokens_, keys_));
        });
}

void Daemon::run(Signals& signals) {
    const std::stop_token stop = signals.stop();
    // This runs on the signals' thread, because the main thread may be waiting for a trial.
    const std::stop_callback finish(stop, [this] {
        notify_systemd("STOPPING=1");
        for (const auto& [name, stream] : supervisor_.streams())
            stream->finish_outputs();
    });
    spdlog::info("ready, on {}", device_name());
    notify_systemd("READY=1\nSTATUS=Running on " + device_name());

    FileWatch files(supervisor_, started_with_.folder);
    for (unsigned round = 1; sleep_for(housekeeping_interval, stop); ++round) {
        try {
            if (signals.take_hangup())
                reload();
        } catch (const std::exception&) { // It has been reported.
        }
        files.poll();
        for (const auto& [name, stream] : supervisor_.streams()) {
            stream->housekeep();
            if (stream->status().runner.at_fault)
                supervisor_.disable_if_at_fault(name);
        }
        report_streams_to_mqtt(false);
        if (round % rounds_between_trims == 0)
            malloc_trim(0); // Returns the memory that closed connections and codecs have freed.
    }
    report_streams_to_mqtt(true);
}

void Daemon::report_streams_to_mqtt(bool stopping) {
    if (!events_.mqtt().status())
        return;
    MqttReporter::Streams streams;
    for (const auto& [name, stream] : supervisor_.streams())
        streams[name] = {.live = !stopping && stream->status().state() == "live",
                         .pictures = !stream->hidden().stop_requested(),
                         .results = stream->event_results()};
    events_.mqtt().set_streams(std::move(streams));
}

void Daemon::reload() {
    const std::scoped_lock lock(reloading_);
    const auto now = std::chrono::duration_cast<std::chrono::microseconds>(Clock::now().time_since_epoch());
    notify_systemd(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now.count()));
    try {
        apply_config();
    } catch (const std::exception& error) {
        report_config(error.what());
        throw;
    }
    report_config({});
}

void Daemon::apply_config() {
    const Settings settings = read_config_();
    read_tokens(settings); // First, so that no mistake in a stream keeps a withdrawn token valid.
    workers_.set_limits(settings.worker_megabytes, secret_files_of(settings));
    if (keys_needing_restart(settings) != keys_needing_restart(started_with_))
        spdlog::warn("changes to control, state_dir, device, storage and http.listen apply after a restart");
    const FoldersByName before = supervisor_.folders();
    for (const auto& [name, folder] : settings.folders) {
        try {
            if (!before.contains(name) || before.at(name) != folder)
                supervisor_.loader().load({.filters = folder.filters});
        } catch (const UsageError& error) {
            throw UsageError("{}: {}", name, error.what());
        }
    }
    supervisor_.reload(settings, [&] { folders_.update(settings.folders); });
    events_.mqtt().configure(settings.mqtt);
}

void Daemon::read_tokens(const Settings& settings) {
    const HttpSettings http = settings.http.value_or(HttpSettings{});
    const auto token_in = [&](const std::string& file, const std::string& otherwise) {
        return file.empty() ? otherwise : read_token(settings.folder / file);
    };
    tokens_.set(token_in(http.token_file, token_), token_in(http.view_token_file, {}));
}

void Daemon::report_config(const std::string& error) {
    if (error.empty())
        spdlog::info("reloaded");
    else
        spdlog::error("cannot reload: {}; what was running runs on", error);
    notify_systemd(fmt::format("READY=1\nSTATUS=Running on {}{}", device_name(),
                               error.empty() ? "" : "; the last reload failed"));
    const std::scoped_lock lock(mutex_);
    config_error_ = error;
}

std::string Daemon::config_error() const {
    const std::scoped_lock lock(mutex_);
    return config_error_;
}

} // namespace pixelmill
