"""Java's frames, held against the stack traces that the virtual machine itself gives."""

import collections
import functools
import json
import pathlib
import re
import shutil
import subprocess

import pytest
from harness import FIXTURES, callcost, compile_c, report

UTF8 = {"LC_ALL": "C.UTF-8"}


@functools.cache
def properties_of(java):
    command = [java, "-Xint", "-XshowSettings:properties", "-version"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return dict(re.findall(r"^ *([\w.]+) = (.*)$", text, re.MULTILINE))


def version_of(java):
    return int(properties_of(java)["java.specification.version"].removeprefix("1."))


def installed_javas():
    """The one on the PATH, and the system's others from 17 to 25."""
    first = str(pathlib.Path(shutil.which("java") or "java").resolve())
    others = {
        str(path.resolve()) for path in pathlib.Path("/usr/lib/jvm").glob("*/bin/java")
    }
    return [
        first,
        *(java for java in sorted(others - {first}) if 17 <= version_of(java) <= 25),
    ]


JAVAS = installed_javas()
every_java = pytest.mark.parametrize(
    "java",
    [JAVAS[0], *(pytest.param(java, marks=pytest.mark.slow) for java in JAVAS[1:])],
    ids=version_of,
)


def compiled(*kept_apart):
    """Options that compile Planted's methods soon, and the thread waits for that."""
    commands = ["quiet", "CompileThresholdScaling,*Planted*::*,0.01"]
    commands += [
        "CompileThresholdScaling,Plugin*::*,0.001",
        "BackgroundCompilation,*::*,false",
    ]
    commands += ["CompileThresholdScaling,java.io.*::*,0.01", "exclude,Planted::here"]
    commands += [f"dontinline,Planted::{name}" for name in kept_apart]
    return [f"-XX:CompileCommand={command}" for command in commands]


COMPILERS = {"C1": ["-XX:TieredStopAtLevel=1"], "C2": ["-XX:-TieredCompilation"]}


def javac(folder, *arguments):
    command = [
        "javac",
        "-J-XX:TieredStopAtLevel=1",
        "-encoding",
        "UTF-8",
        "--release",
        "17",
    ]
    subprocess.run([*command, *map(str, arguments)], cwd=folder, check=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("java")
    for name, text in {
        "Plugin0": PLUGIN,
        "Clock": CLOCK,
        "App": APP,
        "Library": LIBRARY,
    }.items():
        (folder / f"{name}.java").write_text(text, encoding="utf-8")
    javac(folder, "-d", ".", FIXTURES / "java" / "Planted.java", *folder.glob("*.java"))
    return folder


def trace(folder, *command):
    """The command's row of the report, its output, and the table."""
    options = ("-o", folder / "report.json", "--sort", "count", "--", *command)
    done = callcost("trace", *options, cwd=folder, env=UTF8)
    return (
        json.loads((folder / "report.json").read_text())["results"][0],
        done.stdout,
        done.stderr,
    )


def java_frames(site):
    frames = [frame for frame in site["stack"] if not frame["object"]]
    return [
        f"{frame['function']}:{pathlib.Path(frame['file'] or 'null').name}:{frame['line'] or 0}"
        for frame in frames
    ]


def planted_stacks(row, output):
    """How often each stack was seen from outside, and how often by Java, by the file's name."""
    seen, expected = collections.Counter(), collections.Counter()
    for name, count, frames in re.findall(
        r"^(planted-\w+) (\d+) (.*)$", output, re.MULTILINE
    ):
        expected[(name, *frames.split())] += int(count)
    for site in row["sites"]:
        names = [path for path in site.get("paths", []) if path.startswith("planted-")]
        if names:
            frames = java_frames(site)
            while frames and frames[0].startswith(("java.io.", "Planted.ask:")):
                del frames[0]
            seen[(*names, *frames)] += site["per_call"]
    assert expected
    return seen, expected


def check_planted(folder, java, *arguments):
    row, output, _ = trace(folder, java, *arguments)
    seen, expected = planted_stacks(row, output)
    assert seen == expected
    return row, output


@every_java
def test_interpreted_code_in_threads_and_in_a_child(folder, java):
    row, _ = check_planted(
        folder, java, "-Xint", "Planted", "indirect", "threads", "child"
    )
    frames = [frame for site in row["sites"] for frame in site["stack"]]
    files = {frame["function"]: frame["file"] for frame in frames}
    assert files["java.io.File.exists"] == "java/io/File.java"
    assert files["Planted.leaf"] == "Planted.java"


@every_java
@pytest.mark.parametrize("compiler", COMPILERS)
def test_compiled_inlined_and_deoptimized_code(folder, java, compiler):
    options = [*COMPILERS[compiler], *compiled("outer", "loadSecond")]
    options += [
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+LogCompilation",
        "-XX:LogFile=jit.xml",
    ]
    check_planted(folder, java, *options, "Planted", "hot", "deoptimized", "indirect")
    log = (folder / "jit.xml").read_text()
    assert re.search(r"<nmethod .*method='Planted outer ", log)
    assert re.search(r"<nmethod .*compile_kind='c2n'.*getBooleanAttributes0", log)
    assert re.search(
        r"name='(middle|leaf)' .*\n(?:<(?:dependency|call) .*\n)+<inline_success", log
    )
    assert re.search(r"<deoptimized .*\n<jvms .*method='Planted assumesOneClass ", log)


PLUGIN = """public class Plugin0 implements Runnable {
    public void run() { step0é𝒳(); }
    void step0é𝒳() { Planted.ask(Planted.here()); }
}"""


@every_java
@pytest.mark.parametrize("mode", ["-Xint", "-XX:TieredStopAtLevel=1"])
def test_a_class_that_takes_an_unloaded_ones_place(folder, java, mode):
    """They differ in the class's name, a method's name or a line, and in nothing else."""
    original = (folder / "Plugin0.class").read_bytes()
    last_line = b"\0\1\0\0\0\3"  # a table of one entry: bytecode 0 is on line 3
    changes = [(b"Plugin0", b"Plugin%d" % i) for i in range(4)]
    changes += [(b"step0", b"step%d" % i) for i in range(1, 4)]
    changes += [(last_line, last_line[:-1] + bytes([i])) for i in range(4, 7)]
    for number, (old, new) in enumerate(changes):
        assert old in original
        (folder / "plugins" / str(number)).mkdir(parents=True, exist_ok=True)
        (folder / "plugins" / str(number) / "class").write_bytes(
            original.replace(old, new)
        )
    options = [mode, *compiled(), "-XX:+UseSerialGC", "-Xlog:class+unload"]
    _, output = check_planted(folder, java, *options, "Planted", "unloaded")
    addresses = re.findall(r"unloading class Plugin\d (0x\w+)", output)
    assert len(set(addresses)) < len(addresses)


THROUGH_C = """
#include <jni.h>
#include <unistd.h>
void Java_Planted_throughC(JNIEnv *env, jclass class)
{
    for (int i = 0; i < 8; i++)
        access("from-c", F_OK);
    (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "leaf", "()V"));
    (*env)->ExceptionCheck(env);
}"""


@pytest.mark.parametrize("tables", ["-g", "-fno-asynchronous-unwind-tables"])
def test_c_between_java_frames_also_where_it_cannot_be_unwound(folder, tables):
    include = pathlib.Path(properties_of(JAVAS[0])["java.home"], "include")
    compile_c(
        THROUGH_C,
        folder / "libplanted.so",
        tables,
        f"-I{include}",
        f"-I{include}/linux",
    )
    row, _ = check_planted(folder, JAVAS[0], "Planted", "jni")
    sites = [site for site in row["sites"] if "Planted.throughC" in str(site["stack"])]
    stacks = {
        site["paths"][0][:6]: site["stack"] for site in sites if site.get("paths")
    }
    for name, callee in (("from-c", "access"), ("plante", "Planted.leaf")):
        functions = [frame["function"] for frame in stacks[name]]
        expected = [callee, "Java_Planted_throughC", "Planted.throughC", "Planted.jni"]
        assert functions[functions.index(callee) :][:4] == expected


CLOCK = """public class Clock {
    static long read() { return System.nanoTime(); }
    public static void main(String[] arguments) {
        for (int i = 0; i < 1000; i++)
            read();
    }
}"""
SLOW_CLOCK = """
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
int clock_gettime(clockid_t clock, struct timespec *time)
{
    return syscall(SYS_clock_gettime, clock, time);
}"""


@every_java
@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_clock_in_compiled_code_has_its_method_but_no_line(folder, java, compiler):
    preload = f"LD_PRELOAD={compile_c(SLOW_CLOCK, folder / 'clock.so')}"
    options = [*COMPILERS[compiler], "-Xbatch", "-XX:CompileThreshold=500"]
    row, _, _ = trace(folder, "env", preload, java, *options, "Clock")
    seen = collections.Counter()
    for site in row["sites"]:
        if any(frame["function"] == "os::javaTimeNanos" for frame in site["stack"][:3]):
            seen[" ".join(java_frames(site))] += site["per_call"]
    caller = "Clock.main:Clock.java:5"
    cold = seen[
        f"java.lang.System.nanoTime:System.java:0 Clock.read:Clock.java:2 {caller}"
    ]
    assert "records neither the line" in str(row["warnings"])
    hot = seen[f"Clock.read:Clock.java:0 {caller}"]
    assert cold > 0 and hot > 0 and cold + hot == 1000


APP = """public class App {
    public static void main(String[] arguments) {
        org.example.Library.search();
    }
}"""
LIBRARY = """package org.example;
public class Library {
    public static void search() {
        for (int i = 0; i < 500; i++)
            new java.io.File("wanted").exists();
    }
}"""


@pytest.mark.parametrize(
    "jar, where",
    [
        (".m2/repository/library.jar", "App.java:3 in App.main"),
        ("cache/org/library/1.2/library-1.2.jar", "App.java:3 in App.main"),
        (
            "target/library.jar",
            "org/example/Library.java:5 in org.example.Library.search",
        ),
    ],
)
def test_the_table_looks_past_installed_jars(folder, tmp_path, jar, where):
    (tmp_path / jar).parent.mkdir(parents=True)
    pathlib.Path(shutil.make_archive(tmp_path / "zip", "zip", folder, "org")).rename(
        tmp_path / jar
    )
    shutil.copy(folder / "App.class", tmp_path)
    _, _, table = trace(tmp_path, JAVAS[0], "-cp", f"{jar}:.", "App")
    assert re.search(
        rf" 5\d\d +\w+ \((500 )?ENOENT\) +{re.escape(where)}", table
    ), table


FOREIGN = """import java.lang.foreign.*;
import java.lang.invoke.*;
import static java.lang.foreign.ValueLayout.*;
public class Foreign {
    static int compare(long a, long b) { Planted.ask(Planted.here()); return 0; }
    public static void main(String[] arguments) throws Throwable {
        var linker = Linker.nativeLinker();
        var type = FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG);
        var method = MethodHandles.lookup().findStatic(Foreign.class, "compare",
                                                       type.toMethodType());
        linker.downcallHandle(linker.defaultLookup().findOrThrow("qsort"),
                              FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS))
            .invokeExact(Arena.global().allocate(2), 2L, 1L,
                         linker.upcallStub(method, type, Arena.global()));
        Planted.main(arguments);
    }
}"""


@every_java
def test_all_tiers_and_what_newer_javas_add(folder, java):
    """A virtual thread that has waited gets its outer frames back only as it returns to them."""
    main, runs = "Planted", ["virtual", "parked"] if version_of(java) >= 21 else ["hot"]
    if version_of(java) >= 25:
        main = "Foreign"
        (folder / "newer").mkdir(exist_ok=True)
        (folder / "newer" / "Foreign.java").write_text(FOREIGN)
        subprocess.run([f"{java}c", "newer/Foreign.java"], cwd=folder, check=True)
    row, output, _ = trace(folder, java, *compiled(), "-cp", ".:newer", main, *runs)
    seen, expected = planted_stacks(row, output)
    cut = seen - expected
    assert len(cut) == len(expected - seen) == runs.count("parked")
    for part, whole in zip(cut, expected - seen):
        assert len(part) > 1 and part == whole[: len(part)]
        assert "a virtual thread that has waited" in str(row["warnings"])


# Tables with little but a version, and a call from generated code.
OTHER_MACHINE = """
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
struct row { const char *owner, *name, *type; uint64_t number; void *address; };
static uint64_t version = VERSION;
static struct row fields[] = {{"Abstract_VM_Version", "_vm_major_version", "int", 0, &version},
                              {"ThreadsSMRSupport", "_java_thread_list", "List*", 0, &version},
                              {"StubRoutines", "_call_stub_return_address", "char*", 0, &version},
                              {0}},
                  types[] = {{.owner = "int", .number = sizeof(int)}, {0}};
struct row *gHotSpotVMStructs = fields, *gHotSpotVMTypes = types;
uint64_t gHotSpotVMStructEntryArrayStride = sizeof(struct row),
         gHotSpotVMTypeEntryArrayStride = sizeof(struct row),
         gHotSpotVMStructEntryFieldNameOffset = offsetof(struct row, name),
         gHotSpotVMStructEntryTypeStringOffset = offsetof(struct row, type),
         gHotSpotVMStructEntryAddressOffset = offsetof(struct row, address),
         gHotSpotVMTypeEntrySizeOffset = offsetof(struct row, number);
int main(void)
{
    void *code = mmap(0, 4096, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, "\\x50\\xff\\xd7\\x58\\xc3", 5); /* calls its argument */
    ((void (*)(void *))code)(getppid);
}"""


@pytest.mark.parametrize(
    "version, reason",
    [
        (99, "Java's frames are read in JDK 17 to 25, and this is JDK 99"),
        (21, "this build of JDK 21 has an unknown layout, without CodeCache::_heaps"),
    ],
)
def test_an_unknown_machine_is_counted_and_the_reason_given(tmp_path, version, reason):
    machine = compile_c(OTHER_MACHINE, tmp_path / "vm", f"-DVERSION={version}")
    row, _, _ = trace(tmp_path, machine)
    assert row["syscalls"]["by_name"]["getppid"] == 1
    assert [warning for warning in row["warnings"] if reason in warning["message"]]


@pytest.mark.slow
def test_explain_names_the_lines_of_the_setup_and_the_call():
    setup = 'static boolean look() {\n    return new File("x").exists();\n}'
    row = report(
        "eval", "java", "--setup", setup, "look()", "--explain", "--rounds", 1
    )["results"]
    (site,) = (site for site in row[-1]["sites"] if site["whose"] == "own")
    assert java_frames(site)[-3].startswith("java.io.File.exists:File.java:")
    frames = [
        (frame["function"], frame["file"], frame["line"]) for frame in site["stack"]
    ]
    assert frames[-2:] == [("look", "setup", 2), (None, "call", 1)]
