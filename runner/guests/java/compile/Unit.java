import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A setup with the calls that share it, as one class. */
final class Unit {
    private static final Pattern IMPORT = Pattern.compile(
        "(?m)\\bimport\\s+(?:(?:static|module)\\s+)?[\\w.]+\\*?[ \\t]*(?:;|$)");
    private static final Pattern MARK = Pattern.compile("\\$(setup|before|call)\\b");
    private static final String USUAL_IMPORTS = """
        import java.io.*; import java.lang.management.*; import java.math.*; import java.nio.*;
        import java.nio.charset.*; import java.nio.file.*; import java.security.*;
        import java.time.*; import java.util.*; import java.util.concurrent.*;
        import java.util.concurrent.atomic.*; import java.util.concurrent.locks.*;
        import java.util.function.*; import java.util.regex.*; import java.util.stream.*;
        """;

    /** Lines from 1 that hold a text; or, unless `isTyped`, the loop around that call. */
    record Span(Text text, int first, int last, boolean isTyped) { }

    private final Text typed;
    private final Text imports;
    private final Text setup;
    private final List<Loop> loops = new ArrayList<>();
    private final StringBuilder params = new StringBuilder();
    private final StringBuilder checks = new StringBuilder();
    private final StringBuilder source = new StringBuilder();
    private final List<Span> spans = new ArrayList<>();
    private int line;

    Unit(int index, Object asked) throws Refusal {
        typed = new Text("setup", Json.get(asked, "setup"), index, -1);
        StringBuilder found = new StringBuilder(Setup.blank(typed.source()));
        StringBuilder rest = new StringBuilder(typed.source());
        for (Matcher each = IMPORT.matcher(Outline.of(typed)); each.find();) {
            found.replace(each.start(), each.end(), each.group());
            rest.replace(each.start(), each.end(), Setup.blank(each.group()));
        }
        imports = typed.with(found.toString().stripTrailing());
        setup = typed.with(rest.toString().stripTrailing());
        for (Object param : Json.<List<?>>get(asked, "params")) {
            Object[] pair = {Json.get(param, "name"), Json.get(param, "value")};
            // Not final, or the JIT would take it for a constant.
            params.append("static int %s = %s;\n".formatted(pair));
            checks.append(("if (%s != %s) throw new java.lang.Error("
                + "\"the setup sets %1$s, which is a parameter\");\n").formatted(pair));
        }
        for (Object each : Json.<List<?>>get(asked, "calls")) {
            Text call = new Text("call", Json.get(each, "call"), index, loops.size());
            String before = Json.get(each, "before");
            loops.add(new Loop(call,
                before == null ? null : new Text("before", before, index, loops.size()),
                Json.<Integer>get(each, "answer")));
        }
    }

    List<Loop> loops() {
        return loops;
    }

    String file() {
        return "callcost_unit" + setup.unit() + ".java";
    }

    private void append(String text) {
        source.append(text);
        line += text.length() - text.replace("\n", "").length();
    }

    private void add(String template, Text... texts) {
        int done = 0;
        for (Matcher mark = MARK.matcher(template); mark.find(); done = mark.end()) {
            append(template.substring(done, mark.start()));
            for (Text text : texts) {
                if (text != null && text.name().equals(mark.group(1))) {
                    int first = line;
                    append(text.source());
                    spans.add(new Span(text, first, line, true));
                }
            }
        }
        append(template.substring(done));
    }

    /** The setup stands in it twice, for {@link Setup} to sort. */
    String generate(Set<String> foundImports) {
        source.setLength(0);
        spans.clear();
        line = 1;
        append(USUAL_IMPORTS + String.join("", foundImports));
        add("\n$setup\n", imports);
        append("""
            ;public class callcost_unit%s implements callcost.Worker.Unit {
            public callcost_unit%1$s() throws Throwable {}
            %s""".formatted(setup.unit(), params));
        add(Setup.MEMBERS + "$setup" + Setup.END, setup);
        append("\npublic callcost.Worker.Loop[] callcost_loops() throws Throwable {\n");
        add(Setup.LOCALS + "$setup\n", setup);
        append(checks + "return new callcost.Worker.Loop[] {\n");
        for (Loop loop : loops) {
            int first = line;
            add("new callcost.Worker.Loop() {\n" + loop.template() + "},\n", loop.before(),
                loop.call());
            spans.add(new Span(loop.call(), first, line - 1, false));
        }
        return source + "};\n}}\n";
    }

    /** Null for a line of no text and no loop. */
    Span spanAt(int number) {
        return spans.stream()
            .filter(span -> span.first <= number && number <= span.last)
            .findFirst()
            .orElse(null);
    }

    private List<?> places(int call) {
        return spans.stream()
            .filter(span -> span.isTyped && span.text.call() == call)
            .map(span -> Map.of("file", file(), "text", span.text.name(), "first", span.first,
                "last", span.last))
            .toList();
    }

    private String shown(Loop loop) {
        String method = MARK.matcher(loop.template()).replaceAll(mark -> Matcher.quoteReplacement(
            (mark.group(1).equals("call") ? loop.call() : loop.before()).source()));
        return params + typed.source() + "\n" + method;
    }

    Object reply() {
        List<Object> calls = new ArrayList<>();
        for (Loop loop : loops) {
            calls.add(Map.of("load", loop.load(), "loop", shown(loop), "places",
                places(calls.size())));
        }
        return Map.of("places", places(-1), "calls", calls);
    }
}
