"""Each language's own way to time a call. A harness builds what it needs in a folder,
and returns a function that measures once, in nanoseconds for a call."""

import re
from statistics import median

from programs import run

PLAIN_LOOP_SECONDS = 3


def number_from(*command, pattern=r"([\d.]+)"):
    return lambda: float(re.search(pattern, run(*command).output)[1])


def written(path, text):
    path.write_text(text)
    return path


def google_benchmark(folder, setup, call):
    source = written(
        folder / "call.cc",
        f"""#include <benchmark/benchmark.h>
        {setup}
        static void call(benchmark::State &state) {{
            callcost_setup();
            for (auto _ : state) benchmark::DoNotOptimize({call});
        }}
        BENCHMARK(call);
        BENCHMARK_MAIN();""",
    )
    run("g++", "-O2", source, "-o", folder / "call", "-lbenchmark", "-pthread")
    return number_from(folder / "call", pattern=r"call +([\d.]+) ns")


def plain_rust_loop(folder, setup, call):
    source = written(
        folder / "call.rs",
        f"""{setup}
        fn main() {{
            let (start, mut calls) = (std::time::Instant::now(), 0u64);
            while start.elapsed().as_secs() < 1 {{
                for _ in 0..10000 {{ black_box(&({call})); }}
                calls += 10000;
            }}
            println!("{{}}", start.elapsed().as_nanos() as f64 / calls as f64);
        }}""",
    )
    run("rustc", "--edition=2021", "-Copt-level=3", source, "-o", folder / "call")
    return number_from(folder / "call")


def go_test(folder, setup, call):
    source = written(
        folder / "call_test.go",
        f"""package call
        import ("runtime"; "testing")
        {setup}
        var Kept interface{{}}
        func BenchmarkCall(b *testing.B) {{
            for i := 0; i < b.N; i++ {{
                value := {call}
                runtime.KeepAlive(value)
                if i < 0 {{ Kept = value }}
            }}
        }}""",
    )
    run("go", "test", "-vet=off", "-c", "-o", folder / "call", source)
    return number_from(folder / "call", "-test.bench=.", pattern=r"([\d.]+) ns/op")


def plain_python_loop(folder, setup, call, finish):
    source = written(
        folder / "call.py",
        f"""{setup}
import time
start, calls = time.perf_counter_ns(), 0
while time.perf_counter_ns() - start < 1e9:
    for _ in range(1000): {call}
    calls += 1000
{finish}
print((time.perf_counter_ns() - start) / calls)""",
    )
    return number_from("python3", source)


def timeit(folder, setup, call, finish=None):
    """With the collector on, and all repeats rather than the best."""
    if finish:
        return plain_python_loop(folder, setup, call, finish)
    options = "-v", "-r", 3, "-u", "nsec", "-s", f"import gc; gc.enable()\n{setup}"

    def measure():
        output = run("python3", "-m", "timeit", *options, call).output
        times = re.findall(r"([\d.e+]+) nsec", re.search("raw times.*", output)[0])
        return median(map(float, times)) / int(re.search(r"(\d+) loops,", output)[1])

    return measure


def plain_node_loop(folder, setup, call, finish=""):
    awaits = "await" in call + finish
    source = written(
        folder / "call.cjs",
        f"""(async () => {{
        {setup}
        {"async" * awaits} function some() {{
            let last;
            for (let i = 0; i < 1e3; i++) last = {call};
            {finish};
            return last;
        }}
        async function half() {{
            const start = performance.now();
            let calls = 0;
            for (; performance.now() - start < {PLAIN_LOOP_SECONDS * 500}; calls += 1e3)
                {"await" * awaits} some();
            return (performance.now() - start) * 1e6 / calls;
        }}
        await half();
        console.log((await half()).toFixed(3));
        process.exit();
        }})();""",
    )
    return number_from("node", source)


def plain_java_loop(folder, setup, call, finish=""):
    """Values go to a compiler blackhole, as under JMH."""
    source = written(
        folder / "Call.java",
        f"""import java.nio.file.*; import java.time.*; import java.util.*;
        import java.util.regex.*;
        public class Call {{
            {setup}
            static void keep(Object value) {{}}
            static void keep(long value) {{}}
            static void keep(boolean value) {{}}
            void some() throws Exception {{
                for (int i = 0; i < 10000; i++) keep({call});
                {finish}
            }}
            double half() throws Exception {{
                long start = System.nanoTime(), calls = 0;
                for (; System.nanoTime() - start < {PLAIN_LOOP_SECONDS}e9 / 2; calls += 10000)
                    some();
                return (System.nanoTime() - start) / (double) calls;
            }}
            public static void main(String[] unused) throws Exception {{
                Call call = new Call();
                call.half();
                System.out.printf(Locale.ROOT, "%.3f", call.half());
                System.exit(0);
            }}
        }}""",
    )
    run("javac", source)
    options = "-XX:+UnlockExperimentalVMOptions", "-XX:CompileCommand=quiet"
    blackhole = "-XX:CompileCommand=blackhole,Call::keep"
    return number_from("java", *options, blackhole, "-cp", folder, "Call")


def benchmark_ips(folder, setup, call):
    source = written(
        folder / "call.rb",
        f"""require "benchmark/ips"
        {setup}
        report = Benchmark.ips(time: 1, warmup: 0.3, quiet: true) do |job|
          job.report("call") {{ |n| while n > 0 do value = {call}; n -= 1 end }}
        end
        puts 1000.0 * report.entries[0].microseconds / report.entries[0].iterations""",
    )
    return number_from("ruby", source)


HARNESSES = {
    "c": google_benchmark,
    "rust": plain_rust_loop,
    "go": go_test,
    "python": timeit,
    "node": plain_node_loop,
    "java": plain_java_loop,
    "ruby": benchmark_ips,
}
