# frozen_string_literal: true

Flaw = Struct.new(:line, :column, :message)

# Ends the program with an error for the reply.
class Refusal < StandardError
  attr_reader :error

  def initialize(error)
    super(error[:message])
    @error = error
  end
end

# The message of Ruby 3.4 and later draws the lines around every error, generated ones too.
def flaw_by_prism(source)
  require 'prism'
  error = Prism.parse(source).errors.first or return
  place = error.location
  Flaw.new(place.start_line, place.start_character_column, "syntax error, #{error.message}")
end

def flaw_by_message(heading, excerpt = '', caret = '', *)
  line, message = heading.match(/\A:(\d+): (.*)/)&.captures
  column = caret.index('^') unless excerpt.start_with?('...')
  Flaw.new(line.to_i, column, message || heading)
end

def flaw_in(source)
  RubyVM::InstructionSequence.compile(source, '')
  nil
rescue SyntaxError => e
  by_prism = flaw_by_prism(source) if e.message.b.match?(/\A.*syntax errors? found$/)
  by_prism || flaw_by_message(*e.message.scrub.lines(chomp: true))
end

# A text of the user's. Each is checked apart first: in a unit, a missing `end` shows only at the
# end of the file, or another call's spare one makes up for it.
class Text
  FUNCTIONS = %i[def defs lambda].freeze
  BLOCKS = %i[brace_block do_block for until until_mod while while_mod].freeze

  attr_reader :name, :source

  def initialize(name, source, **where)
    @name = name
    @source = source
    @where = where
  end

  # What comes `ahead` tells variables from methods, which Ruby parses differently.
  def check(ahead)
    return unless flaw_in("#{ahead}lambda do\n#{source}\nend")

    # Outside a block the error is at its own line.
    flaw = flaw_in(ahead + without_jumps) or return
    refuse(flaw, flaw.line - ahead.count("\n"))
  end

  # Only a block may have them.
  def without_jumps
    "#{source.gsub(/\b(?:break|next|redo)\b/) { |word| 'x' * word.size }}\n"
  end

  # Whether a `return`, `break` or `next` of its own would leave the loop around it.
  def may_leave?
    return false unless source.match?(/\b(?:return|break|next)\b/)

    require 'ripper'
    tree = Ripper.sexp("while 1\n#{source}\nend")
    tree.nil? || leaves?(tree.dig(1, 0, 2), false)
  end

  def refuse(flaw, line)
    lines = source.lines(chomp: true)
    shown = line.clamp(1, [lines.size, 1].max)
    caret = "#{' ' * flaw.column}^" if flaw.column && shown == line
    message = "#{flaw.message}\n#{lines[shown - 1]}\n#{caret}"
    raise Refusal, { **@where, text: name, line: shown, message: message }
  end

  private

  def leaves?(node, in_block)
    return false unless node.is_a?(Array) && !FUNCTIONS.include?(node.first)
    return true if node in [:return | :return0, *]
    return !in_block if node in [:break | :next, *]

    node.any? { |child| leaves?(child, in_block || BLOCKS.include?(node.first)) }
  end
end
