#pragma once

#include <optional>
#include <string>
#include <vector>

#include "validate/run/group/group.hpp"

namespace collsim::run::net {

/// The root has ended the run, and reports why.
struct Dismissed {};

/// A connection from each rank to the root, over which they work in rounds. Unlike the group's ring, it lets
/// the root hear of a failure at once, name the rank, and stop the others while they are busy.
class Star {
 public:
  /// All ranks must call it. `names` has how the root's messages call each rank. A round may take `patience`.
  Star(Group& group, std::vector<std::string> names, Time patience);

  bool is_root() const { return root_; }
  const std::string& name(int rank) const { return names_[rank]; }

  /// The root gets every rank's text, by rank, and gives one answer for each. Returns this rank's answer.
  using Answers = std::function<std::vector<std::string>(const std::vector<std::string>&)>;
  std::string round(const std::string& text, const Answers& answers);
  /// The same with one answer for all.
  std::string agree(const std::string& text,
                    const std::function<std::string(const std::vector<std::string>&)>& answer);

  /// Sleeps until a descriptor is readable. Like a round, it throws if the run fails meanwhile: PeerError on
  /// the root, and elsewhere Dismissed, or PeerError if the root is lost.
  void await(int descriptor);
  /// Ends the run on all ranks. The root must then report the reason, and other ranks leave that to it.
  void abort(const std::string& reason);

 private:
  /// True if `descriptor` is readable.
  bool listen(std::optional<int> descriptor);
  void receive(std::size_t spoke);
  void send(std::size_t spoke, const std::string& message);
  [[noreturn]] void fail_as_late(bool root_too) const;

  bool root_;
  std::vector<std::string> names_;
  Time patience_;
  Stopwatch since_round_;
  /// The root has those to ranks 1 and up, and any other rank the one to the root.
  std::vector<TcpSocket> spokes_;
  std::vector<std::optional<std::string>> arrived_;  // by spoke
};

}  // namespace collsim::run::net
