import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.module.ModuleDescriptor;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** Runs javac on the units, until its errors tell nothing more about how to write them. */
final class Javac {
    private static final String VALUE_IN_EXCERPT =
        "(?m)^" + Pattern.quote(Loop.VALUE) + "(.*\n) {0," + Loop.VALUE.length() + "}";
    private static final Pattern UNKNOWN_NAME = Pattern.compile(
        "(?m)^  symbol: +(?:class|variable) ([A-Z]\\w*)$|: package ([A-Z]\\w*) does not exist$");
    private static final String NEEDS_STATIC_CLASS =
        "non-static variable this cannot be referenced";
    private static final Pattern START = Pattern.compile("(^|: )error: ");
    private static final Pattern NOISE = Pattern.compile(
        "^\\d+ (errors?|warnings?)$|: warning: |^Note: |^  location: class callcost_unit\\d+$");
    private static final Pattern PLACE = Pattern.compile("callcost_unit(\\d+)\\.java:(\\d+): ");

    private final List<Unit> units;
    private final Path build;
    private final List<String> options;
    // Classes are imported only once they are missed, so none takes the name of another.
    private final Set<String> imports = new TreeSet<>(List.of(""));
    private boolean classesAreStatic;

    Javac(List<Unit> units, Path build, String classPath) {
        this.units = units;
        this.build = build;
        options = List.of("-encoding", "UTF-8", "-proc:none", "-nowarn", "-cp", classPath, "-d",
            build.toString());
    }

    static JavaFileObject fileOf(String text) {
        return new SimpleJavaFileObject(
            URI.create("text:/Draft.java"), JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoreErrors) {
                return text;
            }

            @Override
            public boolean isNameCompatible(String name, Kind kind) {
                return !name.endsWith("-info");
            }
        };
    }

    /** For a look at a text; its errors are left for the real compilation to find. */
    JavacTask taskFor(String text) {
        return (JavacTask) ToolProvider.getSystemJavaCompiler().getTask(
            null, null, new DiagnosticCollector<>(), options, null, List.of(fileOf(text)));
    }

    /** The import of the one public class of that name in a package java.*, or else "". */
    private static String importOf(String name) {
        Set<String> found = new TreeSet<>();
        for (Module module : ModuleLayer.boot().modules()) {
            for (ModuleDescriptor.Exports export : module.getDescriptor().exports()) {
                Class<?> type = export.source().matches("java\\.(?!awt|beans|applet).*")
                    ? Class.forName(module, String.join(".", export.source(), name))
                    : null;
                if (type != null && java.lang.reflect.Modifier.isPublic(type.getModifiers())) {
                    found.add(String.format("import %s;", type.getName()));
                }
            }
        }
        return found.size() == 1 ? found.iterator().next() : "";
    }

    /** Returns what javac says, or null when it succeeds. */
    private String run() throws IOException, Refusal {
        List<String> arguments = new ArrayList<>(options);
        for (Unit unit : units) {
            String arranged = new Setup(unit.generate(imports)).arrange(this, classesAreStatic);
            Path file = build.resolve(unit.file());
            arguments.add(Files.writeString(file, Calls.finish(this, arranged)).toString());
        }
        StringWriter output = new StringWriter();
        PrintWriter out = new PrintWriter(output);
        int status = java.util.spi.ToolProvider.findFirst("javac").orElseThrow().run(
            out, out, arguments.toArray(new String[0]));
        return status == 0 ? null : output.toString().replace(build + "/", "");
    }

    private static List<String> errorsIn(String output) {
        List<String> errors = new ArrayList<>();
        boolean isInError = false;
        for (String line : output.replaceAll(VALUE_IN_EXCERPT, "$1").split("\n+")) {
            if (NOISE.matcher(line).find()) {
                isInError = false;
            } else if (START.matcher(line).find()) {
                isInError = errors.add(line);
            } else if (isInError) {
                errors.add(errors.remove(errors.size() - 1) + "\n" + line);
            }
        }
        return errors.isEmpty() ? List.of(output) : errors;
    }

    private Unit.Span spanOf(String error) {
        Matcher place = PLACE.matcher(error);
        return place.lookingAt()
            ? units.get(Integer.parseInt(place.group(1))).spanAt(Integer.parseInt(place.group(2)))
            : null;
    }

    private boolean learn(String error) {
        boolean isNew = !classesAreStatic && error.contains(NEEDS_STATIC_CLASS);
        classesAreStatic |= isNew;
        for (Matcher name = UNKNOWN_NAME.matcher(error); name.find();) {
            isNew |= imports.add(importOf(name.group(name.group(1) == null ? 2 : 1)));
        }
        Unit.Span span = spanOf(error);
        if (span != null && span.text().name().equals("call")) {
            isNew |= units.get(span.text().unit()).loops().get(span.text().call()).learn(error);
        }
        return isNew;
    }

    private Map<String, Object> inUsersTerms(String error) {
        Unit.Span span = spanOf(error);
        Matcher place = PLACE.matcher(error);
        if (!place.lookingAt() || span == null) {
            return Map.of("message", place.replaceAll("generated code: "));
        }
        int line = span.isTyped() ? Integer.parseInt(place.group(2)) - span.first() + 1 : 0;
        return span.text().error(line, error.substring(place.end()));
    }

    void compile() throws IOException, Refusal {
        for (String output = run(); output != null; output = run()) {
            List<String> errors = errorsIn(output);
            boolean hasLearned = false;
            for (String error : errors) {
                hasLearned |= learn(error);
            }
            if (!hasLearned) {
                throw new Refusal(errors.stream().map(this::inUsersTerms).toList());
            }
        }
    }
}
