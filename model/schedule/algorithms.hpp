#pragma once

#include "model/schedule/schedule.hpp"

namespace collsim::inline schedule {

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
/// CollNetChain, CollNetDirect, and NVLS across several nodes.
std::unique_ptr<Schedule> make_collnet(const Layout& layout, const Call& call, const Choice& choice,
                                       const Folding& folding);

// The what-ifs, each with its round_size.

std::unique_ptr<Schedule> make_hierarchical_all_reduce(const Layout& layout, const Call& call,
                                                       const Choice& choice, const Folding& folding);
Bytes hierarchical_round(const Layout& layout, const Choice& choice);
/// The ring, Bruck and hierarchical all-to-alls.
std::unique_ptr<Schedule> make_exchange(const Layout& layout, const Call& call, const Choice& choice,
                                        const Folding& folding);
Bytes exchange_round(const Layout& layout, const Choice& choice);

}  // namespace collsim::inline schedule
