#include "filter/plan/short_filter.hpp"

#include "filter/plan/compiler.hpp"
#include "filter/plan/measuring_pass.hpp"
#include "filter/plan/plane_transposition.hpp"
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
          on_planes_(setup.suits_planes && builder.on_planes()),
          layout_(on_planes_ ? builder.plane_layout() : builder.working_layout()), size_(input),
          vectorise_(vectorise) {}

    void add() {
        if (setup_.retiming)
            return add_retimed(*setup_.retiming);
        for (const FilterSetup::Pass& pass : setup_.passes)
            for (const Argument& argument : signature_of(filter_, pass))
                if (argument.type == "Picture" && &argument != &signature_of(filter_, pass).front())
                    taken_[argument.name] = layout_;
        if (on_planes_ && taken_.contains("next"))
            builder_.finish_pass();
        pictures_ = arguments_.history(taken_, size_);

        const auto passes = std::span(setup_.passes).first(setup_.passes.size() - setup_.skipped_passes);
        for (const FilterSetup::Pass& pass : passes.subspan(add_passes_from_planes()))
            if (pass.measures)
                add_measuring_pass(pass);
            else
                add_pass(pass, std::all_of(&pass + 1, passes.data() + passes.size(),
                                           std::mem_fn(&FilterSetup::Pass::measures)));
        if (taken_.contains("previous_output"))
            builder_.store_in(pictures_["previous_output"].intermediate);
    }

