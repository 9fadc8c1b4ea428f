#include "compiler/front_end/parsed_source.hpp"

#include <clang/Frontend/ASTUnit.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/Tooling.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace pixelmill::front_end {
namespace {

std::vector<std::string> clang_options() {
    // The target has every extension that Clang knows. Without these, a kernel takes its portable branch.
    constexpr const char* extensions = "-cl-ext=-cl_khr_fp16,-cl_amd_media_ops,-cl_amd_media_ops2,-cl_intel_"
                                       "subgroups,-cl_intel_subgroups_short";
    return {"-xcl",
            "-cl-std=CL1.2",
            "--target=spir64",
            "-w",
            "-ferror-limit=0",
            "-fno-spell-checking",
            std::string("-resource-dir=") + PIXELMILL_CLANG_RESOURCES,
            "-Xclang",
            extensions,
            "-D__OPENCL_VERSION__=120",
            "-D__IMAGE_SUPPORT__=1"};
}

/// Runs the preprocessor alone. Its lines count from the start of the prelude.
class CallFinder : public clang::PreprocessorFrontendAction {
public:
    explicit CallFinder(std::vector<ParsedSource::Call>& calls) : calls_(calls) {}

private:
    void ExecuteAction() override {
        clang::Preprocessor& preprocessor = getCompilerInstance().getPreprocessor();
        const clang::SourceManager& sources = preprocessor.getSourceManager();
        preprocessor.getDiagnostics().setSuppressAllDiagnostics(true);
        preprocessor.IgnorePragmas();
        preprocessor.EnterMainSourceFile();
        for (clang::Token name{}, bracket{}, argument{}; argument.isNot(clang::tok::eof);) {
            name = std::exchange(bracket, argument);
            preprocessor.Lex(argument);
            const clang::SourceLocation place = sources.getExpansionLoc(name.getLocation());
            if (name.is(clang::tok::identifier) && bracket.is(clang::tok::l_paren) &&
                sources.isWrittenInMainFile(place))
                calls_.push_back(
                    {{static_cast<int>(sources.getExpansionLineNumber(place)),
                      static_cast<int>(sources.getExpansionColumnNumber(place))},
                     preprocessor.getSpelling(name),
                     argument.is(clang::tok::numeric_constant) && preprocessor.getSpelling(argument) == "0"});
        }
    }

    std::vector<ParsedSource::Call>& calls_;
};

} // namespace

struct ParsedSource::State : clang::DiagnosticConsumer {
    struct Diagnostic {
        bool is_error = false; ///< Otherwise it is a note on the error before it.
        clang::SourceLocation location;
        std::string text;
    };

    void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& found) override {
        llvm::SmallString<100> text;
        found.FormatDiagnostic(text);
        diagnostics.push_back(
            {level >= clang::DiagnosticsEngine::Error, found.getLocation(), text.str().str()});
    }

    std::vector<Diagnostic> diagnostics;
    std::unique_ptr<clang::ASTUnit> unit;
};

ParsedSource::ParsedSource(const std::string& prelude, const std::string& code)
    : prelude_bytes_(prelude.size()), prelude_lines_(static_cast<int>(std::ranges::count(prelude, '\n'))),
      state_(std::make_unique<State>()) {
    state_->unit = clang::tooling::buildASTFromCodeWithArgs(
        prelude + code, clang_options(), "kernel.cl", "clang",
        std::make_shared<clang::PCHContainerOperations>(),
        clang::tooling::getClangStripDependencyFileAdjuster(), {}, state_.get());
    if (!state_->unit)
        throw std::runtime_error("Clang does not start");
}

ParsedSource::~ParsedSource() = default;

clang::ASTContext& ParsedSource::context() const {
    return state_->unit->getASTContext();
}

std::vector<const clang::Decl*> ParsedSource::declarations() const {
    std::vector<const clang::Decl*> found;
    for (const clang::Decl* declaration : context().getTranslationUnitDecl()->decls())
        if (!declaration->isImplicit() && is_in_code(declaration->getLocation()))
            found.push_back(declaration);
    return found;
}

bool ParsedSource::is_in_code(clang::SourceLocation location) const {
    const clang::SourceManager& sources = context().getSourceManager();
    const auto [file, offset] = sources.getDecomposedExpansionLoc(location);
    return file == sources.getMainFileID() && offset >= prelude_bytes_;
}

Position ParsedSource::position(clang::SourceLocation location) const {
    const clang::SourceManager& sources = context().getSourceManager();
    if (!is_in_code(location))
        return {};
    return {static_cast<int>(sources.getExpansionLineNumber(location)) - prelude_lines_,
            static_cast<int>(sources.getExpansionColumnNumber(location))};
}

std::optional<std::int64_t> ParsedSource::constant(const clang::Expr* expression) const {
    clang::Expr::EvalResult result;
    if (!expression || expression->containsErrors() || !expression->EvaluateAsInt(result, context()))
        return std::nullopt;
    return result.Val.getInt().extOrTrunc(64).getSExtValue();
}

std::vector<ParsedSource::Call> ParsedSource::calls() const {
    const clang::SourceManager& sources = context().getSourceManager();
    std::vector<Call> calls;
    clang::tooling::runToolOnCodeWithArgs(std::make_unique<CallFinder>(calls),
                                          sources.getBufferData(sources.getMainFileID()), clang_options(),
                                          "kernel.cl");
    for (Call& call : calls)
        call.position.line -= prelude_lines_;
    return calls;
}

std::vector<Outline::Message> ParsedSource::errors() const {
    constexpr std::size_t most_errors = 10;
    std::vector<Outline::Message> found;
    for (const State::Diagnostic& diagnostic : state_->diagnostics)
        if (diagnostic.is_error && found.size() < most_errors)
            found.push_back({position(diagnostic.location), diagnostic.text});
    return found;
}

std::optional<Position> ParsedSource::unclosed_brace() const {
    const clang::SourceManager& sources = context().getSourceManager();
    const auto is_at_end = [&](clang::SourceLocation location) {
        return is_in_code(location) && sources.getBufferData(sources.getMainFileID())
                                           .substr(sources.getDecomposedExpansionLoc(location).second)
                                           .trim()
                                           .empty();
    };
    const auto& all = state_->diagnostics;
    for (std::size_t i = 1; i < all.size(); ++i)
        if (all[i].text == "to match this '{'" && is_at_end(all[i - 1].location))
            return position(all[i].location);
    return std::nullopt;
}

void for_each_node(const clang::Stmt* node, const std::function<void(const clang::Stmt&)>& visit) {
    if (!node)
        return;
    visit(*node);
    for (const clang::Stmt* child : node->children())
        for_each_node(child, visit);
}

} // namespace pixelmill::front_end
