#pragma once

#include "core/url_text.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace pixelmill {

/// Stands for a secret that has been left out, in a message or in a stream's settings.
inline constexpr std::string_view redaction_mark = "***";

/// The address of a camera or server. Any part of it but the scheme, host and port may be a secret, so only
/// those are ever shown. libav's own splitter finds them: the host that is shown is the host that libav
/// connects to, and a password may hold every unescaped character that libav allows there.
class Url {
public:
    /// Nothing if `location` does not begin with SCHEME://. Throws UsageError, which repeats nothing of the
    /// text, if the host or port is malformed, or might be a piece of a password.
    static std::optional<Url> parse(std::string_view location);

    /// In lower case.
    [[nodiscard]] const std::string& scheme() const { return scheme_; }
    /// Without the brackets of an IPv6 address.
    [[nodiscard]] const std::string& host() const { return host_; }
    [[nodiscard]] std::optional<int> port() const { return port_ < 0 ? std::nullopt : std::optional(port_); }
    /// "rtsp://camera:554". A file:// URL is shown whole.
    [[nodiscard]] std::string shown() const;
    /// "rtsp://***@camera:554/***": with `redaction_mark` for each part that `shown` leaves out.
    [[nodiscard]] std::string redacted() const;
    /// Whether it still holds a `redaction_mark` from `redacted`.
    [[nodiscard]] bool is_redacted() const;

    /// The whole URL, for libav alone.
    [[nodiscard]] std::string with_secrets() const;
    /// What `shown` leaves out, as one text.
    [[nodiscard]] std::string secrets() const { return account_ + path_; }
    /// Whether the query has this key.
    [[nodiscard]] bool has_parameter(const char* key) const;

    /// Replaces the user name and password. They are escaped here, so any characters work.
    void set_account(std::string_view username, std::string_view password);

private:
    Url() = default;

    std::string scheme_;
    std::string account_;       ///< With its at sign.
    std::string host_and_port_; ///< As they were written.
    std::string host_;
    int port_ = -1;
    std::string path_; ///< With the query and the fragment.
};

/// How to name an input or output in a message or status: a URL by its scheme, host and port, a malformed or
/// mistyped URL by none of its text, and anything else as it is.
std::string shown_location(std::string_view location);

} // namespace pixelmill
