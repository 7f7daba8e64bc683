#pragma once

#include <algorithm>
#include <array>

#include "model/schedule/schedule.hpp"

namespace collsim::inline reduce {

/// The machines that one has connections to, each in a fixed slot: the one before it and the one after it in
/// the ring, or for each tree its parent and its two children.
class Neighbours {
 public:
  static constexpr int slots = 6;
  static constexpr int nobody = -1;

  Neighbours(const Layout& layout, Pipeline pipeline, int machine) {
    machines_.fill(nobody);
    if (pipeline != Pipeline::trees) {
      machines_[0] = (machine + layout.machines - 1) % layout.machines;
      machines_[1] = (machine + 1) % layout.machines;
      return;
    }
    for (const int tree : {0, 1}) {
      const TreePlace place = layout.tree_place(tree, machine);
      int slot = tree * slots_a_tree;
      for (const std::optional<int>& other : {place.parent, place.children[0], place.children[1]})
        machines_[slot++] = other.value_or(nobody);
    }
  }

  int operator[](int slot) const { return machines_[slot]; }
  /// A ring counts as tree 0.
  int slot_of(int machine, int tree) const {
    const auto* first = machines_.begin() + std::ptrdiff_t{tree} * slots_a_tree;
    return static_cast<int>(std::find(first, first + slots_a_tree, machine) - machines_.begin());
  }
  static int tree_of_slot(int slot) { return slot / slots_a_tree; }

 private:
  static constexpr int slots_a_tree = 3;

  std::array<int, slots> machines_{};
};

}  // namespace collsim::inline reduce
