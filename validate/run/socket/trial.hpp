#pragma once

#include <string>
#include <vector>

#include "model/nccl/choice.hpp"
#include "model/nccl/collective.hpp"
#include "validate/logs/case.hpp"
#include "validate/run/socket/link.hpp"

namespace collsim::run::net {

enum class BufferKind { host, gpu };
inline constexpr std::array<std::string_view, 2> buffer_kind_names{"host", "gpu"};

/// One setting of the transport, and the sizes to time with it.
struct Trial {
  Collective collective = Collective::all_reduce;
  int channels = 1;
  int threads = 1;                        // at each end of a connection
  int sockets = 1;                        // for each thread
  Algorithm algorithm = Algorithm::ring;  // of an all-reduce
  int ranks = 2;
  int window = TransferShape().window;  // of a transfer
  Bytes chunk = TransferShape().chunk;  // of a transfer
  Wait wait = Wait::poll;
  BufferKind buffers = BufferKind::host;
  std::vector<Bytes> sizes;
  Time duration;  // of the timed calls of one size
  /// Calls take turns over copies of the buffers that add up to this, so that no size is flattered by a
  /// cache.
  Bytes working_set = 64_MiB;

  /// Sets the field of that name, and checks its bounds.
  void set(std::string_view key, const Value& value);
  /// As the root tells it to the other ranks.
  std::string text() const;
  static Trial from_text(const std::string& text);

  /// With its name and settings.
  logs::MeasuredCase blank_case(Bytes size) const;
  /// What the transport runs and the simulator predicts. It has no sizes.
  Value scenario(const Value& topology) const;
};

/// Settings that between them separate the costs of a fit.
std::vector<Trial> default_trials(bool quick, int cores);

}  // namespace collsim::run::net
