#include "host/mc/covariance.hpp"

// Its threads would make the rounding depend on their number.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Cholesky>

#include <utility>

namespace kiln::mc {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

void Covariance::add(std::span<const double> points, int dimension) {
  const Eigen::Map<const Matrix> columns(points.data(), dimension, std::ssize(points) / dimension);
  if (count_ == 0) {
    origin_.assign(points.begin(), points.begin() + dimension);
    sums_.assign(dimension, 0);
    products_.assign(dimension * dimension, 0);
  }
  const Matrix offsets = columns.colwise() - Eigen::Map<Vector>(origin_.data(), dimension);
  const Vector sums = offsets.rowwise().sum();
  Matrix products = Matrix::Zero(dimension, dimension);
  products.selfadjointView<Eigen::Lower>().rankUpdate(offsets);
  Eigen::Map<Vector>(sums_.data(), dimension) += sums;
  Eigen::Map<Matrix>(products_.data(), dimension, dimension) += products;
  count_ += columns.cols();
}

void Covariance::update(std::vector<double>& factor, double old_points) {
  if (count_ == 0) return;
  const auto dimension = std::ssize(origin_);
  const auto count = static_cast<double>(std::exchange(count_, 0));
  Matrix lower = Matrix::Zero(dimension, dimension);
  const auto each_entry = [&](const auto& visit) {
    for (std::int64_t row = 0, i = 0; row < dimension; ++row) {
      for (std::int64_t column = 0; column <= row; ++column) visit(factor[i++], lower(row, column));
    }
  };
  each_entry([](double packed, double& entry) { entry = packed; });
  const Vector sums = Eigen::Map<Vector>(sums_.data(), dimension);
  const Matrix old = lower * lower.transpose();
  const Matrix scatter = Eigen::Map<Matrix>(products_.data(), dimension, dimension) -
                         sums * (sums / count).transpose();
  const Eigen::LLT<Matrix> cholesky((scatter + old_points * old) / (count + old_points));
  lower = cholesky.matrixL();
  if (cholesky.info() != Eigen::Success || !lower.allFinite()) return;
  each_entry([](double& packed, double entry) { packed = entry; });
}

}  // namespace kiln::mc
