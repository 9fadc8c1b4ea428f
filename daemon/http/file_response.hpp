#pragma once

#include "daemon/http/http.hpp"

namespace pixelmill {

/// Sends a file in pieces, or the part of it that the request's Range header asks for. Of a file that grows,
/// it sends what is there now. Throws Error.
HttpResponse file_response(const HttpRequest& request, const std::filesystem::path& path,
                           const std::string& content_type);

} // namespace pixelmill
