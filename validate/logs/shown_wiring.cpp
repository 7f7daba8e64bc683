#include "validate/logs/shown_wiring.hpp"

#include <algorithm>

#include "model/hardware/import/importers.hpp"
#include "model/hardware/import/nvidia_smi_matrix.hpp"

namespace collsim::logs {

std::shared_ptr<const ShownWiring> read_pasted_matrices(std::span<const LogLine> lines,
                                                        const std::string& file, Warnings& warnings) {
  ShownWiring found;
  try {
    Warnings of_the_next_matrix;
    while (const auto matrix = parse_smi_matrix(lines, file, of_the_next_matrix)) {
      found.hosts.push_back(read_nvidia_smi_matrix(lines, file).value());
      if (found.product.empty()) found.product = matrix->product;
      const int last = std::ranges::max(matrix->rows, {}, &SmiMatrix::Row::line).line;
      lines = {std::ranges::upper_bound(lines, last, {}, &LogLine::number), lines.end()};
    }
  } catch (const InputError& error) {
    warnings.add(std::string(error.what()) + "; the matrix is left out");
  }
  return found.hosts.empty() ? nullptr : std::make_shared<const ShownWiring>(std::move(found));
}

std::shared_ptr<const ShownWiring> read_logged_wiring(std::span<const LogLine> lines, const std::string& file,
                                                      Warnings& warnings) {
  try {
    std::optional<Sketch> sketch = read_logged_topology(lines, file);
    if (sketch && !sketch->blueprint.hosts.empty())
      return std::make_shared<const ShownWiring>(ShownWiring{{std::move(*sketch)}});
  } catch (const InputError& error) {
    warnings.add(std::string(error.what()) + "; NCCL's tree is left out");
  }
  return nullptr;
}

}  // namespace collsim::logs
