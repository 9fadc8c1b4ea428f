// What a config says. config/pixelmill.toml describes every key. Paths are kept as they were written:
// relative ones start at Settings::folder.
#pragma once

#include "compute/device_choice.hpp"

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <vector>

namespace pixelmill {

using Options = std::map<std::string, std::string>;

struct OutputSettings {
    enum class Kind { listen, push, record, device, webhook };

    Kind kind = Kind::listen;
    std::string target; ///< The address, URL, file pattern or device.
    std::string format; ///< Empty to follow the target.
    std::string pixels = "RGBA";
    std::string codec; ///< Empty for the format's default.
    Options options;
    bool audio = true;
    double segment_seconds = 60;
    std::optional<double> keep_hours;
    std::optional<double> keep_megabytes;
    std::string when;            ///< The result that starts its events. Empty for an output that always runs.
    double before = 5;           ///< In seconds.
    std::optional<double> after; ///< In seconds; see `event_rule_of`.

    /// Whether this is a socket in the `frames` or the `shared` format.
    [[nodiscard]] bool sends_frames() const {
        return kind == Kind::listen && (format.empty() || format == "frames" || format == "shared");
    }
    /// Whether this is a socket in one of Pixelmill's own formats, which need no encoder or muxer.
    [[nodiscard]] bool is_direct_socket() const {
        return sends_frames() || (kind == Kind::listen && format == "results");
    }
    /// Whether it asks for the camera's own packets.
    [[nodiscard]] bool copies() const { return codec == "copy"; }
    /// Whether the target goes to libav or curl as it is. The others are checked to be no URLs.
    [[nodiscard]] bool may_hold_url() const { return kind != Kind::listen && kind != Kind::record; }
    bool operator==(const OutputSettings&) const = default;
};

struct InputSettings {
    std::string location;
    std::string format;
    Options options;
    std::string username;
    std::string password;
    std::string password_file;
    std::string transport = "tcp";
    std::string decoder = "auto";
    double timeout_seconds = 5;
    bool loop = false;

    /// NAME, where the location is "stream:NAME".
    [[nodiscard]] std::optional<std::string> parent() const;
    bool operator==(const InputSettings&) const = default;
};

struct StreamSettings {
    InputSettings input;
    std::optional<double> fps;
    std::vector<std::string> filters;
    std::vector<OutputSettings> outputs;
    bool hidden = false; ///< From the viewing token.
    bool operator==(const StreamSettings&) const = default;
};

using StreamsByName = std::map<std::string, StreamSettings>;

std::optional<StreamSettings> entry_of(const StreamsByName& table, const std::string& name);

struct FolderSettings {
    std::string watch;
    std::string output;
    std::vector<std::string> filters;
    std::string ext; ///< With its dot; empty to keep each file's own.
    std::string codec;
    Options options;
    bool audio = true;
    std::optional<double> fps;
    std::optional<double> jobs;
    std::string decoder = "auto";
    bool overwrite = false;
    double settle_seconds = 2;
    double timeout_seconds = 60; ///< For one frame on the device.
    bool operator==(const FolderSettings&) const = default;
};

using FoldersByName = std::map<std::string, FolderSettings>;

struct HttpSettings {
    std::string listen = "127.0.0.1:8790";
    std::string token_file;
    std::string view_token_file; ///< Empty for none.
    bool operator==(const HttpSettings&) const = default;
};

struct MqttSettings {
    std::string url;
    std::string username;
    std::string password;
    // These two are absolute, or empty for none.
    std::filesystem::path password_file;
    std::filesystem::path ca_file;
    std::string prefix = "pixelmill";
    std::string discovery_prefix = "homeassistant"; ///< Empty for no discovery.
    bool pictures = true;
    /// Tells apart the daemons that each run a part of one config. Empty for one that runs all of it.
    std::string part;
    bool operator==(const MqttSettings&) const = default;
};

/// The folder for sockets: the one that systemd gives the service, or else one of the user's own.
std::filesystem::path default_runtime_folder();
std::filesystem::path default_state_folder();

struct Settings {
    std::filesystem::path folder; ///< Of the config file.
    std::string control = default_runtime_folder() / "control.sock";
    std::string state_dir = default_state_folder();
    DeviceChoice device;
    std::optional<HttpSettings> http;
    std::optional<MqttSettings> mqtt;
    StreamsByName streams;
    FoldersByName folders;
    std::optional<double> worker_megabytes;
    std::filesystem::path file; ///< The config itself, if there is one.

    [[nodiscard]] std::filesystem::path state_folder() const {
        return (folder / state_dir).lexically_normal();
    }
};

} // namespace pixelmill
