"""Ordinary library calls: for each language a setup, and expressions by their kind."""

SETUPS = {
    "c": """#include <regex.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
char text[64], key[] = "key 42"; regex_t pattern; struct stat facts; ENTRY wanted;
void callcost_setup(void) {
    regcomp(&pattern, "[a-z]+@[a-z]+", REG_EXTENDED);
    hcreate(200);
    for (int i = 0; i < 100; i++) {
        wanted.key = (char *)malloc(16); sprintf(wanted.key, "key %d", i);
        hsearch(wanted, ENTER);
    }
    wanted.key = key;
}""",
    "rust": "use std::{collections::HashMap, hint::black_box};",
    "go": """import ("fmt"; "os"; "regexp"; "time")
var pattern = regexp.MustCompile(`[a-z]+@[a-z]+`)
var ping, pong = make(chan int), make(chan int)
var n, _, _ = 12345, fmt.Sprint, os.Stat
func count(words ...string) int {
    seen := map[string]int{}
    for _, word := range words { seen[word]++ }
    return len(seen)
}
func init() { go func() { for v := range ping { pong <- v } }() }
func roundTrip() int { ping <- 1; return <-pong }
func parse(text string) int { t, _ := time.Parse(time.RFC1123, text); return t.Day() }
func exists(path string) bool { _, err := os.Stat(path); return err == nil }""",
    "python": """import collections, datetime, json, os, re
pattern = re.compile("[a-z]+@[a-z]+")
words = "the quick fox and the lazy dog".split()""",
    "node": """const fs = require("fs"), util = require("util");
const pattern = /[a-z]+@[a-z]+/, pairs = [..."abcdefgh"].map((key, i) => [key, i]);""",
    "java": """Pattern pattern = Pattern.compile("[a-z]+@[a-z]+");
Map<String, Integer> pairs = Map.of("a", 1, "b", 2, "c", 3, "d", 4);
Path file = Path.of("/etc/passwd");""",
    "ruby": """require "json"
pattern = /[a-z]+@[a-z]+/
words = %w[the quick fox and the lazy dog]""",
}

CALLS = {
    "c": {
        "formatting": 'snprintf(text, sizeof text, "%d %s %.2f", 12345, "abc", 1.5)',
        "parsing": 'strtod("12345.678e-3", NULL)',
        "a map": "hsearch(wanted, FIND)",
        "a pattern": 'regexec(&pattern, "write to ann@example soon", 0, NULL, 0)',
        "a file": 'stat("/etc/passwd", &facts)',
    },
    "rust": {
        "formatting": 'format!("{} {} {:.2}", black_box(12345), "abc", black_box(1.5))',
        "parsing": 'black_box("12345.678e-3").parse::<f64>()',
        "a map": "(0..black_box(20)).map(|n| (n, n)).collect::<HashMap<u32, u32>>()",
        "a pattern": 'black_box("write to ann@example soon").replace("ann@", "bob@")',
        "a file": 'std::fs::read_to_string("/etc/passwd")',
    },
    "go": {
        "formatting": 'fmt.Sprintf("%d %s %.2f", n, "abc", 1.5)',
        "parsing": 'parse("Mon, 02 Jan 2006 15:04:05 UTC")',
        "a map": 'count("a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "a")',
        "a pattern": 'pattern.FindString("write to ann@example soon")',
        "a file": 'exists("/etc/passwd")',
        "a channel": "roundTrip()",
    },
    "python": {
        "formatting": "datetime.datetime.now().isoformat()",
        "parsing": """json.loads('{"a": [1, 2, 3], "b": "text"}')""",
        "a map": "collections.Counter(words)",
        "a pattern": 'pattern.search("write to ann@example soon")',
        "a file": 'os.stat("/etc/passwd")',
    },
    "node": {
        "formatting": 'util.format("%d %s", 12345, "abc")',
        "parsing": """JSON.parse('{"a": [1, 2, 3], "b": "text"}')""",
        "a map": "new Map(pairs)",
        "a pattern": 'pattern.exec("write to ann@example soon")',
        "a file": 'fs.statSync("/etc/passwd")',
    },
    "java": {
        "formatting": 'String.format("%d %s", 12345, "abc")',
        "the time": "Instant.now().toString()",
        "parsing": 'LocalDate.parse("2024-02-29")',
        "a map": "new HashMap<>(pairs)",
        "a pattern": 'pattern.matcher("write to ann@example soon").find()',
        "a file": "Files.size(file)",
    },
    "ruby": {
        "formatting": 'format("%d %s %.2f", 12345, "abc", 1.5)',
        "parsing": """JSON.parse('{"a": [1, 2, 3], "b": "text"}')""",
        "a map": "words.tally",
        "a pattern": 'pattern.match("write to ann@example soon")',
        "a file": 'File.stat("/etc/passwd")',
    },
}

# A loop's floor is found with these. In compiled code it is under a nanosecond.
NOTHING = {"python": "None", "ruby": "nil"}

# Setups in which work(n) makes n library calls.
WORK = {
    "c": """double work(int n) {
    double sum = 0;
    while (n--) sum += strtod("12345.678e-3", NULL);
    return sum;
}""",
    "rust": """fn work(n: u32) -> usize {
    (0..n).map(|_| format!("{:.2}", std::hint::black_box(1.5)).len()).sum()
}""",
    "go": """func work(n int) (sum int) {
    for ; n > 0; n-- { sum += len(strconv.Quote("some text")) }
    return
}""",
    "python": """def work(n):
    for _ in itertools.repeat(None, n): os.path.basename("/etc/passwd")""",
    "node": """function work(n) {
    let sum = 0;
    while (n--) sum += path.normalize("/etc/../etc/passwd").length;
    return sum;
}""",
    "java": """String[] texts = {"12345.678e-3", "98765.432e-3"};
double work(int n) {
    double sum = 0;
    while (n-- > 0) sum += Double.parseDouble(texts[n & 1]);
    return sum;
}""",
    "ruby": 'def work(n) = n.times { File.basename("/etc/passwd") }',
}
