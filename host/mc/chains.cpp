#include "host/mc/chains.hpp"

#include <cmath>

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

/// With the order of the axes reversed.
std::vector<double> transposed(const Datum& datum) {
  std::vector<double> values(datum.values.size());
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    std::int64_t place = 0;
    for (std::int64_t axis = std::ssize(datum.shape) - 1, rest = i; axis >= 0;
         rest /= datum.shape[axis--]) {
      place = place * datum.shape[axis] + rest % datum.shape[axis];
    }
    values[place] = datum.values[i];
  }
  return values;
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
  return 1.0 * layout.state_rows() * settings.scalar_bytes() +
         8.0 * (layout.total_rows() + layout.values - layout.parameters);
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
  state_ = Buffer<std::byte>(memory_, room * layout_.state_rows() * settings.scalar_bytes());
  totals_ = Buffer<double>(memory_, room * layout_.total_rows());
  derived_ = Buffer<double>(memory_, room * (layout_.values - layout_.parameters));
  draws_ = Buffer<std::byte>(memory_, draw_bytes);
  counts_ = Buffer<DoubleWord>(memory_, settings.total_bins());
  launch_ = {.seed = settings.seed,
             .inputs = inputs_.data(),
             .fault = fault_.data(),
             .state = state_.data(),
             .totals = totals_.data(),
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
  const std::vector<float> rounded(tuning.factor.begin(),
                                   settings_.single ? tuning.factor.end() : tuning.factor.begin());
  factor_.assign(memory_, settings_.single ? std::as_bytes(std::span(rounded))
                                           : std::as_bytes(std::span(tuning.factor)));
  launch_.factor = factor_.data();
  launch_.stride = tuning.stride;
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
    memory_.download(state.bytes().data(), state_.data(), state.bytes().size());
    ChainTable totals;
    for (int chain = 0; chain < padded; ++chain) {
      if (std::isfinite(state(chain, Layout::log_density))) continue;
      if (totals.bytes().empty()) totals = fetch_totals();
      const double trial = totals(chain, Layout::trial_density);
      if (!std::isfinite(trial) || launch_.start_round == start_rounds)
        refuse_start(chain, starts, trial);
      lay_start(state, chain, starts);
    }
    if (totals.bytes().empty()) break;
  }
  clear_totals();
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

std::size_t Chains::bytes_of(int rows, int element_bytes) const {
  return std::int64_t{round_up(launch_.chains, tile_chains)} * rows * element_bytes;
}

ChainTable Chains::fetch(const void* source, int rows, bool single) {
  ChainTable table(launch_.chains, rows, single);
  memory_.download(table.bytes().data(), source, table.bytes().size());
  return table;
}

void Chains::put_state(ChainTable& state) {
  memory_.upload(state_.data(), state.bytes().data(), state.bytes().size());
}

void Chains::clear_totals() {
  memory_.clear(totals_.data(), bytes_of(layout_.total_rows(), sizeof(double)));
}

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
  archive_memory(archive, memory_, state_.data(),
                 bytes_of(layout_.state_rows(), settings_.scalar_bytes()));
  archive_memory(archive, memory_, totals_.data(), bytes_of(layout_.total_rows(), sizeof(double)));
  archive_memory(archive, memory_, counts_.data(), counts_.bytes());
}

}  // namespace kiln::mc
