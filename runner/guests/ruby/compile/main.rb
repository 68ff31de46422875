# frozen_string_literal: true

# Ruby's compile program: makes a script of each unit, whose value is a lambda for each call.

require 'json'
require_relative 'libraries'
require_relative 'text'

# A generated file, and where the user's texts are in it.
class Unit
  # These stay ahead of the added requires: one may be a magic comment, or choose the versions of
  # gems.
  PREAMBLE = /\A (?: \s* (?: \#.* | require(?:_relative)? [\ (]* (['"]) [^'"\n]* \1 \)? [\ \t]*
                                    (?: ; | $ | (?=\#) ) ) )*/x.freeze

  def initialize(index, asked, project)
    @index = index
    @asked = asked
    @project = project
    @name = "callcost_unit#{index}.rb"
    @source = +''
    @places = {}
  end

  def build(folder)
    setup = Text.new('setup', @asked[:setup], unit: @index)
    params = @asked[:params].map { |param| "#{param[:name]} = #{param[:value]}\n" }.join
    Text.new('setup', params, unit: @index).check('')
    setup.check(params)
    head = add_setup(setup, params)
    @asked[:params].each { |param| add_check(**param) }
    ahead = "#{params}#{setup.source}\n"
    calls = @asked[:calls].each_with_index.map { |call, n| add_call(call, n, ahead, head) }
    check_whole
    File.write(File.join(folder, @name), @source)
    { places: @places[setup], calls: calls }
  end

  private

  def add(*parts)
    start = @source.size
    parts.each { |part| part.is_a?(Text) ? add_text(part) : @source << part << "\n" }
    @source[start..]
  end

  def add_text(text, source = text.source)
    first = @source.count("\n") + 1
    place = { file: @name, text: text.name, first: first, last: first + source.count("\n") }
    (@places[text] ||= []) << place
    @source << source << "\n"
  end

  def add_setup(setup, params)
    preamble = setup.source[PREAMBLE]
    texts = [setup.source, *@asked[:calls].flat_map { |call| call.values_at(:call, :before) }]
    add_text(setup, preamble)
    add('callcost_loops = []', *requires_for(texts.join("\n")), params)
    add_text(setup, preamble.gsub(/./, ' ') + setup.source[preamble.size..])
    @source.sub("callcost_loops = []\n", '')
  end

  def add_check(name:, value:)
    add(";[#{value}, '#{value}'].include?(#{name}) or " \
        "raise 'the setup sets #{name}, which is a parameter'")
  end

  def add_call(asked, number, ahead, head)
    call, before = %i[call before].map do |name|
      Text.new(name.to_s, asked[name], unit: @index, call: number) if asked[name]
    end
    before&.check(ahead)
    call.check("#{ahead}#{before&.without_jumps}")
    loop = add('callcost_loops << lambda do |callcost_calls, callcost_watch|',
               *(before ? loop_with_before(before, call) : plain_loop(call)),
               '  callcost_value', 'end')
    { load: ["$build/#{@name}", number, asked[:answer], !before.nil?, @project].map(&:to_s),
      loop: head + loop, places: @places.values_at(before, call).compact.flatten }
  end

  # In a lambda, `return`, `break` and `next` end the call and not its loop.
  def function_and_value(call, keeper = '')
    return [[], ['    callcost_value = begin', call, '    end']] unless call.may_leave?

    [["  callcost_call = #{keeper}lambda do", call, '  end'],
     ['    callcost_value = callcost_call.call']]
  end

  def plain_loop(call)
    # Made once, or it would be among the call's allocations.
    function, value = function_and_value(call, '(@callcost_calls ||= {})[__LINE__] ||= ')
    [*function, '  while callcost_calls > 0', *value, '    callcost_calls -= 1', '  end']
  end

  def loop_with_before(before, call)
    function, value = function_and_value(call)
    ['  while (callcost_calls -= 1) >= 0', before, '    ;', *function,
     '    callcost_watch.start', *value, '    callcost_watch.stop', '  end']
  end

  # Blames the last text that starts at or above the error.
  def check_whole
    flaw = flaw_in(@source) or return
    starts = @places.flat_map { |text, places| places.map { |place| [text, place[:first]] } }
    text, first = starts.select { |_, line| line <= flaw.line }.max_by(&:last) || starts.first
    text.refuse(flaw, flaw.line - first + 1)
  end
end

def reply_to(request, folder)
  # The built-in probes need no gems, and Ruby starts several times faster without.
  options = request[:builtin] ? %w[--disable=gems --disable=rubyopt] : []
  project = request[:builtin] ? '' : '$project'
  units = request[:units].each_with_index.map { |unit, i| Unit.new(i, unit, project).build(folder) }
  { start: ['$executable', *options, '$folder/worker.rb'], units: units }
rescue Refusal => e
  { errors: [e.error.merge(message: e.message.dup.force_encoding('UTF-8').scrub)] }
end

$VERBOSE = nil
folder = File.dirname(ARGV.first)
request = JSON.parse(File.read(ARGV.first, encoding: 'UTF-8'), symbolize_names: true)
File.write(File.join(folder, 'reply.json'), JSON.generate(reply_to(request, folder)))
