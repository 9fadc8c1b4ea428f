// A stream's table has the same keys in the config, the API and the stored state.
#pragma once

#include "config/field.hpp"
#include "config/settings.hpp"

#include <set>

namespace pixelmill {

inline constexpr std::size_t max_streams = 256;
inline constexpr std::size_t max_filters = 64;

/// Names become file names, URL segments and metric labels. Throws UsageError.
void require_name(std::string_view name);

/// The key that holds an output's target.
const std::string& key_of(OutputSettings::Kind kind);
const std::vector<std::string>& stream_keys();

// The keys that a folder's table has too.
std::vector<std::string> read_filters(const Field& table);
std::optional<double> read_fps(const Field& table);

/// Checks the table's form. It opens no file. Throws UsageError.
StreamSettings read_stream(const Field& table);

/// What `read_stream` reads back, without the keys that have their default. It holds the passwords.
nlohmann::json write_stream(const StreamSettings& stream);

/// The streams that a stream reads: as its input, and as side inputs of its filters.
std::vector<std::string> parents_of(const StreamSettings& stream);
/// Those, and all that they read in turn.
std::set<std::string> ancestors_of(const StreamsByName& streams, const std::string& name);

/// Throws UsageError unless the streams that `name` reads exist, and none of them reads it.
void require_real_input(const StreamsByName& streams, const std::string& name);

/// The names, ordered so that each stream comes after those that it reads.
std::vector<std::string> parents_first(const StreamsByName& streams);

/// Notices two outputs that would use the same socket, files, URL or device.
class TargetClaims {
public:
    /// Starts with the daemon's own sockets.
    explicit TargetClaims(const Settings& settings);
    /// Throws UsageError.
    void claim(const std::string& stream, const OutputSettings& output);

private:
    void claim(const std::string& target, const std::string& owner);

    std::filesystem::path folder_;
    std::map<std::string, std::string> owners_;
};

} // namespace pixelmill
