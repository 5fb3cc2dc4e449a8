// Compares a refusal with what was expected of it.
#include "fixtures.hpp"

namespace kiln::test {

testing::AssertionResult refuses(status kind, const std::vector<std::string> &phrases,
                                 const std::function<void()> &call) {
    try {
        call();
    } catch (const error &refusal) {
        if (refusal.status != kind)
            return testing::AssertionFailure()
                   << "status " << int(refusal.status) << ": " << refusal.what();
        for (const std::string &phrase : phrases)
            if (std::strstr(refusal.what(), phrase.c_str()) == nullptr)
                return testing::AssertionFailure()
                       << "'" << phrase << "' is not in: " << refusal.what();
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "it was accepted";
}

} // namespace kiln::test
