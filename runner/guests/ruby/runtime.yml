title: Ruby
install: "install Ruby (Debian: apt install ruby), or name one with --runtime ruby=PATH"
find: [ruby]
ask:
  - run:
      [$found, --disable=gems, --disable=rubyopt, -rrbconfig, -e,
       'puts RUBY_VERSION, RbConfig.ruby']
    match: '^(?<release>\d+\.[\d.]+)\n(?<real>/.*)$'
version: Ruby $release
executable: $real

imports:
  line: require '$module'
  # The comments and requires that a setup starts with stay ahead of these: one may be a magic
  # comment, or choose the versions of gems.
  hoist: |
    (?x) \A (?: \s* (?: \#.* | require(?:_relative)? [ (]* (['"]) [^'"\n]* \1 \)? [ \t]*
                               (?: ; | $ | (?=\#) ) ) )+
  modules:
    Base64: base64
    Benchmark: benchmark
    BigDecimal: bigdecimal
    CGI: cgi
    CSV: csv
    Date: date
    DateTime: date
    Digest: digest
    ERB: erb
    Etc: etc
    FileUtils: fileutils
    IPAddr: ipaddr
    JSON: json
    Logger: logger
    Monitor: monitor
    Open3: open3
    OpenSSL: openssl
    OpenStruct: ostruct
    OptionParser: optparse
    Pathname: pathname
    SecureRandom: securerandom
    Set: set
    "Set[": set
    Shellwords: shellwords
    Socket: socket
    StringIO: stringio
    StringScanner: strscan
    TCPServer: socket
    TCPSocket: socket
    Tempfile: tempfile
    Timeout: timeout
    UDPSocket: socket
    UNIXServer: socket
    UNIXSocket: socket
    URI: uri
    YAML: yaml
    Zlib: zlib
    extend Forwardable: forwardable
    include MonitorMixin: monitor
    include Singleton: singleton
    < SimpleDelegator: delegate
    SimpleDelegator: delegate
    # Methods that a library adds to Ruby's own classes.
    .httpdate: time
    .iso8601: time
    .rfc2822: time
    .rfc822: time
    .xmlschema: time
    Time.parse: time
    Time.strptime: time
    Dir.mktmpdir: tmpdir
    Dir.tmpdir: tmpdir
    .shellescape: shellwords
    .shellsplit: shellwords
    .to_date: date
    .to_json: json
    .to_set: set
    .to_yaml: yaml

# In a lambda, `return`, `break` and `next` end the call and not its loop.
forms:
  - unless: '(?<![.:\w])(return|break|next)\b'
    define: {function: "", kept_function: "", value: "begin\n$call\n    end"}
  - define:
      function: "\n  callcost_call = lambda do\n$call\n  end"
      # Made once, or it would be among the call's allocations.
      kept_function:
        "\n  callcost_call = (@callcost_calls ||= {})[__LINE__] ||= lambda do\n$call\n  end"
      value: callcost_call.call
before_forms:
  - define:
      has_before: "true"
      loop: |
        callcost_loops << lambda do |callcost_calls, callcost_watch|
          while (callcost_calls -= 1) >= 0
        $before
            ;$function
            callcost_watch.start
            callcost_value = $value
            callcost_watch.stop
          end
          callcost_value
        end

define:
  param: "$name = $value\n"
  check_param: |
    ;[$value, '$value'].include?($name) or raise '$cause'
  has_before: "false"
  loop: |
    callcost_loops << lambda do |callcost_calls, callcost_watch|$kept_function
      while callcost_calls > 0
        callcost_value = $value
        callcost_calls -= 1
      end
      callcost_value
    end
  entry: $loop
  texts: "callcost_text\n$before\ncallcost_text\n$call\n"
  # The built-in probes need no gems, and Ruby starts several times faster without.
  options: --disable=gems --disable=rubyopt
  search_in: ""
files:
  callcost_texts$unit.txt: "$params\ncallcost_text\n$setup\n${texts|each}"
  callcost_unit$unit.rb: |
    $hoisted
    callcost_loops = []
    $imports
    $params
    $setup
    $check_params${entry|each}
explain: "$hoisted\n$imports\n$params\n$setup\n$loop"
build:
  - run: [$executable, --disable=gems, --disable=rubyopt, $folder/compile.rb, $sources]

start: [$executable, "${options|words}", $folder/worker.rb]
load: [$build/callcost_unit$unit.rb, $number, $answer, $has_before, $search_in]
users:
  define: {options: "", search_in: $project}

warmup_batches: 40
warmup_calls: 100
