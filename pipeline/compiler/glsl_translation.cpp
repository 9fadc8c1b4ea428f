#include "compiler/glsl_translation.hpp"

#include "core/json.hpp"

namespace pixelmill {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GlslTable, size, linear, border)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GlslTexture, picture, table, components, same_size_as, upside_down)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GlslPass, source, threads, textures, picture)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GlslRequest, passes, needed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TranslatedKernel, code, arguments)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TranslatedPass, kernel, shared_words, phases, error, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GlslTranslation, passes, components)

std::string to_json_text(const GlslRequest& request) {
    return json_text(request);
}

std::string to_json_text(const GlslTranslation& translation) {
    return json_text(translation);
}

GlslRequest parse_glsl_request(const std::string& json) {
    return nlohmann::json::parse(json);
}

GlslTranslation parse_glsl_translation(const std::string& json) {
    return nlohmann::json::parse(json);
}

} // namespace pixelmill
