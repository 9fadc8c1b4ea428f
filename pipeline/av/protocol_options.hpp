// What is known about the options of an input or output by their names.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace pixelmill {

/// Whether the value of an input's or an encoder's option may be a secret. That holds for every option of a
/// protocol or format that takes free text, and for every unknown one, apart from a few that are known to be
/// harmless.
bool may_be_secret_option(const std::string& key);

/// Whether this option sets up TLS: ca_file, verifyhost, tls_verify, cert_file or key_file.
bool is_tls_option(const std::string& key);

/// Removes the options that set up TLS from `options`, and returns them.
std::map<std::string, std::string> take_tls_options(std::map<std::string, std::string>& options);

/// `options`, with the relative paths of certificates and keys starting at `folder`.
std::map<std::string, std::string> with_tls_files_in(const std::filesystem::path& folder,
                                                     std::map<std::string, std::string> options);

} // namespace pixelmill
