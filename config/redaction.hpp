// A stream's settings leave the daemon with *** in place of each secret. Settings that still hold ***
// are refused when they come back, since they would describe another camera, or none.
#pragma once

#include "config/field.hpp"
#include "config/settings.hpp"

namespace pixelmill {

/// The settings with *** for the password, for the account and the path of each URL, and for each option
/// that may be a secret.
StreamSettings without_secrets(StreamSettings settings);

/// Throws UsageError, naming the key, if a stream's table has *** for a secret. Call it after
/// `read_stream` has accepted the table.
void refuse_redacted_secrets(const Field& table);

} // namespace pixelmill
