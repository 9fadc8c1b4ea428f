#pragma once

#include "config/settings.hpp"
#include "daemon/http/http.hpp"

namespace pixelmill {

/// What `pixelmill ctl` does, through the API on the control socket. Each call throws UsageError for what the
/// daemon takes for a mistake, and Error for any other failure.
class Client {
public:
    /// Without a path: the user's own daemon if there is one, or else the system's.
    explicit Client(const std::string& socket);

    /// Of all streams and folders, or of the stream `name`. For people, or as JSON.
    [[nodiscard]] std::string status(const std::string& name, bool json) const;
    /// `filter` is a place in the chain or a name, and each assignment is KEY=VALUE.
    void set(const std::string& name, const std::string& filter,
             const std::vector<std::string>& assignments) const;
    /// Relative paths start at the current folder.
    void add(const std::string& name, StreamSettings settings, bool replace) const;
    void remove(const std::string& name) const;
    void restart(const std::string& name) const;
    void revert(const std::string& name) const;
    void reload() const;
    /// To a .jpg or .png file, or as JPEG to standard output for "-".
    void snapshot(const std::string& name, const std::filesystem::path& file, std::optional<int> width) const;

private:
    std::string ask(const HttpRequest& request) const;
    [[nodiscard]] std::size_t place_of(const std::string& name, const std::string& filter) const;

    std::filesystem::path socket_;
};

} // namespace pixelmill
