# frozen_string_literal: true

# Runs generated units by the worker protocol.
module CallcostWorker
  COMMANDS = IO.for_fd(3, 'rb')
  REPLIES = IO.for_fd(4, 'wb')
  MOST_TEXT = 2000
  GARBAGE_OBJECTS = 200_000
  TURNS = 20
  ESCAPES = { '\\' => '\\\\', "\t" => '\\t', "\n" => '\\n' }.freeze

  # A loop calls a watch's start and stop around each call that has a `before`.
  class Watch
    attr_reader :stops

    def initialize
      @stops = 0
    end

    def start; end

    def stop
      @stops += 1
    end
  end

  # Tells the observer what to count.
  class Markers < Watch
    def start
      REPLIES.syswrite("resume\n")
    end

    def stop
      REPLIES.syswrite("pause\n")
      super
    end
  end

  # Sums the time between start and stop.
  class Stopwatch < Watch
    attr_reader :inside

    def initialize
      super
      @inside = 0
    end

    def start
      @started = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
    end

    def stop
      @inside += Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond) - @started
      super
    end
  end

  # One loaded call.
  class Probe
    def initialize(loop, answering_loop, has_before)
      @loop = loop
      @answering_loop = answering_loop
      @has_before = has_before
    end

    def run(calls, watch)
      due = watch.stops + calls
      @loop.call(calls, watch)
      raise '`before` left the loop, so the call was not made' if @has_before && watch.stops < due
    end

    # Without a `before`, the watch starts and stops once for all the calls.
    def run_watched(calls, watch)
      watch.start unless @has_before
      run(calls, watch)
      watch.stop unless @has_before
    end

    def time(calls)
      calls = Integer(calls)
      watch = Stopwatch.new
      cpu = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :nanosecond)
      wall = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
      run(calls, watch)
      wall = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond) - wall
      cpu = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :nanosecond) - cpu
      CallcostWorker.reply('inside', watch.inside) if @has_before
      CallcostWorker.reply('ok', wall, cpu)
    end

    def count(calls)
      calls = Integer(calls)
      watch = Markers.new
      REPLIES.syswrite("begin\n")
      run(calls, watch)
      REPLIES.syswrite("ok\n")
    end

    def allocations(calls)
      require_relative 'heap'
      @heap ||= Heap.new(self)
      CallcostWorker.reply('ok', *@heap.allocations(Integer(calls)))
    end

    def background(milliseconds)
      seconds = Thread.list.one? ? 0 : Integer(milliseconds) / 1000.0
      objects = [0, seconds].map do |length| # the first time fills caches, which are objects
        before = GC.stat(:total_allocated_objects)
        sleep(length)
        GC.stat(:total_allocated_objects) - before
      end
      CallcostWorker.reply('ok', objects.last)
    end

    def answer
      CallcostWorker.reply('ok', @answering_loop.call(1, Watch.new))
    end

    def fork
      reading, writing = IO.pipe
      child = Process.fork do
        writing.write(@answering_loop.call(1, Watch.new).to_s)
        exit!(0)
      ensure
        exit!(1)
      end
      writing.close
      text = reading.read
      reading.close
      raise 'the call failed after fork' unless Process.wait2(child).last.success?

      CallcostWorker.reply('ok', child, text)
    end
  end

  @units = {}
  @files = {}
  @probes = {}

  def self.reply(*fields)
    escaped = fields.map do |field|
      field.to_s.dup.force_encoding('UTF-8').scrub[0, MOST_TEXT].gsub(/[\\\t\n]/, ESCAPES)
    end
    REPLIES.syswrite("#{escaped.join("\t")}\n")
  end

  # A unit is named like a file of the project, which `require_relative` then starts from.
  def self.load_unit(path, project)
    $LOAD_PATH.concat([project, "#{project}/lib"] - $LOAD_PATH) unless project.empty?
    name = "#{project}/(callcost)"
    source = File.read(path, encoding: 'UTF-8')
    RubyVM::InstructionSequence.compile(source, name, name).eval
  end

  def self.warn_of_constants(loop)
    code = RubyVM::InstructionSequence.disasm(loop).b
    return if !code.match?(/^\W*\d+ setconstant /) || code.match?(/^\W*\d+ defined +constant/)

    reply('warn', 'constant',
          'a constant is assigned again and again, and Ruby prints a warning each time',
          'assign it in the setup, or use a variable')
  end

  def self.load_probe(path, number, answer, has_before, project)
    loops = @units[path] ||= load_unit(path, project)
    raise 'the setup ends the file, so the call was not made' unless loops in [Proc, *]

    warn_of_constants(loops[Integer(number)])
    Probe.new(loops[Integer(number)], loops[Integer(answer)], has_before == 'true')
  end

  # With its innermost place in a unit, which the runner turns into the user's line.
  def self.describe(error, file)
    line = error.backtrace&.join("\n")&.slice(%r{/\(callcost\):(\d+)}, 1)
    "#{"#{file}:#{line}: " if line}#{error.class}: #{error.message.split("\n\n").first}"
  end

  # Shows where the collector's and the scheduler's code is: the heap grows by some pages and
  # shrinks again, and two threads take turns.
  def self.rehearse
    GC.start # what was left to finalize is no part of it
    rival = Thread.new { loop { Thread.pass } }
    Thread.pass
    REPLIES.syswrite("begin\n")
    Array.new(GC.stat(:heap_free_slots) + GARBAGE_OBJECTS) { Object.new }.clear
    4.times { GC.start }
    TURNS.times { Thread.pass }
    REPLIES.syswrite("ok\n")
    rival.kill.join
  end

  def self.obey(command, slot = nil, *arguments)
    case command
    when 'load'
      @files[slot] = File.basename(arguments.first)
      @probes[slot] = load_probe(*arguments)
      reply('ok')
    when 'rehearse' then rehearse
    when 'time', 'count', 'allocations', 'background', 'answer', 'fork'
      @probes[slot].public_send(command, *arguments)
    else reply('skip', "Ruby's worker has no command #{command}")
    end
  rescue Exception => e # rubocop:disable Lint/RescueException -- `exit` too costs only its own probe
    reply('error', describe(e, @files[slot]))
  end

  def self.serve
    [COMMANDS, REPLIES].each { |io| io.close_on_exec = true }
    # The collector would time itself with a system call, which is no part of any call.
    GC.measure_total_time = false if GC.respond_to?(:measure_total_time=)
    trap('ALRM', 'SYSTEM_DEFAULT') # so that a handler is the sign of a user's timer
    reply('hello', 1, 0)
    while (line = COMMANDS.gets("\n", chomp: true))
      fields = line.split("\t", -1).map { |field| field.gsub(/\\./, ESCAPES.invert) }
      obey(*fields.map { |field| field.force_encoding('UTF-8') })
    end
    exit!(0)
  end
end

CallcostWorker.serve
