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
  modules:
    Date: date
    DateTime: date
    Digest: digest
    Etc: etc
    FileUtils: fileutils
    JSON: json
    Logger: logger
    Monitor: monitor
    Pathname: pathname
    SecureRandom: securerandom
    Set: set
    Socket: socket
    StringIO: stringio
    Tempfile: tempfile
    Timeout: timeout
    URI: uri
    YAML: yaml
    Zlib: zlib

# In a lambda, `return`, `break` and `next` end the call and not its loop.
forms:
  - unless: '(?<![.:\w])(return|break|next)\b'
    define: {function: "", value: "begin\n$call\n    end"}
  - define: {function: "\n  callcost_call = lambda do\n$call\n  end", value: callcost_call.call}

define:
  loop: |
    callcost_loops << lambda do |callcost_calls|$function
      while callcost_calls > 0
        callcost_value = $value
        callcost_calls -= 1
      end
      callcost_value
    end
  # The built-in probes need no gems, and Ruby starts several times faster without.
  options: --disable=gems --disable=rubyopt
  search_in: ""
files:
  callcost_unit$unit.rb: |
    callcost_loops = []
    $imports
    $setup
    ${loop|each}
explain: "$imports\n$setup\n$loop"
build:
  - run: [$executable, --disable=gems, --disable=rubyopt, $folder/compile.rb, $sources]

start: [$executable, "${options|words}", $folder/worker.rb]
load: [$build/callcost_unit$unit.rb, $number, $answer, $search_in]
users:
  define: {options: "", search_in: $project}

# A Ruby without symbols has the rest of this found by the worker's `rehearse`.
runtime_code:
  collector: |
    (?x) ^ (?: [mc]alloc | realloc | free | posix_memalign ) @libc\.so .*\n .*@(?:lib)?ruby
    # the C allocator's heap: the collector decides when memory comes back to it
    | \A (?: brk | mprotect | madvise )\n (?: .*@libc\.so.*\n )*? (?: [mc]alloc | realloc | free )@
  scheduler: |
    (?x) ^ (?: timer_thread_func | signal_communication_pipe | thread_sched_to_running
             | rb_native_mutex_ )
    # the interpreter's lock, whose unlocking leaves no frame; but not a wait that code asks for
    | \A (?! (?: .*\n )* (?: \w*sleep | do_mutex_lock ) )
      (?: futex\ wake\n (?: \?@libc\.so.*\n )+
        | (?: .*\n )+? (?: pthread_(?: cond | mutex )_ | sched_yield ) .*\n ) .*@(?:lib)?ruby
warmup_batches: 40
warmup_calls: 100
