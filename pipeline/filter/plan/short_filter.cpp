#include "filter/plan/short_filter.hpp"

#include "filter/plan/compiler.hpp"
#include "filter/plan/scalar_filter.hpp"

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
    ShortFilter(PlanBuilder& builder, const Filter& filter, const FilterSetup& setup, Size input,
                bool vectorise)
        : builder_(builder), filter_(filter), setup_(setup), arguments_(builder, filter, setup),
          layout_(builder.working_layout()), size_(input), vectorise_(vectorise) {}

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
        texels_.clear();
        std::vector<std::string> expressions{source ? picture(code, *source) : "p"};
        for (std::size_t i = 1; i < signature.size(); ++i)
            expressions.push_back(bind(code, signature[i], pass));
        PlanFacts::Step& step = arguments_.end_pass();
        step.makes_floats = !filter_.file().built_in;
        code.call(filter_, pass.function, expressions, on_lanes(pass, step));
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

    /// Nothing unless the filter needs the vectoriser, and that succeeds.
    std::optional<LaneFunction> on_lanes(const FilterSetup::Pass& pass, PlanFacts::Step& step) const {
        if (!filter_.file().scalar_style() || !builder_.engine().device().is_cpu())
            return std::nullopt;
        const auto [function, obstacle] =
            vectorise_ && layout_.storage != Storage::image
                ? vectorise_filter(filter_.file(), pass.function, texels_)
                : VectorisedFilter{.obstacle = "pictures are kept in real images"};
        step.vectorisation = function ? "vectorised" : "not vectorised: " + obstacle;
        return function;
    }

    std::string picture(LanePass& code, PictureRef picture) {
        texels_.insert(builder_.spec(picture.intermediate).texel);
        return code.picture(picture, builder_.spec(picture.intermediate));
    }

    std::string bind(LanePass& code, Argument argument, const FilterSetup::Pass& pass) {
        if (argument.type == "Place") {
            arguments_.describe(argument, "where the pixels lie");
            return "at";
        }
        if (argument.type == "Picture") {
            const auto known = pictures_.find(argument.name);
            if (known == pictures_.end())
                return picture(code, arguments_.picture_file(argument, builder_.working_layout()));
            arguments_.describe(argument,
                                Arguments::history_meaning(argument.name).value_or("that pass's result"));
            return picture(code, known->second);
        }

        // These change only with the format, and as literals they let the compiler drop what is not needed.
        if (argument.name == "has_alpha" || argument.name == "hdr_transfer") {
            const double fact = std::get<Numbers>(setup_.values.at(argument.name))[0];
            arguments_.describe(argument, fmt::format("from the host, {}", fact));
            return fmt::to_string(fact);
        }

        const std::string type = value_type(argument);
        argument.type = value_type({.type = argument.type});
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
    bool vectorise_;
    std::set<Texel> texels_; ///< Of the pictures that the pass being added reads.
};

} // namespace

bool takes_picture(const Filter& filter, const FilterSetup::Pass& pass) {
    return signature_of(filter, pass).front().type == "Picture";
}

void add_short_filter(PlanBuilder& builder, const Filter& filter, const FilterSetup& setup, Size input,
                      bool vectorise) {
    ShortFilter(builder, filter, setup, input, vectorise).add();
}

} // namespace pixelmill
