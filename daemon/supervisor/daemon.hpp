// The threads of the daemon's own process. For those of a worker, see workers/worker_stream.hpp.
//
//   main          starts everything; then reloads on SIGHUP and polls the kernel files
//   signals       waits for signals, and ends the process if the others do not
//   watchdog      notifies systemd
//   workers       one makes the round of all streams; two for each worker watch it and send it commands
//   network       accepts connections and writes to readers (a few, shared by all streams)
//   HTTP          one reads and writes all connections, and three small pools run the handlers
//   folders       scans the watched folders, and waits for the process that filters a file
//   events        one each stores them, takes their pictures and speaks MQTT (see events/event_hub.hpp)
//   per stream    one reads the input, one takes the frames from the worker, one runs each encoder, and
//                 one writes each push, recording or webhook
#pragma once

#include "daemon/events/event_pictures.hpp"
#include "daemon/folders/watched_folder.hpp"
#include "daemon/http/api/access.hpp"
#include "daemon/http/http_server.hpp"
#include "daemon/state/key_store.hpp"
#include "daemon/supervisor/signals.hpp"
#include "daemon/supervisor/supervisor.hpp"
#include "daemon/supervisor/watchdog.hpp"

namespace pixelmill {

class Daemon {
public:
    /// Reads the config as it is now. Throws UsageError.
    using ConfigReader = std::function<Settings()>;

    /// Opens the sockets, and starts the workers and the streams. `token` is used if the config names no
    /// token file. Throws Error.
    Daemon(const Settings& settings, ConfigReader read_config, std::string token = {});

    /// Returns after a signal to stop.
    void run(Signals& signals);

    // The rest is thread-safe.
    /// If it throws, the streams and folders are unchanged.
    void reload();
    /// Why the last reload failed, if it did.
    [[nodiscard]] std::string config_error() const;
    [[nodiscard]] bool healthy() const { return watchdog_.healthy(); }
    [[nodiscard]] const std::string& device_name() const { return workers_.device().device_name; }
    [[nodiscard]] Supervisor& supervisor() { return supervisor_; }
    [[nodiscard]] EventHub& events() { return events_; }
    [[nodiscard]] const Tokens& tokens() const { return tokens_; }
    [[nodiscard]] KeyStore& keys() { return keys_; }
    [[nodiscard]] const WatchedFolders& folders() const { return folders_; }

private:
    void read_tokens(const Settings& settings);
    void apply_config();
    void report_streams_to_mqtt(bool stopping);
    void report_config(const std::string& error);

    const Settings started_with_;
    const ConfigReader read_config_;
    const std::string token_;
    Tokens tokens_;
    std::mutex reloading_;
    mutable std::mutex mutex_;
    std::string config_error_;

    Network network_;
    // Opened first, so that a second daemon fails before it touches the state.
    std::shared_ptr<Listener> control_listener_;
    std::shared_ptr<Listener> http_listener_;
    KeyStore keys_{started_with_.state_folder() / "keys"};
    CrashLog crash_log_;
    WorkerPool workers_;
    EventHub events_{started_with_};
    Supervisor supervisor_;
    EventPictures event_pictures_;
    Watchdog watchdog_;
    WatchedFolders folders_;
    HttpServer http_;
};

} // namespace pixelmill
