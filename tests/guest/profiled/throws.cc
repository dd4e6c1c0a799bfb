// C++ exceptions through frames with destructors, and names to demangle.
//
// SPDX-License-Identifier: GPL-2.0-or-later

#include <stdexcept>

namespace game {

[[gnu::noipa]] void work()
{
    for (volatile int i = 0; i < 50000; i++) {
    }
}

struct Guard {
    [[gnu::noipa]] ~Guard() { work(); }
};

template <int depth> [[gnu::noipa]] void fall()
{
    Guard guard;

    if constexpr (depth > 0) {
        fall<depth - 1>();
    } else {
        throw std::runtime_error("fallen");
    }
}

}

int main()
{
    try {
        game::fall<1>();
    } catch (const std::exception &) {
    }
    game::work();
}
