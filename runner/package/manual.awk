# Fills in the manual page from callcost's own --help, so that the two can't disagree.
# Reads the page's template. The program to ask is in the environment, as CALLCOST.

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/`/, "\\(ga", text)
    gsub(/\^/, "\\(ha", text)
    gsub(/~/, "\\(ti", text)
    sub(/^\./, "\\\\\\&.", text)
    return text
}

function bold(text) {
    return "\\fB" roff(text) "\\fR"
}

# Returns an option's long name. Each description is kept once, for the section OPTIONS, and one
# that differs from the first names its command.
function read_option(line, command,    value, name, spelling) {
    match(line, /--[a-z-]+/)
    name = substr(line, RSTART, RLENGTH)
    spelling = bold(substr(line, 3, RSTART + RLENGTH - 3))
    line = substr(line, RSTART + RLENGTH)
    if (match(line, /^ [^ ]+/)) {
        value = " \\fI" roff(substr(line, 2, RLENGTH - 1)) "\\fR"
        line = substr(line, RLENGTH + 1)
    }
    sub(/^ +/, "", line)
    if (!((name, line) in described))
        options = options ".TP\n" (name in named ? command ": " : "") spelling value "\n" roff(line) "\n"
    described[name, line] = named[name] = 1
    return name
}

function read_command(name,    help, line, part, details, names, formats, examples) {
    help = program " " name " --help"
    while ((help | getline line) > 0) {
        if (sub(/^Usage: callcost [a-z]+ */, "", line))
            synopsis = synopsis (synopsis ? ".br\n" : "") bold("callcost " name) " " roff(line) "\n"
        else if (line ~ /^(Options|Formats|Examples|Exit status):/)
            part = substr(line, 1, index(line, ":") - 1)
        else if (part == "" && line ~ /^ /)
            details = details ".nf\n" roff(line) "\n.fi\n"
        else if (part == "" && line != "")
            details = details roff(line) "\n"
        else if (part == "Options" && line != "")
            names = names (names ? ",\n" : "") bold(read_option(line, name))
        else if (part == "Formats" && sub(/^  /, "", line))
            formats = formats " " roff(line)
        else if (part == "Examples" && sub(/^  /, "", line))
            examples = examples roff(line) "\n"
    }
    if (close(help) != 0 || !details || !examples)
        failed = 1
    commands = commands ".SS " name "\n" details ".PP\nOptions:\n" names ".\n"
    commands = commands ".PP\nFormats:" formats "\n"
    commands = commands ".PP\n.RS\n.nf\n" examples ".fi\n.RE\n"
}

BEGIN {
    program = "$CALLCOST_EMULATOR \"$CALLCOST\""
    overview = program " --help"
    while ((overview | getline line) > 0) {
        if (line ~ /^Commands/ || line == "")
            listing = line != ""
        else if (listing && split(line, words))
            read_command(words[1])
        else if (line ~ /^  --version/)
            read_option(line)
    }
    if (close(overview) != 0 || !commands || failed) {
        print "the manual page can't be made from callcost's --help" > "/dev/stderr"
        exit 1
    }
}

$0 == "%SYNOPSIS%" { printf "%s", synopsis; next }
$0 == "%COMMANDS%" { printf "%s", commands; next }
$0 == "%OPTIONS%" { printf "%s", options; next }
{ print }
