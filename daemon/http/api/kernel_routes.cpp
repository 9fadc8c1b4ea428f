#include "core/files.hpp"
#include "core/fingerprint.hpp"
#include "core/text.hpp"
#include "daemon/http/api/call.hpp"
#include "filter/parse/catalogue.hpp"
#include "filter/parse/shell_words.hpp"

#include <nlohmann/json.hpp>

#include <charconv>

namespace pixelmill::api {
namespace {

std::filesystem::path saved_kernel(const Call& call) {
    std::filesystem::path path = call.supervisor().kernels().path_of(call.name());
    if (!exists(path))
        throw NotFound("there is no kernel '{}'", call.name());
    return path;
}

/// Empty if there is no such kernel.
std::string etag_of(const std::filesystem::path& path) {
    return exists(path) ? fingerprint_of(read_file(path, KernelStore::max_bytes)) : "";
}

nlohmann::json describe_kernel(const Call& call, const std::filesystem::path& path) {
    nlohmann::json kernel{{"name", path.stem().string()}, {"error", ""}};
    try {
        kernel.update(describe_filter(path.stem(), *FilterFile::find(path)));
    } catch (const Error& error) { // Someone has edited the file.
        kernel["error"] = error.what();
    }
    kernel["filter"] = shell_quoted(path.native());
    const KernelUsers users = call.supervisor().users_of(path);
    kernel["streams"] = users.streams;
    kernel["folders"] = nlohmann::json::array();
    for (const auto& [folder, indices] : users.folders)
        kernel["folders"].push_back(folder);
    return kernel;
}

/// Takes "NUMBER:" from the start of `text`. 0 if it is not there.
int take_position(std::string_view& text) {
    int number = 0;
    const char* end = std::from_chars(text.begin(), text.end(), number).ptr;
    if (end != text.begin())
        text = {end == text.end() ? end : end + 1, text.end()};
    return number;
}

/// The lines of a message that say FILE:LINE[:COLUMN]: something.
nlohmann::json problems_in(std::string_view message, const std::filesystem::path& path) {
    const std::string mark = path.filename().string() + ':';
    auto problems = nlohmann::json::array();
    for (const std::string_view line : split(message, '\n')) {
        for (auto at = line.find(mark); at != std::string_view::npos; at = line.find(mark, at + 1)) {
            std::string_view rest = line.substr(at + mark.size());
            if (const int number = take_position(rest); number > 0) {
                const int column = take_position(rest);
                problems.push_back({{"line", number}, {"column", column}, {"message", trimmed(rest)}});
                break;
            }
        }
    }
    return problems;
}

} // namespace

HttpResponse get_built_in_filters(const Call& /*call*/) {
    return json_response(describe_built_in_filters());
}

HttpResponse get_built_in_source(const Call& call) {
    if (std::ranges::count(built_in_filters(), call.name()) == 0)
        throw NotFound("there is no filter '{}'", call.name());
    const auto file = FilterFile::find(call.name());
    return text_response(file->source.files.at(file->source.name));
}

HttpResponse get_kernels(const Call& call) {
    const KernelStore& store = call.supervisor().kernels();
    auto list = nlohmann::json::array();
    for (const std::string& name : store.names())
        list.push_back(describe_kernel(call, store.path_of(name)));
    return json_response(list);
}

HttpResponse get_kernel(const Call& call) {
    // During a trial, the file holds a text that may yet fail.
    const auto claim = call.supervisor().claim_kernel(call.name());
    const std::filesystem::path path = saved_kernel(call);
    return with_etag(text_response(read_text_file(path, max_http_body_bytes)), etag_of(path));
}

HttpResponse put_kernel(const Call& call) {
    const std::filesystem::path path = call.supervisor().kernels().path_of(call.name());
    const auto claim = call.supervisor().claim_kernel(call.name());
    call.require_conditions("kernel", etag_of(path));
    try {
        const auto warnings = call.supervisor().save_kernel(call.name(), call.request.body);
        nlohmann::json kernel = describe_kernel(call, path);
        kernel["warnings"] = warnings;
        return with_etag(json_response(kernel), etag_of(path));
    } catch (const UsageError& error) {
        return json_response({{"error", error.what()}, {"problems", problems_in(error.what(), path)}}, 400);
    }
}

HttpResponse delete_kernel(const Call& call) {
    const auto claim = call.supervisor().claim_kernel(call.name());
    call.require_conditions("kernel", etag_of(saved_kernel(call)));
    call.supervisor().remove_kernel(call.name());
    return {.status = 204};
}

} // namespace pixelmill::api
