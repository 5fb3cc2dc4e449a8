// Lines, comments, quotes and backslashes in batch files.
#include "tokens.hpp"

#include <cctype>

namespace benchdnn {
namespace {

// Without a byte-order mark, whether they end in LF, CRLF or CR.
strings_t lines_of(const std::string &text) {
    std::string plain;
    for (std::size_t i = text.starts_with("\xef\xbb\xbf") ? 3 : 0; i < text.size(); ++i)
        if (text[i] != '\r' || text[i + 1] != '\n') plain += text[i] == '\r' ? '\n' : text[i];
    return split(plain, '\n');
}

// One word of a line. Double quotes keep spaces in it.
std::string next_word(const std::string &line, std::size_t &at) {
    std::string word;
    for (bool quoted = false; at < line.size(); ++at) {
        if (!quoted && (line[at] == ' ' || line[at] == '\t')) break;
        quoted ^= line[at] == '"';
        word += line[at];
    }
    if (word.starts_with("--")) std::erase(word, '"');
    return word;
}

bool is_one_of(char c, std::string_view characters) {
    return characters.find(c) != std::string_view::npos;
}

// Every descriptor that is made of keys has `ic`, and every other one starts like `2x3`.
bool has_keys(const std::string &word) { return matches("^[a-z0-9_-]*ic[0-9]", word); }
bool has_sizes(const std::string &word) { return matches("^[0-9]+x[0-9]", word); }

// Whether `next`, the first word after a backslash, is the rest of `word`. oneDNN's files put
// spaces around a backslash in the middle of a list, and people put one between two whole words,
// so the words themselves decide. They are `touching` when no space lies on either side.
bool continues(const std::string &word, const std::string &next, bool touching) {
    if (next.starts_with("--")) return false;
    if (is_one_of(word.back(), "+:") || is_one_of(next[0], ",+:_")) return true;
    if (word.starts_with("--")) {
        if (has_keys(next) || (has_sizes(next) && !word.starts_with("--strides"))) return false;
        return touching || is_one_of(word.back(), ",=");
    }
    if (word.ends_with('"')) return false;
    if (has_keys(next)) return !has_keys(word);
    return !std::isdigit(static_cast<unsigned char>(next[0])) || word.ends_with('x') ||
           (touching && !has_sizes(next));
}

} // namespace

std::vector<token_t> tokenize(const std::string &text, const std::string &file) {
    if (text.find('\0') != std::string::npos)
        throw input_error_t({"\\0", file}, "expected UTF-8 text; UTF-16 has such bytes");
    std::vector<token_t> tokens;
    bool after_backslash = false, after_space = false;
    int number = 0;
    for (const std::string &line : lines_of(text)) {
        const std::string origin = file + ":" + std::to_string(++number);
        for (std::size_t at = 0; at < line.size(); ++at) {
            if (line[at] == '#') break;
            const bool starts_line = at == 0;
            std::string word = next_word(line, at);
            if (word.empty()) continue;
            const bool ends_in_backslash = word.ends_with('\\');
            if (ends_in_backslash) word.pop_back();
            if (!word.empty()) {
                if (after_backslash &&
                    continues(tokens.back().text, word, starts_line && !after_space))
                    tokens.back().text += word;
                else
                    tokens.push_back({word, origin});
            }
            after_backslash = ends_in_backslash && !tokens.empty();
            after_space = word.empty();
        }
    }
    return tokens;
}

} // namespace benchdnn