private:
    /// Returns how many of the filter's passes they have replaced.
    std::size_t add_passes_from_planes() {
        if (on_planes_ || !builder_.has_planes() ||
            ChromaGrid(builder_.plane_layout().planes.value()) != ChromaGrid(setup_.result))
            return 0;
        on_planes_ = true;
        layout_ = builder_.plane_layout();
        for (const FilterSetup::Pass& pass : setup_.passes_from_planes)
            add_pass(pass, false);
        on_planes_ = false;
        layout_ = builder_.working_layout();
        return setup_.passes_from_planes.size();
    }

    void add_retimed(const Retiming& retiming) {
        const int kept = on_planes_ ? builder_.finish_pass() : builder_.finish_pass(layout_);
        for (const FilterSetup::Pass& pass :
             std::span(setup_.passes).first(setup_.passes.size() - setup_.skipped_passes)) {
            if (pass.measures) {
                add_measuring_pass(pass);
                continue;
            }
            builder_.add_retiming(retiming);
            for (std::size_t choice = 0; const std::string& name : retiming.pictures)
                pictures_[name] = {.intermediate = kept, .choice = ++choice};
            add_pass(pass, true);
        }
    }

    /// Whether it reads a picture that the open pass may have yet to store.
    [[nodiscard]] bool takes_stored_picture(const FilterSetup::Pass& pass) const {
        return std::ranges::any_of(signature_of(filter_, pass), [&](const Argument& argument) {
            return argument.type == "Picture" && pictures_.contains(argument.name) &&
                   pictures_.at(argument.name).frame >= 0;
        });
    }

    /// A function that makes pixels may be called several times for each.
    void refuse_writing_buffers(const FilterSetup::Pass& pass) const {
        for (const Argument& argument : signature_of(filter_, pass))
            if (filter_.file().buffer(argument.name) && (argument.writable || argument.type == "Sum"))
                throw UsageError(
                    "'{}' returns a Pixel, so it may only read '{}', through a `__global const` pointer. "
                    "Write to it in a function of its own, which returns void",
                    pass.function, argument.name);
    }

    void add_measuring_pass(const FilterSetup::Pass& pass) {
        const Signature& signature = signature_of(filter_, pass);
        const std::string& first = signature[0].type;
        if (first == "Pixel" && pass.size != size_)
            throw UsageError("'{}' has a size of its own, so it must take a Picture, not a Pixel",
                             pass.function);
        // Earlier steps must have run, also since they may read what this one changes.
        std::optional<PictureRef> source;
        if (first == "Picture" || takes_stored_picture(pass) || layout_ != builder_.working_layout())
            source = {builder_.finish_pass(layout_)};
        builder_.bookmark();
        MeasuringPass measuring(builder_,
                                first == "Pixel" ? builder_.fork()
                                                 : LanePass(pass.size, ChromaResampling::interpolated),
                                pass.size);

        arguments_.begin_pass(pass, pass.function);
        std::vector<std::string> expressions;
        for (const Argument& argument : signature) {
            if (&argument != signature.data() || first == "Place") {
                expressions.push_back(bind_measuring(measuring, argument, pass));
                continue;
            }
            arguments_.describe(argument, "the input");
            expressions.push_back(first == "Pixel"  ? "p"
                                  : first == "Luma" ? measuring.luma()
                                                    : picture(measuring.code(), *source));
        }
        measuring.code().call_measuring(filter_, pass.function, expressions);
        PlanFacts::Step& step = arguments_.end_pass();
        if (filter_.file().scalar_style() && builder_.engine().device().is_cpu())
            step.vectorisation =
                "not vectorised: the file is written for one pixel. Choose with ?: in place of if";
        std::move(measuring).emit();
    }

    std::string bind_measuring(MeasuringPass& measuring, const Argument& argument,
                               const FilterSetup::Pass& pass) {
        if (argument.type == "Luma") {
            if (argument.name != "previous")
                throw UsageError("the Luma '{}' must be the first argument, or be named previous",
                                 argument.name);
            arguments_.describe(argument, "the input of the frame before");
            return measuring.previous_luma();
        }
        if (argument.type != "Sum")
            return bind(measuring.code(), argument, pass);
        const NamedBuffer* buffer = filter_.file().buffer(argument.name);
        if (!buffer)
            throw UsageError("the Sum '{0}' needs a line such as `//! result {0} float`", argument.name);
        arguments_.describe(argument, fmt::format("a {}, {}", buffer->keyword(), buffer->type));
        return measuring.sum(argument.name);
    }

    void add_pass(const FilterSetup::Pass& pass, bool last) {
        refuse_writing_buffers(pass);
        std::optional<PictureRef> source;
        if (takes_picture(filter_, pass))
            source = {builder_.finish_pass(layout_)};
        else if (pass.size != size_)
            throw UsageError("'{}' changes the size, so it must take a Picture, not a Pixel", pass.function);
        else if (takes_stored_picture(pass))
            builder_.finish_pass(layout_);

        if (on_planes_)
            call_on_planes(pass, source, last);
        else
            call_on_rgba(pass, source, last);
        size_ = pass.size;
        if (taken_.contains(pass.function))
            pictures_[pass.function] = {builder_.store(layout_)};
    }

    void call_on_rgba(const FilterSetup::Pass& pass, std::optional<PictureRef> source, bool last) {
        LanePass& code = source ? builder_.begin_pass(pass.size) : builder_.extend_pass();
        if (pass.walks_columns)
            code.work_in_tiles();

        texels_.clear();
        const auto expressions = bind_all(code, source ? picture(code, *source) : "p", pass);
        code.call(filter_, pass.function, expressions, on_lanes(pass, builder_.plan().facts.steps.back()));
        if (last && setup_.shows_nans)
            code.shade("p = pm_show_nans(p);");

        layout_.texel =
            last ? builder_.working_layout().texel : pass.texel.value_or(builder_.working_layout().texel);
        if (layout_.texel == Texel::rgba8 || layout_.texel == Texel::rgba16)
            code.shade("p = clamped(p);");
    }

    void call_on_planes(const FilterSetup::Pass& pass, std::optional<PictureRef> source, bool last) {
        if (source && pass.walks_columns)
            source = {add_transposition(builder_, source->intermediate)};
        PlanePass& code =
            source ? builder_.begin_plane_pass(planes_of(pass, last)) : builder_.extend_plane_pass();
        const std::string input =
            source ? code.moved_picture(*source, builder_.spec(source->intermediate), pass.chroma_offset)
                   : "p";
        code.call(filter_, pass.function, bind_all(code, input, pass), setup_.suits_wide_lanes);
        layout_ = builder_.plane_layout();
    }

    [[nodiscard]] VideoFormat planes_of(const FilterSetup::Pass& pass, bool last) const {
        VideoFormat format = intermediate_planes(setup_.result);
        format.size = pass.size;
        if (!last && pass.texel == Texel::rgba16)
            format.pixels.depth = 16;
        if (pass.subsampling) {
            format.pixels.chroma_shift_x = pass.subsampling->width / 2;
            format.pixels.chroma_shift_y = pass.subsampling->height / 2;
        }
        return format;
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

    // `code` is a LanePass or a PlanePass.

    std::string picture(auto& code, PictureRef picture) {
        texels_.insert(builder_.spec(picture.intermediate).texel);
        return code.picture(picture, builder_.spec(picture.intermediate));
    }

    /// The expressions for all arguments of a pass, of which `input` is the first.
    std::vector<std::string> bind_all(auto& code, const std::string& input, const FilterSetup::Pass& pass) {
        const Signature& signature = signature_of(filter_, pass);
        arguments_.begin_pass(pass, pass.function);
        arguments_.describe(signature[0], "the input");
        std::vector<std::string> expressions{input};
        for (std::size_t i = 1; i < signature.size(); ++i)
            expressions.push_back(bind(code, signature[i], pass));
        arguments_.end_pass().makes_floats = !filter_.file().built_in;
        return expressions;
    }

    std::string bind(auto& code, Argument argument, const FilterSetup::Pass& pass) {
        if (argument.type == "Place") {
            arguments_.describe(argument, "where the pixels lie");
            return "at";
        }
        if (argument.type == "Picture") {
            const auto known = pictures_.find(argument.name);
            if (known == pictures_.end())
                return picture(code, arguments_.picture_file(argument, file_layout()));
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

        if (argument.name == "subsampling" && filter_.file().planes_separate) {
            arguments_.describe(argument, "how many pixels a sample of the plane stands for");
            return on_planes_ ? for_chroma("pm_subsampling", "(int2)1") : "(int2)1";
        }

        const std::string type = value_type(argument);
        argument.type = value_type({.type = argument.type});
        const auto value = [&](const std::string& name) {
            return code.value(type, arguments_.value(argument, name, {.sizes = {size_, pass.size}}));
        };
        const std::string own = value(argument.name);
        const std::string chroma_name = "chroma_" + argument.name;
        return on_planes_ && arguments_.is_prepared(chroma_name) ? for_chroma(value(chroma_name), own) : own;
    }

    static std::string for_chroma(const std::string& chroma, const std::string& otherwise) {
        return fmt::format("(pm_view == pm_chroma_plane ? {} : {})", chroma, otherwise);
    }

    /// Of a picture that is an argument. A pass on planes reads no images.
    [[nodiscard]] Layout file_layout() const {
        Layout layout = builder_.working_layout();
        if (on_planes_)
            layout.storage = Storage::emulated_image;
        return layout;
    }

    PlanBuilder& builder_;
    const Filter& filter_;
    const FilterSetup& setup_;
    Arguments arguments_;
    bool on_planes_;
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
    const std::string& first = signature_of(filter, pass).front().type;
    return first == "Picture" || first == "Luma";
}

void add_short_filter(PlanBuilder& builder, const Filter& filter, const FilterSetup& setup, Size input,
                      bool vectorise) {
    ShortFilter(builder, filter, setup, input, vectorise).add();
}

} // namespace pixelmill
