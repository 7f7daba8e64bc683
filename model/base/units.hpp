#pragma once

#include <compare>
#include <cstdint>
#include <limits>

namespace collsim::inline base {

/// Arithmetic shared by the quantities that are whole numbers of something.
template <class Self>
class Counted {
 public:
  constexpr auto operator<=>(const Counted&) const = default;

  friend constexpr Self operator+(Self a, Self b) { return a += b; }
  friend constexpr Self operator-(Self a, Self b) { return a -= b; }
  friend constexpr Self operator*(Self a, std::int64_t times) { return make(a.count_ * times); }
  friend constexpr Self operator*(std::int64_t times, Self a) { return a * times; }
  friend constexpr Self operator/(Self a, std::int64_t parts) { return make(a.count_ / parts); }
  friend constexpr std::int64_t operator/(Self a, Self b) { return a.count_ / b.count_; }
  friend constexpr Self operator%(Self a, Self b) { return make(a.count_ % b.count_); }
  friend constexpr Self& operator+=(Self& a, Self b) { return a = make(a.count_ + b.count_); }
  friend constexpr Self& operator-=(Self& a, Self b) { return a = make(a.count_ - b.count_); }

  friend constexpr double ratio(Self a, Self b) {
    return static_cast<double>(a.count_) / static_cast<double>(b.count_);
  }
  constexpr Self scaled(double factor) const { return nearest(static_cast<double>(count_) * factor); }

 protected:
  static constexpr Self make(std::int64_t count) {
    Self result;
    result.count_ = count;
    return result;
  }
  /// The one rounding rule: to the nearest whole number, halves away from zero.
  static constexpr Self nearest(double count) {
    return make(static_cast<std::int64_t>(count < 0 ? count - 0.5 : count + 0.5));
  }

  std::int64_t count_ = 0;
};

/// An instant or a duration in whole picoseconds, which spans 106 days.
class Time : public Counted<Time> {
 public:
  static constexpr Time from_whole_ps(std::int64_t ps) { return make(ps); }
  static constexpr Time from_ps(double ps) { return nearest(ps); }
  static constexpr Time from_us(double us) { return nearest(us * 1e6); }
  static constexpr Time from_seconds(double seconds) { return nearest(seconds * 1e12); }
  static constexpr Time never() { return make(std::numeric_limits<std::int64_t>::max()); }

  constexpr std::int64_t ps() const { return count_; }
  constexpr double us() const { return static_cast<double>(count_) / 1e6; }
  constexpr double seconds() const { return static_cast<double>(count_) / 1e12; }
};

/// A size or an offset.
class Bytes : public Counted<Bytes> {
 public:
  constexpr Bytes() = default;
  constexpr explicit Bytes(std::int64_t count) { count_ = count; }

  constexpr std::int64_t count() const { return count_; }
  constexpr double real() const { return static_cast<double>(count_); }
};

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t ceil_div(Bytes a, Bytes b) { return ceil_div(a.count(), b.count()); }
constexpr Bytes ceil_div(Bytes a, std::int64_t parts) { return Bytes(ceil_div(a.count(), parts)); }
constexpr Bytes round_up(Bytes a, Bytes grain) { return grain * ceil_div(a, grain); }
constexpr Bytes round_down(Bytes a, Bytes grain) { return grain * (a / grain); }

/// Bytes per second in one direction. A gigabyte is 1e9 bytes.
class Rate {
 public:
  constexpr Rate() = default;
  static constexpr Rate from_bytes_per_second(double value) { return Rate(value); }
  static constexpr Rate from_gigabytes(double per_second) { return Rate(per_second * 1e9); }
  static constexpr Rate from_gigabits(double per_second) { return Rate(per_second * 1e9 / 8); }

  constexpr double bytes_per_second() const { return value_; }
  constexpr double gigabytes() const { return value_ / 1e9; }
  constexpr double gigabits() const { return value_ * 8 / 1e9; }

  constexpr auto operator<=>(const Rate&) const = default;
  friend constexpr Rate operator+(Rate a, Rate b) { return Rate(a.value_ + b.value_); }
  friend constexpr Rate operator*(Rate a, double factor) { return Rate(a.value_ * factor); }
  friend constexpr Rate operator/(Rate a, double parts) { return Rate(a.value_ / parts); }
  friend constexpr double ratio(Rate a, Rate b) { return a.value_ / b.value_; }

 private:
  constexpr explicit Rate(double value) : value_(value) {}
  double value_ = 0;
};

/// Time per byte: the inverse of a rate, so that timing a transfer takes no division. Paces add up.
class Pace {
 public:
  constexpr Pace() = default;
  constexpr explicit Pace(Rate rate) : ps_per_byte_(1e12 / rate.bytes_per_second()) {}

  friend constexpr bool operator<(Pace a, Pace b) { return a.ps_per_byte_ < b.ps_per_byte_; }
  friend constexpr Time operator*(Bytes size, Pace pace) {
    return Time::from_ps(size.real() * pace.ps_per_byte_);
  }
  friend constexpr Pace operator*(Pace a, double factor) {
    a.ps_per_byte_ *= factor;
    return a;
  }
  friend constexpr Pace operator+(Pace a, Pace b) {
    a.ps_per_byte_ += b.ps_per_byte_;
    return a;
  }

 private:
  double ps_per_byte_ = 0;
};

constexpr Time operator/(Bytes size, Rate rate) { return size * Pace(rate); }
constexpr Rate operator/(Bytes size, Time time) {
  return Rate::from_bytes_per_second(size.real() / time.seconds());
}

constexpr Bytes operator""_B(unsigned long long n) { return Bytes(static_cast<std::int64_t>(n)); }
constexpr Bytes operator""_KiB(unsigned long long n) { return Bytes(static_cast<std::int64_t>(n << 10U)); }
constexpr Bytes operator""_MiB(unsigned long long n) { return Bytes(static_cast<std::int64_t>(n << 20U)); }
constexpr Bytes operator""_GiB(unsigned long long n) { return Bytes(static_cast<std::int64_t>(n << 30U)); }
constexpr Time operator""_us(unsigned long long n) { return Time::from_us(static_cast<double>(n)); }
constexpr Rate operator""_GBps(unsigned long long n) { return Rate::from_gigabytes(static_cast<double>(n)); }

}  // namespace collsim::inline base
