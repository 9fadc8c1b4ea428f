// A stream's settings leave the daemon with *** in place of each secret. Settings that still hold such a gap
// are refused when they come back, since they would describe another camera, or none.
#pragma once

#include "config/field.hpp"
#include "config/settings.hpp"

namespace pixelmill {

/// The settings with a gap for the password, for the account and the path of each URL, and for each option
/// that may be a secret.
StreamSettings without_secrets(StreamSettings settings);

/// Throws UsageError, naming the key, if a stream's table holds a gap. The table's form must have been
/// checked.
void refuse_secret_gaps(const Field& table);

} // namespace pixelmill
