# frozen_string_literal: true

# Prints the first syntax error of generated units.
#
# Each text of the user's is checked apart first: in a unit, a missing `end` shows only at the end
# of the file, or another call's spare one makes up for it.

Flaw = Struct.new(:line, :column, :message)
Text = Struct.new(:source, :first_line)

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

def refuse(path, source, flaw, first_line = 1)
  lines = source.lines(chomp: true)
  line = flaw.line.clamp(1, lines.size)
  caret = "#{' ' * flaw.column}^" if flaw.column && line == flaw.line
  abort "#{File.basename(path)}:#{first_line + line - 1}: #{flaw.message}\n" \
        "#{lines[line - 1]}\n#{caret}"
end

# As runtime.yml lists them.
def texts_in(listing)
  line = 1
  listing.split(/^callcost_text\n/).map do |source|
    Text.new(source, line).tap { line += source.count("\n") + 1 }
  end
end

# Only a block may have them.
def without_jumps(source)
  source.gsub(/\b(?:break|next|redo)\b/) { |word| 'x' * word.size }
end

# What comes `ahead` tells variables from methods, which Ruby parses differently.
def check_text(path, ahead, text)
  return unless flaw_in("#{ahead}lambda do\n#{text.source}end")

  # Outside a block the error is at its own line.
  flaw = flaw_in(ahead + without_jumps(text.source)) or return
  flaw.line -= ahead.count("\n")
  refuse(path, text.source, flaw, text.first_line)
end

def check_texts(path, listing)
  params, setup, *of_loops = texts_in(listing)
  check_text(path, '', params)
  check_text(path, params.source, setup)
  ahead = params.source + setup.source
  of_loops.each_slice(2) do |before, call|
    check_text(path, ahead, before)
    check_text(path, ahead + without_jumps(before.source), call)
  end
end

$VERBOSE = nil
ARGV.sort.each do |path|
  source = File.read(path, encoding: 'UTF-8')
  if path.end_with?('.txt') then check_texts(path, source)
  elsif (flaw = flaw_in(source)) then refuse(path, source, flaw)
  end
end
