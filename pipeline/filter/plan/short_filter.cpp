#include "filter/plan/short_filter.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace pixelmill {
namespace {

const Signature& signature_of(const Filter& filter, const FilterSetup::Pass& pass) {
    const Outline::Function* function = filter.file().outline.function(pass.function);
    if (!function)
        throw UsageError("the function '{}' is missing", pass.function);
    return function->signature;
}

class ShortFilter {
public:
    ShortFilter(PlanBuilder& builder, const Filter& filter, const FilterSetup& setup, Size input)
        : builder_(builder), filter_(filter), setup_(setup), arguments_(builder, filter, setup),
          layout_(builder.working_layout()), size_(input) {}

    void add() {
        for (const FilterSetup::Pass& pass : setup_.passes)
            for (const Argument& argument : signature_of(filter_, pass))
                if (argument.type == "Picture" && &argument != &signature_of(filter_, pass).front())
                    taken_[argument.name] = builder_.working_layout();
        pictures_ = arguments_.history(taken_, size_);

        const auto passes = std::span(setup_.passes).first(setup_.passes.size() - setup_.skipped_passes);
        for (const FilterSetup::Pass& pass : passes)
            add_pass(pass, &pass == &passes.back());
        if (taken_.contains("previous_output"))
            builder_.store_in(pictures_["previous_output"].intermediate);
    }

private:
    void add_pass(const FilterSetup::Pass& pass, bool last) {
        const Signature& signature = signature_of(filter_, pass);
        const auto is_this_frames = [&](const Argument& argument) {
            return argument.type == "Picture" && pictures_.contains(argument.name) &&
                   pictures_[argument.name].frame >= 0;
        };
        std::optional<PictureRef> source;
        if (takes_picture(filter_, pass))
            source = {builder_.finish_pass(layout_)};
        else if (pass.size != size_)
            throw UsageError("'{}' changes the size, so it must take a Picture, not a Pixel", pass.function);
        else if (std::ranges::any_of(signature, is_this_frames))
            builder_.finish_pass(layout_);
        LanePass& code = source ? builder_.begin_pass(pass.size) : builder_.extend_pass();

        if (pass.walks_columns)
            code.work_in_tiles();

        arguments_.begin_pass(pass, pass.function);
        arguments_.describe(signature[0], "the input");
        std::vector<std::string> expressions{
            source ? code.picture(*source, builder_.spec(source->intermediate)) : "p"};
        for (std::size_t i = 1; i < signature.size(); ++i)
            expressions.push_back(bind(code, signature[i], pass));
        code.call(filter_, pass.function, expressions);
        arguments_.end_pass().makes_floats = !filter_.file().built_in;
        if (last && setup_.shows_nans)
            code.shade("p = pm_show_nans(p);");

        layout_.texel =
            last ? builder_.working_layout().texel : pass.texel.value_or(builder_.working_layout().texel);
        if (layout_.texel == Texel::rgba8 || layout_.texel == Texel::rgba16)
            code.shade("p = clamped(p);");
        size_ = pass.size;
        if (taken_.contains(pass.function))
            pictures_[pass.function] = {builder_.store(layout_)};
    }

    std::string bind(LanePass& code, Argument argument, const FilterSetup::Pass& pass) {
        if (argument.type == "Place") {
            arguments_.describe(argument, "where the pixels lie");
            return "at";
        }
        if (argument.type == "Picture") {
            const auto known = pictures_.find(argument.name);
            if (known == pictures_.end()) {
                const PictureRef file = arguments_.picture_file(argument, builder_.working_layout());
                return code.picture(file, builder_.spec(file.intermediate));
            }
            arguments_.describe(argument,
                                Arguments::history_meaning(argument.name).value_or("that pass's result"));
            return code.picture(known->second, builder_.spec(known->second.intermediate));
        }

        // These change only with the format, and as literals they let the compiler drop what is not needed.
        if (argument.name == "has_alpha" || argument.name == "hdr_transfer") {
            const double fact = std::get<Numbers>(setup_.values.at(argument.name))[0];
            arguments_.describe(argument, fmt::format("from the host, {}", fact));
            return fmt::to_string(fact);
        }

        // A kernel cannot take a bool, and a lane is the same number in each of its places.
        argument.type = argument.type == "bool" ? "int" : argument.type == "lane" ? "float" : argument.type;
        const std::string type = argument.space == Argument::Space::value ? argument.type
                                 : argument.space == Argument::Space::constant
                                     ? "__constant " + argument.type + " *"
                                     : "__global " + argument.type + " *restrict";
        return code.value(type, arguments_.value(argument, argument.name, {.sizes = {size_, pass.size}}));
    }

    PlanBuilder& builder_;
    const Filter& filter_;
    const FilterSetup& setup_;
    Arguments arguments_;
    std::map<std::string, Layout> taken_;
    std::map<std::string, PictureRef> pictures_;
    // Of the latest pass's result.
    Layout layout_;
    Size size_;
};

} // namespace

bool takes_picture(const Filter& filter, const FilterSetup::Pass& pass) {
    return signature_of(filter, pass).front().type == "Picture";
}

void add_short_filter(PlanBuilder& builder, const Filter& filter, const FilterSetup& setup, Size input) {
    ShortFilter(builder, filter, setup, input).add();
}

} // namespace pixelmill
