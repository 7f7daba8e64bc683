// Built as a module of its own, which `sim` loads only under a launcher, so that it starts and runs without
// MPI. MPI ends the job on any error, so no call is checked here.

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "tools/cli/batch/messenger.hpp"

namespace collsim::cli {
namespace {

class MpiMessenger final : public Messenger {
 public:
  MpiMessenger() {
    int granted = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm machine{};
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbours_);
    MPI_Comm_free(&machine);
  }
  ~MpiMessenger() override { MPI_Finalize(); }
  MpiMessenger(const MpiMessenger&) = delete;
  MpiMessenger& operator=(const MpiMessenger&) = delete;

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int neighbours() const override { return neighbours_; }

  void send(int to, std::string_view text) override {
    MPI_Send(text.data(), static_cast<int>(text.size()), MPI_CHAR, to, 0, MPI_COMM_WORLD);
  }

  /// A blocking receive would spin, on a core that could be simulating.
  Received receive() override {
    using std::chrono::microseconds;
    MPI_Status status;
    for (microseconds pause(20); !has_message(status); pause = std::min(pause * 2, microseconds(2000)))
      std::this_thread::sleep_for(pause);
    int length = 0;
    MPI_Get_count(&status, MPI_CHAR, &length);
    Received received{status.MPI_SOURCE, std::string(length, '\0')};
    MPI_Recv(received.text.data(), length, MPI_CHAR, received.from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return received;
  }

 private:
  static bool has_message(MPI_Status& status) {
    int arrived = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &arrived, &status);
    return arrived != 0;
  }

  int rank_ = 0;
  int size_ = 1;
  int neighbours_ = 1;
};

}  // namespace
}  // namespace collsim::cli

collsim::cli::Messenger* collsim_open_messenger() { return new collsim::cli::MpiMessenger; }
