// A stream's settings leave the daemon with *** in place of each secret. Settings that still hold ***
// are refused when they come back, since they would describe another camera, or none.
#pragma once

#include "config/field.hpp"
#include "config/settings.hpp"
#include "filter/filter.hpp"

namespace pixelmill {

/// The settings with *** for the password, for the account and the path of each URL, and for each option
/// that may be a secret.
StreamSettings without_secrets(StreamSettings settings);

/// A filter's text with *** for the account and the path of each URL in it.
std::string without_secrets(const std::string& filter);
/// The same for a filter's values.
Filter::Values values_without_secrets(const Filter& filter);

/// For a filter that a client sends back as it was shown: the one of `current` that it was made from. Any
/// other text is returned as it is. Throws UsageError if that still has *** for a secret.
std::string with_secrets_restored(const std::string& filter, const std::vector<std::string>& current);

/// Throws UsageError if a value of a filter, or of a stream's table, has *** for a secret.
void refuse_redacted_value(const std::string& value);

/// Throws UsageError, naming the key, if a stream's table has *** for a secret. Call it after
/// `read_stream` has accepted the table.
void refuse_redacted_secrets(const Field& table);

} // namespace pixelmill
