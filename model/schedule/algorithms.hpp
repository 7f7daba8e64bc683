#pragma once

#include "model/schedule/schedule.hpp"

namespace collsim {

std::unique_ptr<Schedule> make_ring(const Layout& layout, const Call& call, const Choice& choice,
                                    const Folding& folding);
std::unique_ptr<Schedule> make_tree(const Layout& layout, const Call& call, const Choice& choice,
                                    const Folding& folding);
/// NVLS within one node, and NVLSTree across several.
std::unique_ptr<Schedule> make_nvls(const Layout& layout, const Call& call, const Choice& choice,
                                    const Folding& folding);
std::unique_ptr<Schedule> make_pat(const Layout& layout, const Call& call, const Choice& choice,
                                   const Folding& folding);
std::unique_ptr<Schedule> make_p2p(const Layout& layout, const Call& call, const Choice& choice,
                                   const Folding& folding);
std::unique_ptr<Schedule> make_transfer(const Layout& layout, const Call& call, const Choice& choice);

}  // namespace collsim
