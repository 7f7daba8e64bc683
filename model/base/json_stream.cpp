#include "model/base/json_stream.hpp"

#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

namespace collsim::inline base {
namespace {

constexpr Bytes largest_record = 64_MiB;

// NOLINTBEGIN(readability-identifier-naming): RapidJSON names the members of streams and handlers.

class BlockStream {
 public:
  using Ch = char;

  BlockStream(const NextBlock& next, const std::string& path) : next_(next), path_(path), block_(next()) {
    if (block_.starts_with("\xEF\xBB\xBF")) block_.remove_prefix(3);
  }

  char Peek() const { return block_.empty() ? '\0' : block_.front(); }
  char Take() {
    if (block_.empty()) return '\0';
    const char taken = block_.front();
    block_.remove_prefix(1);
    if (block_.empty()) refill();
    return taken;
  }
  std::size_t Tell() const { return through_block_ - block_.size(); }
  bool has_ended() const { return block_.empty(); }
  void end_record() { record_start_ = through_block_; }

  // These serve only parsing in place.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*unused*/) {}
  static std::size_t PutEnd(char* /*unused*/) { return 0; }

 private:
  void refill() {
    block_ = next_();
    through_block_ += block_.size();
    if (through_block_ - record_start_ > static_cast<std::size_t>(largest_record.count()))
      throw InputError({path_},
                       fmt::format("one object is past the limit of {} MiB", largest_record / 1_MiB));
  }

  const NextBlock& next_;
  const std::string& path_;
  std::string_view block_;
  std::size_t through_block_ = block_.size();
  std::size_t record_start_ = 0;
};

}  // namespace

class JsonRecorder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonRecorder> {
 public:
  explicit JsonRecorder(std::function<void(std::string_view, const JsonRecord&)> take)
      : take_(std::move(take)) {}

  bool Default() { return true; }
  bool Bool(bool truth) { return add(truth ? "true" : "false"); }
  bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) { return add({text, length}); }
  bool Key(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    JsonRecord& record = current();
    const auto start = static_cast<std::uint32_t>(record.text_.size());
    record.members_.push_back({start, start + length});
    record.text_.append(text, length);
    return true;
  }

  bool StartObject() {
    if (item_depth_ == 0 && in_list()) {
      item_depth_ = open_.size();
      list_ = document_.size() > 0 ? document_.name(document_.size() - 1) : "";
    }
    return open('{');
  }
  bool EndObject(rapidjson::SizeType /*members*/) {
    open_.pop_back();
    if (item_depth_ == 0 || open_.size() > item_depth_) return true;
    take_(list_, item_);
    item_.text_.clear();
    item_.members_.clear();
    item_depth_ = 0;
    return true;
  }
  bool StartArray() { return add("[") && open('['); }
  bool EndArray(rapidjson::SizeType /*items*/) {
    open_.pop_back();
    current().text_ += ']';
    return true;
  }

  JsonRecord& document() { return document_; }

 private:
  JsonRecord& current() { return item_depth_ > 0 ? item_ : document_; }
  bool in_list() const { return !open_.empty() && open_.back() == '['; }
  bool open(char bracket) {
    open_ += bracket;
    return std::ssize(open_) <= deepest_nesting;
  }
  bool add(std::string_view text) {
    std::string& all = current().text_;
    if (in_list() && !all.ends_with('[')) all += ',';
    all += text;
    return true;
  }

  std::function<void(std::string_view, const JsonRecord&)> take_;
  JsonRecord document_;
  JsonRecord item_;
  std::string list_;            // that the item is in
  std::size_t item_depth_ = 0;  // 0 outside any
  std::string open_;            // brackets
};

// NOLINTEND(readability-identifier-naming)

std::string_view JsonRecord::name(std::size_t index) const {
  return {text_.data() + members_[index].name, text_.data() + members_[index].value};
}

std::string_view JsonRecord::value(std::size_t index) const {
  const std::size_t end = index + 1 < size() ? members_[index + 1].name : text_.size();
  return {text_.data() + members_[index].value, text_.data() + end};
}

std::string_view JsonRecord::operator[](std::string_view wanted) const {
  for (std::size_t i = 0; i < size(); ++i) {
    if (name(i) == wanted) return value(i);
  }
  return {};
}

JsonRecord stream_json(const NextBlock& next, const std::string& path,
                       const std::function<void(std::string_view, const JsonRecord&)>& take) {
  BlockStream stream(next, path);
  JsonRecorder recorder([&](std::string_view list, const JsonRecord& record) {
    stream.end_record();
    take(list, record);
  });
  // Kineto writes inf for an occupancy, and a double would lose a stamp's nanoseconds.
  constexpr unsigned flags = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag |
                             rapidjson::kParseTrailingCommasFlag;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream, recorder);
  if (!result.IsError()) return std::move(recorder.document());
  if (result.Code() == rapidjson::kParseErrorTermination)
    throw InputError({path}, fmt::format("its nesting is past the limit of {} levels", deepest_nesting));
  if (stream.has_ended())
    throw InputError({path}, fmt::format("it is cut short: its JSON stops after {} bytes", stream.Tell()));
  throw InputError({path}, fmt::format("its JSON is damaged at byte {}: {}", result.Offset(),
                                       rapidjson::GetParseError_En(result.Code())));
}

}  // namespace collsim::inline base
