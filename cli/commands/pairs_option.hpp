#pragma once

#include <CLI/App.hpp>

#include <map>

namespace pixelmill {

/// Declares an option that takes KEY=VALUE, and may be repeated.
inline void add_pairs_option(CLI::App& parser, const std::string& name,
                             std::map<std::string, std::string>& pairs, const std::string& help) {
    const auto store = [name, &pairs](const std::vector<std::string>& words) {
        for (const std::string& word : words) {
            const std::size_t sign = word.find('=');
            if (sign == 0 || sign == std::string::npos)
                throw CLI::ValidationError(name, "expected KEY=VALUE"); // The word may be a secret.
            pairs[word.substr(0, sign)] = word.substr(sign + 1);
        }
    };
    parser.add_option_function<std::vector<std::string>>(name, store, help)
        ->allow_extra_args(false)
        ->option_text("KEY=VALUE");
}

} // namespace pixelmill
