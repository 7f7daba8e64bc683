#include "validate/measurement/pasted_matrices.hpp"

#include <algorithm>

#include "model/topology/importers.hpp"
#include "model/topology/nvidia_smi_matrix.hpp"

namespace collsim {

std::shared_ptr<const PastedMatrices> read_pasted_matrices(std::span<const LogLine> lines,
                                                           const std::string& file, Warnings& warnings) {
  PastedMatrices found;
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
  return found.hosts.empty() ? nullptr : std::make_shared<const PastedMatrices>(std::move(found));
}

}  // namespace collsim
