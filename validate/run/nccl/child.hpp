#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "model/base/descriptor.hpp"
#include "model/base/units.hpp"

namespace collsim::run {

using LineSink = std::function<void(const std::string&)>;

/// A forked process that exchanges lines with this one, and never outlives the object. Since CUDA does not
/// survive a fork, the caller must not have used it.
class Child {
 public:
  /// Waits for the parent's next answer.
  using LineSource = std::function<std::string()>;

  explicit Child(const std::function<void(const LineSink& send, const LineSource& receive)>& work);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// Empty once the work is done. Throws what the work threw, or that the process died. `await` must sleep
  /// until a descriptor is readable, or throw.
  std::optional<std::string> next_line(const std::function<void(int descriptor)>& await);
  void answer(const std::string& line) const;

 private:
  pid_t id_ = -1;
  FileDescriptor socket_{-1};
  std::string pending_;
};

/// Runs `work` in a Child, and gives each line that it sends to `receive` as it comes. Also throws if it
/// sends nothing for `patience`.
void run_in_child(const std::function<void(const LineSink& send)>& work, const LineSink& receive,
                  Time patience);

}  // namespace collsim::run
