# frozen_string_literal: true

# Runs generated units by the worker protocol.
module CallcostWorker
  COMMANDS = IO.for_fd(3, 'rb')
  REPLIES = IO.for_fd(4, 'wb')
  MOST_TEXT = 2000
  GARBAGE_OBJECTS = 200_000
  TURNS = 20
  ESCAPES = { '\\' => '\\\\', "\t" => '\\t', "\n" => '\\n' }.freeze

  # One loaded call.
  class Probe
    def initialize(loop, answering_loop)
      @loop = loop
      @answering_loop = answering_loop
    end

    def time(calls)
      calls = Integer(calls)
      cpu = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :nanosecond)
      wall = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
      @loop.call(calls)
      wall = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond) - wall
      cpu = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :nanosecond) - cpu
      CallcostWorker.reply('ok', wall, cpu)
    end

    def count(calls)
      calls = Integer(calls)
      REPLIES.syswrite("begin\n")
      @loop.call(calls)
      REPLIES.syswrite("ok\n")
    end

    def answer
      CallcostWorker.reply('ok', @answering_loop.call(1))
    end

    def fork
      reading, writing = IO.pipe
      child = Process.fork do
        writing.write(@answering_loop.call(1).to_s)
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

  def self.load_probe(path, number, answer, project)
    loops = @units[path] ||= load_unit(path, project)
    Probe.new(loops[Integer(number)], loops[Integer(answer)])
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
      @probes[slot] = load_probe(*arguments)
      reply('ok')
    when 'rehearse' then rehearse
    when 'time', 'count', 'answer', 'fork' then @probes[slot].public_send(command,
                                                                          *arguments)
    else reply('skip', "Ruby's worker has no command #{command}")
    end
  rescue Exception => e # rubocop:disable Lint/RescueException -- `exit` too costs only its own probe
    reply('error', "#{e.class}: #{e.message.split("\n\n").first}")
  end

  def self.serve
    [COMMANDS, REPLIES].each { |io| io.close_on_exec = true }
    # The collector would time itself with a system call, which is no part of any call.
    GC.measure_total_time = false if GC.respond_to?(:measure_total_time=)
    reply('hello', 1, 0)
    while (line = COMMANDS.gets("\n", chomp: true))
      fields = line.split("\t", -1).map { |field| field.gsub(/\\./, ESCAPES.invert) }
      obey(*fields.map { |field| field.force_encoding('UTF-8') })
    end
    exit!(0)
  end
end

CallcostWorker.serve
