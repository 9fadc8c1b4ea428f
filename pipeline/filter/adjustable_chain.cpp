#include "filter/adjustable_chain.hpp"

#include "core/error.hpp"
#include "filter/check/trial.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/preset.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

bool takes_value(const Filter& filter, const std::string& key) {
    const FilterFile& file = filter.file();
    return file.parameter(key) || (!file.built_in && file.has_argument(key, filter.setting("kernel")));
}

bool takes_as_float(const Filter& filter, const std::string& key) {
    const auto has_it = [&](const Outline::Function& function) {
        return function.is_entry && std::ranges::any_of(function.signature, [&](const Argument& argument) {
                   return argument.name == key && argument.space == Argument::Space::value &&
                          argument.type.starts_with("float");
               });
    };
    const Parameter* declared = filter.file().parameter(key);
    return declared ? declared->kind == Parameter::Kind::number || declared->kind == Parameter::Kind::colour
                    : std::ranges::any_of(filter.file().outline.functions, has_it);
}

} // namespace

Chain filters_from(const std::string& text, const Filter::Values& values) {
    if (is_preset(text) && !values.empty())
        throw UsageError("a preset takes no values");
    if (is_preset(text))
        return parse_chain({text});
    if (names_a_filter(text) || text.find('{') == std::string::npos)
        return {Filter::parse(text, {}, values)};
    const std::string name = "kernel";
    return {
        Filter(name, std::make_shared<FilterFile>(SourceText::from_text(name, text), false)).with(values)};
}

Chain AdjustableChain::with(const Filter::Values& values) {
    Chain chain = chain_;
    for (const auto& [key, value] : values) {
        bool taken = false;
        for (Filter& filter : chain) {
            if (takes_value(filter, key)) {
                filter = filter.with(key, value);
                taken = true;
            }
        }
        if (!taken)
            throw UsageError("no filter of the chain has a parameter '{}'", key);
    }
    for (std::size_t position = 0; position < chain.size(); ++position)
        if (!chain[position].file().built_in)
            validate(position, chain[position]);
    return chain;
}

void AdjustableChain::validate(std::size_t position, const Filter& filter) {
    for (const std::string& key : filter.keys())
        if (!filter.value(key))
            throw UsageError("{}: give {}= a value", filter.name(), key);

    std::pair subject(position, filter.given());
    std::erase_if(subject.second, [&](const auto& value) { return takes_as_float(filter, value.first); });
    const auto known = tried_.find(subject);
    if (known == tried_.end())
        require_no_faults(engine_, filter,
                          tried_.emplace(subject, require_passed_trial(engine_, filter)).first->second);
    else if (known->second.depends_on_size)
        require_no_faults(engine_, filter, known->second);
}

} // namespace pixelmill
