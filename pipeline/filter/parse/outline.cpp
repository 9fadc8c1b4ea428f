#include "filter/parse/outline.hpp"

#include "filter/parse/tokens.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

bool has_any(const auto& tokens, std::initializer_list<std::string_view> wanted) {
    return std::ranges::find_first_of(tokens, wanted) != tokens.end();
}

Tokens without_attributes(TokenSpan tokens) {
    Tokens kept;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (tokens[i] == "__attribute__")
            i += bracketed(tokens.subspan(i + 1)).size();
        else
            kept.push_back(tokens[i]);
    }
    return kept;
}

std::vector<TokenSpan> split_at_commas(TokenSpan tokens) {
    std::vector<TokenSpan> pieces;
    std::size_t start = 0;
    for (std::size_t i = 0; i < tokens.size(); i += bracketed(tokens.subspan(i)).size()) {
        if (tokens[i] == ",") {
            pieces.push_back(tokens.subspan(start, i - start));
            start = i + 1;
        }
    }
    if (start < tokens.size())
        pieces.push_back(tokens.subspan(start));
    return pieces;
}

/// The type and name that `tokens` declare.
Argument read_declarator(TokenSpan tokens) {
    static const std::set<Token> qualifiers{"const",   "volatile",   "restrict", "__global", "global",
                                            "__local", "__constant", "constant", "local",    "__private"};
    Argument argument;
    for (std::size_t i = 0; i < tokens.size() && tokens[i] != "="; i += bracketed(tokens.subspan(i)).size()) {
        if (!is_identifier(tokens[i]) || qualifiers.contains(tokens[i]))
            continue;
        argument.type += (argument.type.empty() ? "" : " ") + argument.name;
        argument.name = tokens[i];
    }
    if (has_any(tokens, {"*"})) {
        argument.space =
            has_any(tokens, {"__constant", "constant"}) ? Argument::Space::constant : Argument::Space::global;
        argument.writable = argument.space == Argument::Space::global && !has_any(tokens, {"const"});
    }
    return argument;
}

void note_mentions(Outline::Body& body, TokenSpan tokens) {
    static const std::set<Token> work_item_calls{"get_global_id",  "get_global_size", "get_local_id",
                                                 "get_local_size", "get_group_id",    "get_num_groups"};
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (is_identifier(tokens[i]))
            body.mentions.emplace(tokens[i]);
        if (work_item_calls.contains(tokens[i]))
            body.second_dimension |= i + 2 >= tokens.size() || !tokens[i + 2].starts_with('0');
    }
}

void add_function(Outline& outline, const Tokens& head, TokenSpan body) {
    const auto open = std::ranges::find(head, "(");
    if (open - head.begin() < 2)
        return;
    Outline::Function function{.name = std::string(open[-1]), .result = std::string(open[-2])};
    for (const TokenSpan argument : split_at_commas({open + 1, head.end() - 1}))
        if (argument.size() > 1)
            function.signature.push_back(read_declarator(argument));

    note_mentions(outline.bodies[function.name], head);
    note_mentions(outline.bodies[function.name], body);
    outline.names.insert(function.name);
    outline.functions.push_back(std::move(function));
}

void add_declaration(Outline& outline, const Tokens& tokens, std::string_view source) {
    if (tokens.empty())
        return;
    const TokenSpan head(tokens.begin(), std::ranges::find(tokens, "="));
    if (head.size() < tokens.size() && has_any(head, {"sampler_t"}) &&
        !has_any(head, {"__constant", "constant"}))
        outline.bare_samplers.push_back(tokens[0].data() - source.data());
    if (tokens[0] == "typedef" && has_any(tokens, {"image2d_t"}) && is_identifier(tokens.back()))
        outline.image_aliases.push_back({std::string(tokens.back()),
                                         has_any(tokens, {"write_only", "__write_only"}),
                                         static_cast<std::size_t>(tokens[0].data() - source.data()),
                                         static_cast<std::size_t>(tokens.back().end() - source.begin())});

    for (const TokenSpan piece : split_at_commas(tokens)) {
        const Argument declared = read_declarator(piece);
        if (declared.name.empty() || declared.name == "enum" || declared.name == "struct")
            continue;
        outline.names.insert(declared.name);
        if (declared.type.starts_with("typedef "))
            outline.typedefs[declared.name] = declared.type.substr(declared.type.find(' ') + 1);
    }
}

} // namespace

Outline::Outline(std::string_view source) {
    const auto [code, directives] = tokenize(source);
    note_mentions(bodies[""], code);
    for (const TokenSpan directive : directives) {
        if (directive.size() < 3 || directive[1] != "define")
            continue;
        names.emplace(directive[2]);
        macros.emplace(directive[2]);
        note_mentions(bodies[std::string(directive[2])], directive.subspan(3));
        note_mentions(bodies[""], directive.subspan(3));
    }
    has_kernels = has_any(bodies[""].mentions, {"__kernel", "kernel"});

    const TokenSpan tokens = code;
    std::size_t start = 0;
    for (std::size_t i = 0; i < tokens.size();) {
        const TokenSpan group = bracketed(tokens.subspan(i));
        const TokenSpan head = tokens.subspan(start, i - start);
        i += group.size();
        if (group[0] == ";") {
            add_declaration(*this, without_attributes(head), source);
            start = i;
        } else if (group[0] == "{" && !head.empty() && head.back() == ")" &&
                   !has_any(head, {"=", "typedef"})) {
            if (const Tokens plain = without_attributes(head); has_any(plain, {"("}) && plain.back() == ")")
                add_function(*this, plain, group);
            start = i;
        }
    }
}

const Outline::Function* Outline::function(std::string_view name) const {
    const auto found = std::ranges::find(functions, name, &Function::name);
    return found == functions.end() ? nullptr : &*found;
}

Outline::Needs Outline::needs(const std::string& name) const {
    Needs needs;
    std::set<std::string> reached{function(name) ? name : ""};
    for (std::vector<std::string> open(reached.begin(), reached.end()); !open.empty();) {
        const auto body = bodies.find(open.back());
        open.pop_back();
        if (body == bodies.end())
            continue;
        needs.second_dimension |= body->second.second_dimension;
        for (const std::string& mention : body->second.mentions)
            if (reached.insert(mention).second)
                open.push_back(mention);
    }
    needs.work_groups = has_any(reached, {"get_local_id", "get_local_size", "get_group_id", "barrier"});
    needs.images = has_any(reached, {"image2d_t", "sampler_t", "read_imagef", "write_imagef"});
    needs.integer_pixels = has_any(reached, {"read_imageui", "read_imagei", "write_imageui", "write_imagei"});
    return needs;
}

std::string Outline::plain_type(std::string type) const {
    for (std::size_t step = 0; step < typedefs.size() && typedefs.contains(type); ++step)
        type = typedefs.at(type);
    if (type == "unsigned")
        return "uint";
    return type.starts_with("unsigned ") ? "u" + type.substr(type.find(' ') + 1) : type;
}

} // namespace pixelmill
