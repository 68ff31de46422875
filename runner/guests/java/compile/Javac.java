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
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/**
 * Runs javac on the user's units, once their text is legal Java. Every line stays where it was.
 * Its arguments are javac's options, "--", and the generated files.
 */
public final class Javac {
    private static final String IMPORTS = "//callcost:imports";
    // An exception has the line where its statement starts, so this moves to the call's first.
    private static final String VALUE = "var callcost_value = (";
    private static final String VALUE_IN_EXCERPT =
        "(?m)^" + Pattern.quote(VALUE) + "(.*\n) {0," + VALUE.length() + "}";
    private static final Pattern UNKNOWN_NAME = Pattern.compile(
        "(?m)^  symbol: +(?:class|variable) ([A-Z]\\w*)$|: package ([A-Z]\\w*) does not exist$");
    private static final String NEEDS_STATIC_CLASS =
        "non-static variable this cannot be referenced";
    private static List<String> options;
    private static boolean classesAreStatic;

    private Javac() {}

    /** For a look at a text; its errors are left for the real compilation to find. */
    static JavacTask taskFor(String text) {
        JavaFileObject file =
            new SimpleJavaFileObject(URI.create("text:/Draft.java"), JavaFileObject.Kind.SOURCE) {
                @Override
                public CharSequence getCharContent(boolean ignoreErrors) {
                    return text;
                }

                @Override
                public boolean isNameCompatible(String name, Kind kind) {
                    return !name.endsWith("-info");
                }
            };
        return (JavacTask) ToolProvider.getSystemJavaCompiler().getTask(
            null, null, new DiagnosticCollector<>(), options, null, List.of(file));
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

    private static boolean compile(Map<Path, String> units, Set<String> imports, List<String> files,
        PrintWriter out) throws IOException {
        for (Map.Entry<Path, String> unit : units.entrySet()) {
            String text = unit.getValue().replaceFirst(IMPORTS, String.join("", imports));
            text = text.replace(VALUE + "\n", "\n" + VALUE);
            try {
                String arranged = new Setup(text).arrange(classesAreStatic);
                Files.writeString(unit.getKey(), Calls.finish(arranged));
            } catch (Refusal refusal) {
                out.printf("%s:%s%n", unit.getKey(), refusal.getMessage());
                return false;
            }
        }
        List<String> arguments = new ArrayList<>(options);
        arguments.addAll(files);
        return java.util.spi.ToolProvider.findFirst("javac").orElseThrow().run(
                   out, out, arguments.toArray(new String[0]))
            == 0;
    }

    public static void main(String[] arguments) throws IOException {
        List<String> all = List.of(arguments);
        options = all.subList(0, all.indexOf("--"));
        List<String> files = all.subList(options.size() + 1, all.size());
        Map<Path, String> units = new TreeMap<>();
        for (String file : files) {
            if (Path.of(file).getFileName().toString().startsWith("callcost_unit")) {
                units.put(Path.of(file), Files.readString(Path.of(file)));
            }
        }
        // Classes are imported only once they are missed, so none takes the name of another.
        Set<String> imports = new TreeSet<>(List.of(""));
        for (;;) {
            StringWriter output = new StringWriter();
            if (compile(units, imports, files, new PrintWriter(output))) {
                return;
            }
            boolean hasMore = !classesAreStatic && output.toString().contains(NEEDS_STATIC_CLASS);
            classesAreStatic |= hasMore;
            for (Matcher name = UNKNOWN_NAME.matcher(output.toString()); name.find();) {
                hasMore |= imports.add(importOf(name.group(name.group(1) == null ? 2 : 1)));
            }
            if (!hasMore) {
                System.out.print(output.toString().replaceAll(VALUE_IN_EXCERPT, "$1"));
                System.exit(1);
            }
        }
    }
}
