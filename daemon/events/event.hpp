#pragma once

#include <nlohmann/json_fwd.hpp>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace pixelmill {

using Date = std::chrono::system_clock::time_point;

/// Later events have higher numbers, also after a restart.
using EventId = std::int64_t;

/// The fingerprints of the masks that a stream's pictures have passed. See Supervisor::masks_of.
using MaskSet = std::set<std::string>;

/// A file that was recorded during an event.
struct Clip {
    int number = 0; ///< Within its event. It stays the same when earlier clips are deleted.
    std::filesystem::path file;
    /// The folder above all files of the recording. While it is missing, the disk is taken to be unmounted.
    std::filesystem::path root;
    Date start; ///< Of its first picture.
};

/// A time during which one result of a stream was not 0.
struct Event {
    enum class Picture { pending, stored, none };

    EventId id = 0;
    std::string stream;
    std::string result;
    Date start;
    std::optional<Date> end; ///< Nothing while it lasts.
    double peak = 0;         ///< The largest magnitude of the result's numbers.
    MaskSet masks;           ///< Those that were in force all through it.
    Picture picture = Picture::pending;
    std::vector<Clip> clips;
};

/// As the API, MQTT and webhooks show it. `query` is appended to the addresses of its picture and clips.
nlohmann::json describe_event(const Event& event, std::string_view query = {});

/// As it is kept in `state_dir`.
nlohmann::json write_event(const Event& event);
/// The inverse of `write_event`, apart from `picture`. Throws Error.
Event read_event(const nlohmann::json& stored);

} // namespace pixelmill
