#include "tools/cli/batch/dealer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <ostream>
#include <set>
#include <thread>

#include "tools/cli/batch/journal.hpp"
#include "tools/report/answers.hpp"

namespace collsim::cli {
namespace {

using LetterKind = Team::Letter::Kind;

/// Names everything that a point's record depends on.
class PointKeys {
 public:
  PointKeys(const Sweep& sweep, const RunOptions& options)
      : sweep_(sweep), manner_(fmt::format("{} exact={}", digest_of_program(), options.exact)) {}

  std::string of(std::size_t point) const {
    return digest(manner_ + digest_of_inputs(sweep_.document_at(point)));
  }

 private:
  const Sweep& sweep_;
  std::string manner_;
};

/// Letters about a point are its index, a space, and its key or its record.
std::string about(std::size_t point, std::string_view text) { return fmt::format("{} {}", point, text); }

std::pair<std::size_t, std::string> parse_about(const std::string& letter) {
  return {std::stoul(letter), letter.substr(letter.find(' ') + 1)};
}

/// Hands points out and takes their records in. Safe to share between threads.
class Dealer {
 public:
  Dealer(const Sweep& sweep, const RunOptions& options, const Value& journal, RecordReceived received)
      : records_(sweep.points.size()),
        received_(std::move(received)),
        progress_(options.progress),
        key_maker_(sweep, options) {
    for (std::size_t i = 0; i < records_.size(); ++i) keys_.push_back(key_maker_.of(i));
    if (!journal.is_null()) journal_.emplace(journal.as_text(), journal.where());
    if (progress_ != nullptr) progress_->total = static_cast<int>(records_.size());
    for (const std::size_t i : sweep.queue()) {
      if (journal_ && journal_->records().contains(keys_[i])) {
        keep(i, journal_->records().at(keys_[i]));
      } else {
        left_.push_back(i);
      }
    }
  }

  /// What was found in the journal, if anything.
  std::string describe_resumption(const std::string& path) const {
    if (!journal_ || journal_->records().empty()) return "";
    const std::set<std::string_view> wanted(keys_.begin(), keys_.end());
    const auto others = std::ranges::count_if(
        journal_->records(), [&](const auto& record) { return !wanted.contains(record.first); });
    return fmt::format(
        "{}: {} of {} points are done already{}\n", path, records_.size() - left_.size(), records_.size(),
        others == 0 ? "" : fmt::format("; {} from other inputs or builds are not used", others));
  }

  /// Only until the first is handed out.
  const std::vector<std::size_t>& points_left() const { return left_; }

  std::optional<std::size_t> next() {
    const std::scoped_lock lock(mutex_);
    if (failure_ || left_.empty()) return std::nullopt;
    const std::size_t point = left_.back();
    left_.pop_back();
    return point;
  }

  /// A point that lacked memory stays out of the journal, to be tried again.
  void finish(std::size_t point, std::string record, bool lacked_memory) {
    const std::scoped_lock lock(mutex_);
    if (journal_ && !lacked_memory) {
      if (key_maker_.of(point) != keys_[point])
        throw std::runtime_error("a file that the scenario names has changed during the sweep");
      journal_->add(keys_[point], record);
    }
    keep(point, std::move(record));
    received_(point, records_[point]);
  }

  /// After a failure no more points go out, and those that are running are still kept.
  template <class Work>
  void attempt(Work work) {
    try {
      work();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
    }
  }

  void answer(Team& team, const Team::Letter& letter) {
    switch (letter.kind) {
      case LetterKind::request: {
        const std::optional<std::size_t> point = next();
        return team.reply(letter.from, point ? about(*point, keys_[*point]) : "");
      }
      case LetterKind::result:
      case LetterKind::lacked_memory: {
        auto [point, record] = parse_about(letter.text);
        return finish(point, std::move(record), letter.kind == LetterKind::lacked_memory);
      }
      case LetterKind::bad_input:
        throw InputError(fmt::format("in process {}: {}", letter.from, letter.text));
      case LetterKind::failure: throw std::runtime_error(letter.text);
      case LetterKind::goodbye: break;
    }
  }

  std::vector<std::string> take_records() {
    if (failure_) std::rethrow_exception(failure_);
    return std::move(records_);
  }

 private:
  void keep(std::size_t point, std::string record) {
    if (point == 0) {
      if (const std::optional<std::string> error = report::error_in(record)) throw InputError(*error);
    }
    records_[point] = std::move(record);
    if (progress_ != nullptr) ++progress_->done;
  }

  std::mutex mutex_;
  std::vector<std::string> records_;
  RecordReceived received_;
  Progress* progress_;
  PointKeys key_maker_;
  std::vector<std::string> keys_;
  std::optional<Journal> journal_;
  std::vector<std::size_t> left_;  // the next is last
  std::exception_ptr failure_;
};

}  // namespace

std::vector<std::string> deal_points(const Sweep& sweep, const RunOptions& options, Team& team,
                                     const Value& journal, std::ostream& err,
                                     const RecordReceived& received) {
  Dealer dealer(sweep, options, journal, received);
  if (!journal.is_null()) err << dealer.describe_resumption(journal.as_text());
  announce_points(sweep, dealer.points_left(), options);
  {
    const std::jthread clerk([&] {
      while (const std::optional<Team::Letter> letter = team.receive())
        dealer.attempt([&] { dealer.answer(team, *letter); });
    });
    const auto finished = [&](std::size_t point, const PointResult& result) {
      dealer.finish(point, report::point_record(result), result.lacked_memory);
    };
    dealer.attempt([&] { run_points(sweep, options, {[&] { return dealer.next(); }, finished}); });
  }
  return dealer.take_records();
}

void run_dealt_points(const Sweep& sweep, const RunOptions& options, Team& team) {
  const PointKeys keys(sweep, options);
  const auto next = [&]() -> std::optional<std::size_t> {
    const std::string reply = team.request();
    if (reply.empty()) return std::nullopt;
    const auto [point, key] = parse_about(reply);
    if (point >= sweep.points.size() || keys.of(point) != key)
      throw InputError("the arguments, the files or the build of sim differ from those of process 0");
    return point;
  };
  const auto finished = [&](std::size_t point, const PointResult& result) {
    team.send(result.lacked_memory ? LetterKind::lacked_memory : LetterKind::result,
              about(point, report::point_record(result)));
  };
  run_points(sweep, options, {next, finished});
}

}  // namespace collsim::cli
