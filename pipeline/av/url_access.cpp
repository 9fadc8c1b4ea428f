#include "av/url_access.hpp"

#include "av/protocol_options.hpp"
#include "av/url.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

extern "C" {
#include <libavutil/opt.h>
}

#include <utility>

namespace pixelmill {
namespace {

/// The runs of letters and digits. A percent escape ends a run, so that a text has the same words whether it
/// is escaped or not.
std::set<std::string> alphanumeric_words(std::string_view text) {
    std::set<std::string> words;
    std::string word;
    for (std::size_t i = 0; i <= text.size(); ++i) {
        if (i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])))
            word += text[i];
        else if (!word.empty())
            words.insert(std::exchange(word, {}));
        if (i + 2 < text.size() && text[i] == '%')
            i += 2;
    }
    return words;
}

bool rtsp_takes_tls_options() {
    const AVClass* type = av_find_input_format("rtsp")->priv_class;
    return av_opt_find(&type, "tls_verify", nullptr, 0, AV_OPT_SEARCH_FAKE_OBJ) != nullptr;
}

} // namespace

UrlAccess::UrlAccess(const std::string& location, Tags options, Direction direction)
    : direction_(direction), tls_(take_tls_options(options)) {
    const std::optional<Url> url = Url::parse(location);
    // When we are the server, verifying would demand a certificate from each client.
    const bool server = options.contains("listen") || (url && url->has_parameter("listen"));
    std::string& verify = tls_.try_emplace("tls_verify", server ? "0" : "1").first->second;
    verify = one_of(verify, {"0", "false"}) ? "0" : "1";
    if (!url || url->scheme() == "file")
        return;

    remote_ = true;
    secret_words_ = alphanumeric_words(url->secrets());
    for (const auto& [key, value] : options)
        if (may_be_secret_option(key))
            secret_words_.merge(alphanumeric_words(value));

    if (verify == "0" || !url->scheme().starts_with("rtsp"))
        return;
    awaits_set_up_ = url->scheme() == "rtsps" && !rtsp_takes_tls_options();
    const bool tunnel = options["rtsp_transport"].find("https") != std::string::npos;
    if (tunnel || (awaits_set_up_ && options.contains("protocol_whitelist")))
        throw UsageError(
            "FFmpeg cannot verify the certificate of {} with {}; leave that out, or set tls_verify=0",
            url->shown(), tunnel ? "rtsp_transport=https" : "protocol_whitelist");
}

Tags UrlAccess::with_tls(Tags options) const {
    for (const auto& [key, value] : tls_)
        options[key] = value;
    return options;
}

void UrlAccess::attach(AVFormatContext& context) {
    context.opaque = this;
    libav_open_ = std::exchange(context.io_open, open_nested);
}

int UrlAccess::open_nested(AVFormatContext* context, AVIOContext** io, const char* url, int flags,
                           AVDictionary** options) {
    auto& access = *static_cast<UrlAccess*>(context->opaque);
    Dictionary none({});
    if (!options)
        options = none.address();
    for (const auto& [key, value] : access.tls_)
        if (const int result = av_dict_set(options, key.c_str(), value.c_str(), 0); result < 0)
            return result;
    const int result = access.libav_open_(context, io, url, flags, options);
    if (result < 0 && flags & AVIO_FLAG_WRITE)
        access.write_failure_ = result;
    return result;
}

void UrlAccess::require_verified() const {
    if (awaits_set_up_)
        throw Error("this FFmpeg cannot verify the certificates of rtsps servers; tls_verify=0 does without");
}

void UrlAccess::set_up_connection(void* sender) {
    const AVClass* type = sender ? *static_cast<const AVClass**>(sender) : nullptr;
    if (!type || std::string_view(type->class_name) != "URLContext" ||
        std::string_view(type->item_name(sender)) != "tls")
        return;
    for (const auto& [key, value] : tls_)
        if (av_opt_set(sender, key.c_str(), value.c_str(), AV_OPT_SEARCH_CHILDREN) >= 0 &&
            key == "tls_verify")
            awaits_set_up_ = false;
}

bool UrlAccess::hides(std::string_view text) const {
    // These characters mark a path, query or cookie. The server may have made it, so its words are unknown.
    return remote_ && (text.find_first_of("/?=&") != std::string_view::npos ||
                       std::ranges::any_of(alphanumeric_words(text), [&](const std::string& word) {
                           return secret_words_.contains(word);
                       }));
}

void UrlAccess::note_refused_certificate(std::string_view reason) {
    refused_certificate_ = fmt::format("the TLS certificate is not trusted ({}); to trust it, set ca_file to "
                                       "a copy of it and verifyhost to the name in it, in {}",
                                       reason,
                                       direction_ == Direction::input ? "input_options or with --input-option"
                                                                      : "the output's options or with -x");
}

} // namespace pixelmill
