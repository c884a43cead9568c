#include "host/mc/chains.hpp"

#include <cmath>
#include <numeric>

#include "host/core/error.hpp"
#include "host/core/parallel.hpp"
#include "host/core/stopwatch.hpp"
#include "host/mc/model_compiler.hpp"
#include "host/mc/model_source.hpp"
#include "host/run/host_memory.hpp"

namespace kiln::mc {
namespace {

/// Times that a random start is drawn again because the sampler, unlike the trial, cannot use it.
constexpr int start_rounds = 20;

constexpr std::array chain_arrays{ChainArray::state, ChainArray::totals, ChainArray::moments,
                                  ChainArray::sums};

struct ArrayFormat {
  int rows;
  bool single;

  std::int64_t chain_bytes() const { return rows * (single ? 4 : 8); }
};

ArrayFormat format_of(ChainArray which, const SampleSettings& settings) {
  const Layout& layout = settings.model.layout;
  const std::array<ArrayFormat, 4> formats{{{layout.state_rows(), settings.single},
                                            {Layout::total_rows, false},
                                            {layout.moment_rows(), settings.single},
                                            {layout.sum_rows(), false}}};
  return formats[static_cast<int>(which)];
}

/// As Launch has it.
template <class T>
std::vector<T> unpack_factor(std::span<const double> packed, int dimension) {
  std::vector<T> factor(2 * dimension * dimension + factor_padding);
  for (int row = 0, i = 0; row < dimension; ++row) {
    for (int column = 0; column <= row; ++column) {
      factor[column * dimension + row] = factor[(dimension + row) * dimension + column] =
          static_cast<T>(packed[i++]);
    }
  }
  return factor;
}

/// With the order of the axes reversed.
std::vector<double> transposed(const Datum& datum) {
  const Shape shape(datum.shape.rbegin(), datum.shape.rend());
  Shape strides(shape.size());
  std::exclusive_scan(shape.begin(), shape.end(), strides.begin(), std::int64_t{1},
                      std::multiplies());
  return in_row_order(datum.values, shape, strides);
}

[[noreturn]] void refuse_index(const Model& model, const Fault& fault) {
  const auto data = std::ssize(model.data);
  std::string name = "a local array";
  if (fault.array >= 0)
    name = fault.array < data ? model.data[fault.array].name
                              : model.variables[fault.array - data].name;
  const char* hint = fault.line < piece_lines ? "Arrays that are used together must be equally long"
                                              : "Indices are whole numbers that start at 0";
  refuse("{}", blame_line(model, fault.line,
                          fmt::format("index {} is out of range for {}, whose length is {}. {}",
                                      fault.index, name, fault.size, hint)));
}

}  // namespace

ChainTable::ChainTable(int chains, int rows, bool single) : rows_(rows), single_(single) {
  const std::size_t size = std::int64_t{round_up(chains, tile_chains)} * rows;
  single ? singles_.resize(size) : doubles_.resize(size);
}

double Chains::bytes_per_chain(const SampleSettings& settings) {
  const Layout& layout = settings.model.layout;
  std::int64_t bytes = 8 * (layout.values - layout.parameters);
  for (const ChainArray which : chain_arrays) bytes += format_of(which, settings).chain_bytes();
  return static_cast<double>(bytes);
}

Chains::Chains(const SampleSettings& settings, const Backend& backend, int capacity,
               std::int64_t draw_bytes)
    : settings_(settings),
      layout_(settings.model.layout),
      on_gpu_(backend.gpu.has_value()),
      engine_(make_chain_engine(settings, backend)),
      memory_(engine_->memory()) {
  const std::int64_t room = round_up(capacity, tile_chains);
  upload_inputs(on_gpu_ && settings.team > 1);
  fault_ = Buffer<Fault>(memory_, 1);
  for (const ChainArray which : chain_arrays)
    buffer(which) = Buffer<std::byte>(memory_, room * format_of(which, settings).chain_bytes());
  derived_ = Buffer<double>(memory_, room * (layout_.values - layout_.parameters));
  draws_ = Buffer<std::byte>(memory_, draw_bytes);
  counts_ = Buffer<DoubleWord>(memory_, settings.total_bins());
  launch_ = {.seed = settings.seed,
             .inputs = inputs_.data(),
             .fault = fault_.data(),
             .state = buffer(ChainArray::state).data(),
             .totals = buffer(ChainArray::totals).data(),
             .moments = buffer(ChainArray::moments).data(),
             .sums = buffer(ChainArray::sums).data(),
             .derived = derived_.data(),
             .thin = static_cast<int>(settings.thin),
             .draws = draws_.data(),
             .counts = counts_.data()};
  std::ranges::transform(settings.histograms, launch_.histograms, &HistogramSettings::bins);
  tune(settings.tuning);
}

void Chains::upload_inputs(bool by_columns) {
  std::vector<Input> inputs;
  for (const Datum& datum : settings_.model.data) {
    std::vector<double> values = by_columns ? transposed(datum) : datum.values;
    if (values.empty()) values = {0};  // A bad index is taken as 0.
    Input& input = inputs.emplace_back(
        Input{.exact = exact_data_.emplace_back(memory_, values).data(), .value = values[0]});
    std::ranges::copy(datum.shape, input.shape);
    if (settings_.single)
      input.rounded =
          rounded_data_.emplace_back(memory_, std::vector<float>(values.begin(), values.end()))
              .data();
  }
  for (const Variable& variable :
       std::span(settings_.model.variables).first(settings_.model.parameter_variables)) {
    inputs.insert(inputs.end(),
                  {{.value = variable.lower.value_or(0)}, {.value = variable.upper.value_or(0)}});
  }
  inputs_.assign(memory_, inputs);
}

void Chains::select(bool pilot, std::int64_t first, int count) {
  launch_.start_purpose = pilot ? Purpose::pilot_start : Purpose::chain_start;
  launch_.step_purpose = pilot ? Purpose::pilot_step : Purpose::chain_step;
  launch_.first_chain = static_cast<Word>(first);
  launch_.chains = count;
  launch_.chains_per_start = pilot ? 1 : static_cast<int>(settings_.chains_per_start);
}

void Chains::tune(const Tuning& tuning) {
  launch_.stride = tuning.stride;
  if (tuning.factor == packed_factor_) return;
  packed_factor_ = tuning.factor;
  const auto upload = [&](const auto& factor) {
    factor_.assign(memory_, std::as_bytes(std::span(factor)));
  };
  settings_.single ? upload(unpack_factor<float>(tuning.factor, layout_.dimension))
                   : upload(unpack_factor<double>(tuning.factor, layout_.dimension));
  launch_.factor = factor_.data();
}

void Chains::lay_start(ChainTable& state, int chain, const Starts& starts) const {
  const std::int64_t number =
      (launch_.first_chain + std::min(chain, launch_.chains - 1)) / launch_.chains_per_start;
  const std::int64_t first = number * layout_.dimension % std::ssize(starts.positions);
  for (int row = 0; row < layout_.state_rows(); ++row) state.set(chain, row, 0);
  state.set(chain, Layout::log_density, -HUGE_VAL);
  state.set(chain, Layout::step_scale, 1);
  for (int i = 0; i < layout_.dimension; ++i)
    state.set(chain, Layout::position + i, starts.positions[first + i]);
}

ChainTable Chains::start(const Starts& starts) {
  const int padded = round_up(launch_.chains, tile_chains);
  ChainTable state(padded, layout_.state_rows(), settings_.single);
  parallel_for(padded, 1 << 14, [&](std::int64_t begin, std::int64_t end) {
    for (auto chain = static_cast<int>(begin); chain < end; ++chain)
      lay_start(state, chain, starts);
  });
  for (launch_.start_round = 0;; ++launch_.start_round) {
    put_state(state);
    evaluate_exactly();
    // A step of no length, which any finite density wins, sets the density and its gradient.
    const Stride stride =
        std::exchange(launch_.stride, {settings_.hamiltonian() ? 1.0 : 0.0, 0, 1});
    advance(0, 1);
    launch_.stride = stride;
    memory_.download(state.bytes().data(), launch_.state, state.bytes().size());
    ChainTable totals;
    for (int chain = 0; chain < padded; ++chain) {
      if (std::isfinite(state(chain, Layout::log_density))) continue;
      if (totals.bytes().empty()) totals = fetch(ChainArray::totals);
      const double trial = totals(chain, Layout::trial_density);
      if (!std::isfinite(trial) || launch_.start_round == start_rounds)
        refuse_start(chain, starts, trial);
      lay_start(state, chain, starts);
    }
    if (totals.bytes().empty()) break;
  }
  for (const ChainArray which : std::span(chain_arrays).subspan(1)) clear(which);
  return state;
}

void Chains::refuse_start(int chain, const Starts& starts, double trial_density) const {
  const std::string& density = settings_.model.code[Model::density].key;
  const std::string where =
      starts.key.empty()
          ? "all the random starts that were tried, from -2 to 2 on the unconstrained scale"
          : fmt::format("the start that {} gives chain {}", starts.key,
                        launch_.first_chain + chain);
  if (!std::isfinite(trial_density)) {
    refuse(
        "{} is {} at {}. Declare the parameters' bounds, or set sampler.initial to a point where "
        "it is finite. Data outside a density's support, or its arguments in the wrong order, do "
        "this too",
        density,
        std::isnan(trial_density) ? "NaN"
        : trial_density < 0       ? "-infinity"
                                  : "infinity",
        where);
  }
  refuse("{} cannot be {} at {}. Try {}{}another sampler.initial", density,
         settings_.hamiltonian() ? "differentiated" : "worked out in float32", where,
         settings_.hamiltonian() ? "sampler.method = \"metropolis\" or " : "",
         settings_.single ? "sampler.precision = \"float64\" or " : "");
}

void Chains::evaluate_exactly() {
  engine_->start(launch_);
  Fault fault{};
  memory_.download(&fault, fault_.data(), sizeof(fault));
  if (fault.found != 0) refuse_index(settings_.model, fault);
}

double Chains::advance(std::int64_t first_step, int steps, const Drawing* drawing) {
  Launch launch = launch_;
  launch.first_step = first_step;
  launch.steps = steps;
  launch.steps_to_draw = steps + 1;
  if (drawing != nullptr) {
    launch.steps_to_draw = static_cast<int>(drawing->steps_to_draw);
    launch.first_draw = static_cast<Word>(drawing->first_draw);
    launch.recorded_chains = drawing->recorded_chains;
    launch.slots = drawing->slots;
  }
  memory_.wait();
  const Stopwatch running;
  engine_->advance(launch);
  memory_.wait();
  return running.seconds();
}

std::size_t Chains::bytes_of(ChainArray which) const {
  return round_up(launch_.chains, tile_chains) * format_of(which, settings_).chain_bytes();
}

ChainTable Chains::fetch(ChainArray which) {
  const auto [rows, single] = format_of(which, settings_);
  ChainTable table(launch_.chains, rows, single);
  memory_.download(table.bytes().data(), buffer(which).data(), table.bytes().size());
  return table;
}

void Chains::put_state(ChainTable& state) {
  memory_.upload(launch_.state, state.bytes().data(), state.bytes().size());
}

void Chains::clear(ChainArray which) { memory_.clear(buffer(which).data(), bytes_of(which)); }

std::vector<std::uint64_t> Chains::take_counts() {
  std::vector<std::uint64_t> counts(counts_.size());
  if (!counts.empty()) memory_.download(counts.data(), counts_.data(), counts_.bytes());
  counts_.clear();
  return counts;
}

void Chains::fetch_draws(void* target, std::int64_t offset, std::int64_t bytes) {
  // The driver would fault in new pages one at a time.
  if (on_gpu_) HostMemory().clear(target, bytes);
  memory_.download(target, draws_.data() + offset, bytes);
}

void Chains::state(Archive& archive) {
  for (const ChainArray which : chain_arrays)
    archive_memory(archive, memory_, buffer(which).data(), bytes_of(which));
  archive_memory(archive, memory_, counts_.data(), counts_.bytes());
}

}  // namespace kiln::mc
