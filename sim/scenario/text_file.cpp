#include "sim/scenario/text_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include "sim/base/input_error.hpp"

namespace elsim::scenario {
namespace {

constexpr std::int64_t megabyte = 1'000'000;
constexpr std::int64_t most_whole_megabytes = 4;  // of a file that is read whole
constexpr std::size_t piece_size = 1 << 16;
constexpr int most_pieces_in_record = 16;

std::string too_large(std::int64_t megabytes) {
  return fmt::format("is larger than {} MB, the most for such a file", megabytes);
}

}  // namespace

TextFile::TextFile(const std::filesystem::path& file, std::int64_t most_megabytes)
    : name_(file.string()), most_megabytes_(most_megabytes) {
  std::error_code error;
  if (std::filesystem::is_directory(file, error)) refuse("is a folder, not a file");
  source_ = std::make_unique<std::ifstream>(file, std::ios::binary);
  if (!*source_) refuse(fmt::format("cannot be read: {}", std::strerror(errno)));
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  if (!error && std::cmp_greater(size, most_megabytes * megabyte)) refuse(too_large(most_megabytes));
}

TextFile::TextFile(const std::string& bytes, std::string name)
    : name_(std::move(name)),
      source_(std::make_unique<std::istringstream>(bytes)),
      most_megabytes_(std::ssize(bytes) / megabyte + 1) {}

void TextFile::refuse(const std::string& why) const { throw InputError(name_ + ": " + why); }

std::string TextFile::origin() const {
  return fmt::format("{}:{}", name_, lines_before_ + std::count(eback(), gptr(), '\n') + 1);
}

std::string_view TextFile::ahead() {
  sgetc();
  return {gptr(), egptr()};
}

bool TextFile::read_line(std::string& line) {
  line.clear();
  for (std::string_view text = ahead(); !text.empty(); text = ahead()) {
    const std::size_t end = text.find('\n');
    line += text.substr(0, end);
    gbump(static_cast<int>(end == std::string_view::npos ? text.size() : end + 1));
    if (end != std::string_view::npos) return true;
  }
  return !line.empty();
}

TextFile::int_type TextFile::underflow() {
  if (pieces_in_record_ >= 0) ++pieces_in_record_;
  if (pieces_in_record_ > most_pieces_in_record)
    throw InputError(origin() + ": a row or an event goes on for more than 1 MB; is a quote left open?");
  lines_before_ += std::ranges::count(text_, '\n');
  text_.clear();
  while (text_.empty() && *source_) read_piece();
  setg(text_.data(), text_.data(), text_.data() + text_.size());
  return text_.empty() ? traits_type::eof() : traits_type::to_int_type(text_.front());
}

void TextFile::read_piece() {
  const std::size_t left_over = raw_.size();
  raw_.resize(left_over + piece_size);
  source_->read(&raw_[left_over], piece_size);
  if (source_->bad()) refuse(fmt::format("cannot be read: {}", std::strerror(errno)));
  raw_.resize(left_over + source_->gcount());
  if (bytes_read_ == 0) choose_encoding();
  bytes_read_ += source_->gcount();
  if (bytes_read_ > most_megabytes_ * megabyte) refuse(too_large(most_megabytes_));
  decode();
  if (text_.find('\0') != std::string::npos)
    refuse("is not UTF-8 text; unpack an archive, and save a spreadsheet as CSV or other text as UTF-8");
  end_lines_alike();
}

/// By the byte-order mark, which iconv reads again and drops.
void TextFile::choose_encoding() {
  if (raw_.starts_with("\xEF\xBB\xBF")) raw_.erase(0, 3);
  if (!raw_.starts_with("\xFF\xFE") && !raw_.starts_with("\xFE\xFF")) return;
  iconv_t decoder = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(decoder) == -1)
    refuse("is UTF-16, which this system cannot read; save it as UTF-8");
  decoder_.reset(decoder);
}

void TextFile::decode() {
  if (!decoder_) {
    std::swap(text_, raw_);
    return;
  }
  text_.resize(2 * raw_.size());
  char* from = raw_.data();
  char* to = text_.data();
  std::size_t from_left = raw_.size();
  std::size_t to_left = text_.size();
  iconv(decoder_.get(), &from, &from_left, &to, &to_left);
  // The end of a piece may cut a character in two.
  if (from_left > (*source_ ? 3 : 0)) refuse("begins as UTF-16 and does not go on so; save it as UTF-8");
  raw_.erase(0, raw_.size() - from_left);
  text_.resize(text_.size() - to_left);
}

void TextFile::end_lines_alike() {
  if (!after_return_ && text_.find('\r') == std::string::npos) return;
  std::size_t kept = 0;
  for (const char c : text_) {
    if (c != '\n' || !after_return_) text_[kept++] = c == '\r' ? '\n' : c;
    after_return_ = c == '\r';
  }
  text_.resize(kept);
}

std::string read_text(const std::filesystem::path& file) {
  TextFile text(file, most_whole_megabytes);
  return {std::istreambuf_iterator<char>(&text), {}};
}

}  // namespace elsim::scenario
