# frozen_string_literal: true

# The libraries that need no `require`, each with what shows its use: its constants, or methods
# that it adds to Ruby's own classes.
LIBRARIES = {
  base64: %w[Base64], benchmark: %w[Benchmark], bigdecimal: %w[BigDecimal], cgi: %w[CGI],
  csv: %w[CSV], date: %w[Date DateTime .to_date],
  delegate: ['SimpleDelegator', '< SimpleDelegator'],
  digest: %w[Digest], erb: %w[ERB], etc: %w[Etc], fileutils: %w[FileUtils],
  forwardable: ['extend Forwardable'], ipaddr: %w[IPAddr], json: %w[JSON .to_json],
  logger: %w[Logger], monitor: ['Monitor', 'include MonitorMixin'], open3: %w[Open3],
  openssl: %w[OpenSSL], optparse: %w[OptionParser], ostruct: %w[OpenStruct],
  pathname: %w[Pathname], securerandom: %w[SecureRandom], set: ['Set', 'Set[', '.to_set'],
  shellwords: %w[Shellwords .shellescape .shellsplit], singleton: ['include Singleton'],
  socket: %w[Socket TCPServer TCPSocket UDPSocket UNIXServer UNIXSocket], stringio: %w[StringIO],
  strscan: %w[StringScanner], tempfile: %w[Tempfile],
  time: %w[Time.parse Time.strptime .httpdate .iso8601 .rfc2822 .rfc822 .xmlschema],
  timeout: %w[Timeout], tmpdir: %w[Dir.mktmpdir Dir.tmpdir], uri: %w[URI], yaml: %w[YAML .to_yaml],
  zlib: %w[Zlib]
}.freeze

# A constant by itself counts only as in `Name.member`, `Name::Member` or `Name(`.
def mentions?(text, sign)
  return false unless text.include?(sign)

  ahead = sign.start_with?('.') ? '' : '(?<![\w.])'
  after = sign.match?(/\A\w+\z/) ? '(?=[.(]|::)' : '(?!\B\w)'
  text.match?(/#{ahead}#{Regexp.escape(sign)}#{after}/)
end

def requires_for(text)
  LIBRARIES.filter_map do |library, signs|
    "require '#{library}'" if signs.any? { |sign| mentions?(text, sign) }
  end
end
