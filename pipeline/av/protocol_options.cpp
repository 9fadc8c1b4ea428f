#include "av/protocol_options.hpp"

#include "av/libav.hpp"

extern "C" {
#include <libavutil/opt.h>
}

namespace pixelmill {
namespace {

bool is_tls_file_option(const std::string& key) {
    return one_of(key, {"ca_file", "cafile", "cert_file", "key_file"});
}

const AVOption* option_below(const AVClass* type, const std::string& key) {
    return av_opt_find(&type, key.c_str(), nullptr, 0, AV_OPT_SEARCH_CHILDREN | AV_OPT_SEARCH_FAKE_OBJ);
}

} // namespace

bool may_be_secret_option(const std::string& key) {
    if (is_tls_option(key) || option_below(avcodec_get_class(), key) ||
        one_of(key, {"size", "rate", "duration", "framerate", "input_format", "standard", "pix_fmt",
                     "user_agent", "protocol_whitelist", "allowed_extensions"}))
        return false;
    register_devices();
    const AVOption* option = option_below(avformat_get_class(), key);
    return !option || option->type == AV_OPT_TYPE_STRING || option->type == AV_OPT_TYPE_BINARY ||
           option->type == AV_OPT_TYPE_DICT;
}

Tags take_tls_options(Tags& options) {
    Tags taken;
    std::erase_if(options, [&](const auto& option) {
        return is_tls_option(option.first) && taken.insert(option).second;
    });
    return taken;
}

bool is_tls_option(const std::string& key) {
    return is_tls_file_option(key) || one_of(key, {"tls_verify", "verifyhost"});
}

Tags with_tls_files_in(const std::filesystem::path& folder, Tags options) {
    for (auto& [key, value] : options)
        if (is_tls_file_option(key))
            value = folder / value;
    return options;
}

} // namespace pixelmill
