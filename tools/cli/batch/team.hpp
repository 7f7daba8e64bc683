#pragma once

#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tools/cli/batch/messenger.hpp"

namespace collsim::cli {

/// Whether a launcher started this process as any but the first, so that it writes no file.
bool launched_to_follow();

/// The processes that an MPI launcher started on one command. The first leads: it alone prints, and sets the
/// exit status. The others ask it for work. Without a launcher, a team is its leader alone.
class Team {
 public:
  /// What a follower sends to the leader.
  struct Letter {
    enum class Kind : char {
      request = '?',
      result = '=',
      lacked_memory = 'm',
      bad_input = '2',
      failure = '1',
      goodbye = '0'
    };
    Kind kind;
    std::string text;
    int from = 0;
  };

  Team() = default;
  /// Joins the launcher's other processes, if there are any. Where MPI is missing, the leader says so on
  /// `err` and works alone.
  explicit Team(std::ostream& err);
  /// A leader tells the followers that remain that there is no more work.
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  bool leads() const { return leads_; }
  bool connected() const { return messenger_ != nullptr; }
  int processes() const { return connected() ? messenger_->size() : 1; }
  /// This process's share of its machine's cores.
  int cores() const;

  /// For the leader: the next letter, or none once every follower has left. A request needs a `reply`.
  std::optional<Letter> receive();
  void reply(int follower, std::string_view text) { messenger_->send(follower, text); }

  /// For a follower, whose last letter must be a goodbye or say what went wrong.
  void send(Letter::Kind kind, std::string_view text);
  /// The leader's reply, which is empty if there is no more work.
  std::string request();

 private:
  bool leads_ = true;
  std::unique_ptr<Messenger> messenger_;
  int followers_ = 0;  // that have not left
};

}  // namespace collsim::cli
