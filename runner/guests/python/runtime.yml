title: Python
install: "install Python 3 (Debian: apt install python3), or name one with --runtime python=PATH"
find: [$VIRTUAL_ENV/bin/python3, python3, python]
ask:
  - run:
      - $found
      - -S
      - -c
      - import sys; print("release", *sys.version_info[:3], sep="."); print(sys.executable)
    match: '^release\.(?<release>3\.[\d.]+)\n(?<real>/.*)$'
version: Python $release
executable: $real

imports:
  hoist: '^from __future__ import .*'
  line: import $module
  modules: [
    asyncio, base64, collections, concurrent.futures, contextlib, copy, ctypes, datetime, decimal,
    fcntl, functools, getpass, glob, hashlib, io, itertools, json, locale, logging, math, mmap,
    multiprocessing, operator, os, pathlib, pickle, platform, queue, random, re, resource, secrets,
    select, shutil, signal, socket, stat, string, struct, subprocess, sys, tempfile, threading,
    time, urllib.parse, uuid, warnings, zoneinfo,
  ]

# What looks like a comment with a quote in it may be part of an f-string, and so has to stay.
inert: >-
  (?x) (?<comment> \#[^'"\n]*+ (?!.) ) | \#.*
  | (?<quotes>\'\'\'|"""|'|") (?s:\\.|.)*? \k<quotes>
# An expression; statements; and a function, for `return`. Each again for `await`.
forms:
  - unless: '\n|\bawait\b'
    define: {def: def, body: $expression}
  # An await may also belong to a function that the call defines.
  - unless: '\breturn\b|\A(?!(?s:.*)\basync\s+def\b)(?s:.*)\bawait\b'
    define: {def: def, body: "${call|indent}"}
  - unless: '\A(?!(?s:.*)\basync\s+def\b)(?s:.*)\bawait\b'
    define:
      def: def
      function: $as_function
      body: "callcost_value = callcost_loop${number}_call()"
  - unless: '\n'
    define: {def: async def, body: $expression}
  - unless: '\breturn\b'
    define: {def: async def, body: "${call|indent}"}
  - define:
      def: async def
      function: $as_function
      body: "callcost_value = await callcost_loop${number}_call()"
before_forms:
  - unless: '\A(?!(?s:.*)\basync\s+def\b)(?s:.*)\bawait\b'
    define: {loop_function: $loop_with_before, loop_def: $def}
  - define: {loop_function: $loop_with_before, loop_def: async def}
errors:
  start: '^\S+:\d+: '
  wrong_form: Error

define:
  expression: |-
    callcost_value = (
                ${call|bare}
            )
  param: "$name = $value\n"
  check_param: |
    if $name not in ($value, "$value"): raise ValueError("$cause")
  function: ""
  as_function: |
    $def callcost_loop${number}_call():
            ${call|indent}
  loop: $function$loop_function
  loop_function: |
    $def callcost_loop$number(callcost_calls, callcost_value):
        for callcost_i in callcost_repeat(None, callcost_calls):
            $body
        else:
            return callcost_value
        raise SyntaxError("'break' outside a loop; end a call early with 'return'")
  # The call's value goes while `before`'s variables still hold theirs, which it may share.
  loop_with_before: |
    $loop_def callcost_loop$number(callcost_calls, callcost_start, callcost_stop, callcost_summary):
      callcost_inside, callcost_value = 0, None
      for callcost_i in callcost_repeat(None, callcost_calls):
        if "before":
            ${before|indent}
            pass
        callcost_started = callcost_start()
        try:
            $body
            callcost_value = callcost_summary(callcost_value)
        finally:
            callcost_inside += callcost_stop() - callcost_started
      else:
        return callcost_value, callcost_inside
      raise SyntaxError("'break' outside a loop; end a call early with 'return'")
    callcost_loop$number.call_is_in = "$def"
  # The built-in probes need no installed package, and finding those may take long.
  options: -S
  search_in: ""
files:
  callcost_unit$unit.py: |
    $hoisted
    from itertools import repeat as callcost_repeat
    $imports
    $params
    $setup
    $check_params${loop|each}
explain: "$hoisted\n$imports\n$params\n$setup\n$loop"
build:
  - run: [$executable, -I, -S, $folder/compile.py, $sources]

start: [$executable, "${options|words}", $folder/worker.py]
load: [$build/callcost_unit$unit.code, $number, $answer, $search_in]
users:
  define: {options: "", search_in: $project}

# Enough for the interpreter to specialise the loop.
warmup_batches: 12
warmup_calls: 100
